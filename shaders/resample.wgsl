// Changes of resolution by a whole FACTOR. Each entry point's gradient is its neighbour.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
    // Of the output, or for `maximum_gradient` of `upstream`.
    height: u32,
    width: u32,
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> upstream: array<vec4f>;

struct Place {
    image: u32,
    pixel: vec2u,
    quad: u32,
}

fn place_of(index: u32) -> Place {
    let quad = divide(index, params.quads);
    let column = divide(quad.quotient, params.width);
    let row = divide(column.quotient, params.height);
    return Place(row.quotient, vec2u(column.remainder, row.remainder), quad.remainder);
}

fn quad_index(place: Place, pixel: vec2u, size: vec2u) -> u32 {
    return ((place.image * size.y + pixel.y) * size.x + pixel.x) * params.quads + place.quad;
}

// The input at `pixel`, or at the nearest pixel that an input of `size` has.
fn clamped(place: Place, pixel: vec2i, size: vec2u) -> vec4f {
    return x[quad_index(place, vec2u(clamp(pixel, vec2i(), vec2i(size) - 1)), size)];
}

fn output_size() -> vec2u {
    return vec2u(params.width, params.height);
}

@compute @workgroup_size(GROUP)
fn repeat(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = place_of(index);
        emit(index, params.scale * clamped(place, vec2i(place.pixel / FACTOR), output_size() / FACTOR));
    }
}

@compute @workgroup_size(GROUP)
fn pool(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = place_of(index);
    var sum = vec4f();
    for (var dy = 0u; dy < FACTOR; dy++) {
        let first = quad_index(place, place.pixel * FACTOR + vec2u(0u, dy), output_size() * FACTOR);
        for (var dx = 0u; dx < FACTOR; dx++) {
            sum += x[first + dx * params.quads];
        }
    }
    emit(index, params.scale * sum);
}

// Doubles each side, with pixel centres at halves.
@compute @workgroup_size(GROUP)
fn bilinear(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = place_of(index);
    let size = output_size() / 2u;
    let near = vec2i(place.pixel / 2u);
    let far = near + 2 * vec2i(place.pixel % 2u) - 1;
    let near_row = mix(clamped(place, near, size), clamped(place, vec2i(far.x, near.y), size), 0.25);
    let far_row = mix(clamped(place, vec2i(near.x, far.y), size), clamped(place, far, size), 0.25);
    emit(index, mix(near_row, far_row, 0.25));
}

@compute @workgroup_size(GROUP)
fn bilinear_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    const WEIGHTS = vec4f(0.25, 0.75, 0.75, 0.25);
    let place = place_of(index);
    var sum = vec4f();
    for (var dy = 0; dy < 4; dy++) {
        for (var dx = 0; dx < 4; dx++) {
            let pixel = 2 * vec2i(place.pixel) + vec2i(dx, dy) - 1;
            sum += WEIGHTS[dy] * WEIGHTS[dx] * clamped(place, pixel, 2u * output_size());
        }
    }
    emit(index, sum);
}

fn block_maximum(place: Place, corner: vec2u, size: vec2u) -> vec4f {
    var peak = clamped(place, vec2i(corner), size);
    for (var i = 1; i < 4; i++) {
        peak = max(peak, clamped(place, vec2i(corner) + vec2i(i % 2, i / 2), size));
    }
    return peak;
}

// Halves each side, keeping the largest of each 2x2 block.
@compute @workgroup_size(GROUP)
fn maximum(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = place_of(index);
        emit(index, block_maximum(place, 2u * place.pixel, 2u * output_size()));
    }
}

// An invocation takes a whole block. Of equal values, the first gets the gradient.
@compute @workgroup_size(GROUP)
fn maximum_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = place_of(index);
    let size = 2u * output_size();
    let peak = block_maximum(place, 2u * place.pixel, size);
    var unclaimed = upstream[index];
    for (var i = 0u; i < 4u; i++) {
        let own = quad_index(place, 2u * place.pixel + vec2u(i % 2u, i / 2u), size);
        let share = select(vec4f(), unclaimed, x[own] == peak);
        unclaimed -= share;
        emit(own, share);
    }
}
