// Scaling, and any epilogue that found no kernel to ride on.

#include epilogue

struct Params {
    items: u32,
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        emit(index, params.scale * x[index]);
    }
}
