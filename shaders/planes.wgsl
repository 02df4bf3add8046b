// Between one-channel images, three quarters of which are padding, and planes, which hold four
// neighbouring pixels in each quad.

#include epilogue

struct Params {
    items: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;

@compute @workgroup_size(GROUP)
fn pack(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let first = 16u * index;
        emit(index, vec4f(x[first], x[first + 4u], x[first + 8u], x[first + 12u]));
    }
}

@compute @workgroup_size(GROUP)
fn unpack(at: Invocation) {
    let pixel = item_index(at);
    if pixel < params.items {
        emit(pixel, vec4f(x[pixel]));
    }
}
