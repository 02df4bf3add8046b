// Standardises each pixel across its channels. Every invocation measures a whole pixel rather than
// wait at a barrier, and writes `run` of its quads: one where pixels are few, and otherwise all.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
    channels: u32,
    run: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> upstream: array<vec4f>;

const EPSILON = 1e-5;

// The mean and inverse deviation of the vector that starts at `first`.
fn measure(first: u32) -> vec2f {
    let pivot = x[first].x;
    var sums = mat2x4f();
    for (var quad = 0u; quad < params.quads; quad++) {
        let offset = select(vec4f(), x[first + quad] - pivot, quad_channels(quad) < vec4u(params.channels));
        sums += mat2x4f(offset, offset * offset);
    }
    let means = vec2f(lane_sum(sums[0]), lane_sum(sums[1])) / f32(params.channels);
    return vec2f(pivot + means.x, inverseSqrt(max(means.y - means.x * means.x, 0.0) + EPSILON));
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    if item_index(at) >= params.items {
        return;
    }
    let start = item_index(at) * params.run;
    let scale = measure(start - divide(start, params.quads).remainder);
    for (var index = start; index < start + params.run; index++) {
        emit(index, (x[index] - scale.x) * scale.y);
    }
}

@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    if item_index(at) >= params.items {
        return;
    }
    let start = item_index(at) * params.run;
    let first = start - divide(start, params.quads).remainder;
    let scale = measure(first);
    var sums = vec2f();
    for (var i = first; i < first + params.quads; i++) {
        sums += vec2f(lane_sum(upstream[i]), dot(upstream[i], (x[i] - scale.x) * scale.y));
    }
    for (var index = start; index < start + params.run; index++) {
        let through_moments = sums.x + sums.y * (x[index] - scale.x) * scale.y;
        emit(index, (upstream[index] - through_moments / f32(params.channels)) * scale.y);
    }
}
