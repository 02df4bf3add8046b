// An unpadded 3x3 convolution of a one-hot map with an edge channel, without making that map: each
// tap adds one row of the filter, and on an edge its last row too.
//
// A token is twice a class, plus one on an edge. One past the last class lies outside the image: it
// adds nothing to its neighbours, and its own result is the zero that pads the next convolution.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
    height: u32,
    width: u32,
    classes: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> tokens: array<u32>;
@group(0) @binding(2) var<storage> weights: array<vec4f>;
@group(0) @binding(3) var<storage> bias: array<vec4f>;

fn is_inside(token: u32) -> bool {
    return token / 2u < params.classes;
}

fn tap_weights(tap: u32, token: u32, quad: u32) -> vec4f {
    let first_row = tap * (params.classes + 1u);
    var sum = weights[(first_row + min(token / 2u, params.classes)) * params.quads + quad];
    if token % 2u == 1u {
        sum += weights[(first_row + params.classes) * params.quads + quad];
    }
    return select(vec4f(), sum, is_inside(token));
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let pixel = divide(index, params.quads);
    let line = divide(pixel.quotient, params.width);
    let image = divide(line.quotient, params.height).quotient;
    // The maps have two more lines, and two more columns, than the results.
    let pitch = params.width + 2u;
    let corner = (line.quotient + 2u * image) * pitch + line.remainder;

    var sum = bias[pixel.remainder];
#for $tap in TAPS
    sum += tap_weights($tapu, tokens[corner + $tapu / 3u * pitch + $tapu % 3u], pixel.remainder);
#end
    emit(index, select(vec4f(), sum, is_inside(tokens[corner + pitch + 1u])));
}
