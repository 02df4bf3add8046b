// Tensors from bytes, so that a batch crosses the bus at a fraction of its size.

#include epilogue

struct Params {
    items: u32,
    map_count: u32,
    map_words: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> bytes: array<u32>;
// For each plane, a map and the value to look for in it.
@group(0) @binding(2) var<storage> selectors: array<vec2u>;

@compute @workgroup_size(GROUP)
fn masks(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = divide(index, params.map_words);
        let selector = selectors[place.quotient];
        let word = bytes[min(selector.x, max(params.map_count, 1u) - 1u) * params.map_words + place.remainder];
        let values = (vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u);
        emit(index, vec4f(values == vec4u(selector.y)));
    }
}

@compute @workgroup_size(GROUP)
fn colors(at: Invocation) {
    let pixel = item_index(at);
    if pixel < params.items {
        emit(pixel, 2.0 * unpack4x8unorm(bytes[pixel]) - 1.0);
    }
}
