// The cross-entropy of each pixel's logits against its label.

#include loss

struct Params {
    quads: u32,
    channels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(2) var<storage> labels: array<u32>;

fn logit(pixel: u32, channel: u32) -> f32 {
    return x[4u * pixel * params.quads + channel];
}

fn label(pixel: u32) -> u32 {
    return min(labels[pixel], params.channels - 1u);
}

fn log_sum_exp(pixel: u32) -> f32 {
    var peak = logit(pixel, 0u);
    for (var channel = 1u; channel < params.channels; channel++) {
        peak = max(peak, logit(pixel, channel));
    }
    var sum = 0.0;
    for (var channel = 0u; channel < params.channels; channel++) {
        sum += exp(logit(pixel, channel) - peak);
    }
    return peak + log(sum);
}

fn cost(pixel: u32) -> f32 {
    return log_sum_exp(pixel) - logit(pixel, label(pixel));
}

fn slope(index: u32) -> vec4f {
    let place = divide(index, params.quads);
    let logits = vec4f(x[4u * index], x[4u * index + 1u], x[4u * index + 2u], x[4u * index + 3u]);
    let is_label = quad_channels(place.remainder) == vec4u(label(place.quotient));
    return exp(min(logits - log_sum_exp(place.quotient), vec4f())) - vec4f(is_label);
}
