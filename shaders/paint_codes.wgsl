// The gradient of `paint` by the code of each layer of each image.

#include epilogue
#include reduce

alias Total = vec4f;

struct Params {
    plane_count: u32,
    pixels: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> planes: array<f32>;
@group(0) @binding(2) var<storage> indices: array<u32>;
@group(0) @binding(3) var<storage> upstream: array<vec4f>;

fn term(image: u32, pixel: u32, layer: u32) -> Total {
    let plane = min(indices[image * reduction.columns + layer], max(params.plane_count, 1u) - 1u);
    return planes[plane * params.pixels + pixel] * upstream[(image * params.pixels + pixel) * reduction.columns + layer];
}

fn finish(image: u32, layer: u32, total: Total) {
    emit(image * reduction.columns + layer, total);
}
