// Standard normal noise. A value depends only on its row's key, the stream and its place in the
// row, so a row's noise is the same in any batch.

#include epilogue

struct Params {
    items: u32,
    row_quads: u32,
    stream: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> keys: array<vec2u>;

fn stir(v: vec4u) -> vec4u {
    let x = v.x + v.y * v.w;
    let y = v.y + v.z * x;
    let z = v.z + x * y;
    return vec4u(x, y, z, v.w + y * z);
}

// PCG4D (Jarzynski and Olano, 2020).
fn hash(counter: vec4u) -> vec4u {
    let mixed = stir(counter * 1664525u + 1013904223u);
    return stir(mixed ^ (mixed >> vec4u(16u)));
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = divide(index, params.row_quads);
    let bits = hash(vec4u(keys[place.quotient], params.stream, place.remainder));
    let unit = (vec4f(bits >> vec4u(9u)) + 0.5) / 8388608.0;
    // Box and Muller. The angle stays where `sin` and `cos` are accurate, and a logarithm that
    // rounds above zero must not reach the root.
    let radius = sqrt(max(-2.0 * log(unit.xy), vec2f()));
    let angle = 6.2831853 * (unit.zw - 0.5);
    emit(index, vec4f(radius * cos(angle), radius * sin(angle)));
}
