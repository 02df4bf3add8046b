// The mean and variance of each channel over a set of pixels, in one pass. With TRACKS, it also
// moves the running moments that inference will use.

#include range
#include reduce

#if TRACKS
// The sums of the offsets and of their squares, and the count of quads that are out of range.
alias Total = mat3x4f;
#else
alias Total = mat2x4f;
#end

struct Params {
    set_pixels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> running: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

const MOMENTUM = 0.1;
// Below this, the squares of any tensor have a finite sum.
const LARGEST_TRACKED = 0x1p48f;

// Measuring from one of the set's own values keeps a large mean from swamping the variance.
fn pivot(set_index: u32, quad: u32) -> vec4f {
    return x[(set_index * params.set_pixels + params.set_pixels / 2u) * reduction.columns + quad];
}

fn term(set_index: u32, pixel: u32, quad: u32) -> Total {
    let value = x[(set_index * params.set_pixels + pixel) * reduction.columns + quad];
    let offset = value - pivot(set_index, quad);
#if TRACKS
    return Total(offset, offset * offset, vec4f(f32(!is_below(value, LARGEST_TRACKED)), 0.0, 0.0, 0.0));
#else
    return Total(offset, offset * offset);
#end
}

fn finish(set_index: u32, quad: u32, total: Total) {
    let count = f32(max(params.set_pixels, 1u));
    let offset = total[0] / count;
    let mean = pivot(set_index, quad) + offset;
    let variance = max(total[1] / count - offset * offset, vec4f());
    let at = 2u * set_index * reduction.columns + quad;
    output[at] = mean;
    output[at + reduction.columns] = variance;
#if TRACKS
    if count > 1.0 && total[2].x == 0.0 {
        let unbiased = variance * count / (count - 1.0);
        running[at] = mix(running[at], mean, MOMENTUM);
        running[at + reduction.columns] = mix(running[at + reduction.columns], unbiased, MOMENTUM);
    }
#end
}
