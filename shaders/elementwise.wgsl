// Arithmetic on each value alone. `main` also carries any epilogue that found no kernel to ride on.

#include epilogue

struct Params {
    items: u32,
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> y: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        emit(index, params.scale * x[index]);
    }
}

@compute @workgroup_size(GROUP)
fn product(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        emit(index, x[index] * y[index]);
    }
}

@compute @workgroup_size(GROUP)
fn exponential(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        emit(index, exp(x[index]));
    }
}
