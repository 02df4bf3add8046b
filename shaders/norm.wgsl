// Batch norm, instance norm and SPADE, given the moments, and their gradients.
//
// PER_IMAGE   each image has its own moments
// MEASURED    the moments are those of x, so the gradient passes through them too
// RUN         the pixels of one image that share an invocation of `forward`, and one modulation

#include epilogue
#include modulation

@group(0) @binding(5) var<storage> sums: array<vec4f>;

struct Place {
    set_index: u32,
    pixel: u32,
    quad: u32,
}

fn place_of(index: u32) -> Place {
    let pixel = divide(index, params.quads);
    var set_index = 0u;
    if PER_IMAGE {
        set_index = divide(pixel.quotient, params.set_pixels).quotient;
    }
    return Place(set_index, pixel.quotient, pixel.remainder);
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let run = divide(index, params.quads);
    let first = RUN * run.quotient * params.quads + run.remainder;
    let p = place_of(first);
    let mean = moments[halves(p.set_index, p.quad).x];
    let scale = inverse_deviation(p.set_index, p.quad);
    let run_gain = gain(p.pixel, p.quad);
    let run_shift = shift(p.pixel, p.quad);
    for (var i = 0u; i < RUN; i++) {
        let own = first + i * params.quads;
        emit(own, fma((x[own] - mean) * scale, run_gain, run_shift));
    }
}

@compute @workgroup_size(GROUP)
fn input_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let p = place_of(index);
    var slope = upstream[index] * gain(p.pixel, p.quad);
#if MEASURED
    let at_sums = halves(p.set_index, p.quad);
    let through_moments = fma(standardised(p.set_index, p.pixel, p.quad), sums[at_sums.x], sums[at_sums.y]);
    slope -= through_moments * select(gain(p.pixel, p.quad), vec4f(1.0), PER_PIXEL) / f32(params.set_pixels);
#end
    emit(index, slope * inverse_deviation(p.set_index, p.quad));
}

// For PER_PIXEL only: otherwise `norm_sums` gives it.
@compute @workgroup_size(GROUP)
fn modulation_gradient(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let p = place_of(index);
        emit(halves(p.pixel, p.quad).x, upstream[index] * standardised(p.set_index, p.pixel, p.quad));
        emit(halves(p.pixel, p.quad).y, upstream[index]);
    }
}
