// Takes one channel from each pixel, chosen by an index.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
    channels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(2) var<storage> indices: array<u32>;

fn chosen(pixel: u32) -> u32 {
    return min(indices[pixel], params.channels - 1u);
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let pixel = item_index(at);
    if pixel < params.items {
        emit(pixel, vec4f(x[4u * pixel * params.quads + chosen(pixel)]));
    }
}

@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = divide(index, params.quads);
        let is_chosen = quad_channels(place.remainder) == vec4u(chosen(place.quotient));
        emit(index, select(vec4f(), vec4f(x[4u * place.quotient]), is_chosen));
    }
}
