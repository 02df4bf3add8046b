// Pictures as bytes, so that they cross the bus at a quarter of their size. A pixel's three bytes
// make an integer that f32 holds exactly.

#include epilogue

struct Params {
    items: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;

fn color(pixel: u32) -> f32 {
    let bytes = clamp(floor(127.5 * x[pixel].rgb + 128.0), vec3f(), vec3f(255.0));
    return dot(bytes, vec3f(1.0, 256.0, 65536.0));
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let first = 4u * index;
        emit(index, vec4f(color(first), color(first + 1u), color(first + 2u), color(first + 3u)));
    }
}
