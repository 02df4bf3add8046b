// What normalisation and its gradients share: y = standardised(x) * (1 + gamma) + beta.
//
// Moments belong to a set of pixels, which is the whole batch or one image, and are stored as the
// set's means, then its variances. Gamma and beta are stored likewise, either once (batch and
// instance norm) or for every pixel (PER_PIXEL, which is SPADE).

#include grid

struct Params {
    items: u32,
    quads: u32,
    set_pixels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> moments: array<vec4f>;
@group(0) @binding(3) var<storage> modulation: array<vec4f>;
@group(0) @binding(4) var<storage> upstream: array<vec4f>;

const EPSILON = 1e-5;

// Where the two halves of entry `entry` keep `quad`.
fn halves(entry: u32, quad: u32) -> vec2u {
    let first = 2u * entry * params.quads + quad;
    return vec2u(first, first + params.quads);
}

fn inverse_deviation(set_index: u32, quad: u32) -> vec4f {
    return inverseSqrt(moments[halves(set_index, quad).y] + EPSILON);
}

fn standardised(set_index: u32, pixel: u32, quad: u32) -> vec4f {
    let centred = x[pixel * params.quads + quad] - moments[halves(set_index, quad).x];
    return centred * inverse_deviation(set_index, quad);
}

fn gain(pixel: u32, quad: u32) -> vec4f {
    return 1.0 + modulation[halves(select(0u, pixel, PER_PIXEL), quad).x];
}

fn shift(pixel: u32, quad: u32) -> vec4f {
    return modulation[halves(select(0u, pixel, PER_PIXEL), quad).y];
}
