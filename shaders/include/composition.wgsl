// What `compose` and its gradients share. Each object has a plane and a vector, and each group of
// objects makes one image.

#include epilogue

struct Params {
    items: u32,
    images: u32,
    pixels: u32,
    quads: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> planes: array<f32>;
@group(0) @binding(2) var<storage> vectors: array<vec4f>;
// `compose_survey` makes both, so that no kernel here has to walk the groups.
@group(0) @binding(3) var<storage> by_image: array<vec4f>;
@group(0) @binding(4) var<storage> by_object: array<vec4f>;
@group(0) @binding(5) var<storage> upstream: array<vec4f>;

// The gradient of an object's image, which is zero if its group has none.
fn upstream_of(object: u32, pixel: u32, quad: u32) -> vec4f {
    let image = u32(by_object[object].z);
    let exists = image < params.images;
    return select(vec4f(), upstream[select(0u, (image * params.pixels + pixel) * params.quads + quad, exists)], exists);
}
