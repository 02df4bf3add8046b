// The two sums that normalisation's gradient needs from each set: of upstream * standardised(x),
// and of upstream. A gain that all pixels share is left out of them, which makes them the
// gradients of gamma and beta as well.

#include modulation
#include reduce

alias Total = mat2x4f;

@group(0) @binding(5) var<storage, read_write> output: array<vec4f>;

fn term(set_index: u32, row: u32, quad: u32) -> Total {
    let pixel = set_index * params.set_pixels + row;
    var slope = upstream[pixel * params.quads + quad];
#if PER_PIXEL
    slope *= gain(pixel, quad);
#end
    return Total(slope * standardised(set_index, pixel, quad), slope);
}

fn finish(set_index: u32, quad: u32, total: Total) {
    output[halves(set_index, quad).x] = total[0];
    output[halves(set_index, quad).y] = total[1];
}
