// Builds images from chosen planes. Each of an image's `layers` picks a plane and fills one quad
// of every pixel: the plane times its three-value code, then the plane itself.

#include epilogue

struct Params {
    items: u32,
    plane_count: u32,
    pixels: u32,
    layers: u32,
    choices: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> planes: array<f32>;
@group(0) @binding(2) var<storage> codes: array<vec4f>;
@group(0) @binding(3) var<storage> indices: array<u32>;
@group(0) @binding(4) var<storage> upstream: array<vec4f>;

fn chosen(choice: u32) -> u32 {
    return min(indices[choice], max(params.plane_count, 1u) - 1u);
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let layer = divide(index, params.layers);
        let pixel = divide(layer.quotient, params.pixels);
        let choice = pixel.quotient * params.layers + layer.remainder;
        let plane = chosen(choice);
        emit(index, planes[plane * params.pixels + pixel.remainder] * vec4f(codes[plane].xyz, 1.0));
    }
}

// As in `scatter`, each plane searches for the layers that chose it.
@compute @workgroup_size(GROUP)
fn planes_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = divide(4u * index, params.pixels);
    let code = vec4f(codes[place.quotient].xyz, 1.0);
    var sum = vec4f();
    for (var choice = 0u; choice < params.choices; choice++) {
        if chosen(choice) == place.quotient {
            let layer = divide(choice, params.layers);
            let first = (layer.quotient * params.pixels + place.remainder) * params.layers + layer.remainder;
            let at = first + vec4u(0u, 1u, 2u, 3u) * params.layers;
            sum += code * mat4x4f(upstream[at.x], upstream[at.y], upstream[at.z], upstream[at.w]);
        }
    }
    emit(index, sum);
}
