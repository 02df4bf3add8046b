// Changes of resolution by a whole factor. Each entry point's gradient is its neighbour.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
    // Of the output.
    height: u32,
    width: u32,
    factor: u32,
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;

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

// The input at `pixel`, or at the nearest pixel that an input of `size` has.
fn clamped(place: Place, pixel: vec2i, size: vec2u) -> vec4f {
    let inside = vec2u(clamp(pixel, vec2i(), vec2i(size) - 1));
    return x[((place.image * size.y + inside.y) * size.x + inside.x) * params.quads + place.quad];
}

fn output_size() -> vec2u {
    return vec2u(params.width, params.height);
}

fn shrunk(size: vec2u) -> vec2u {
    return vec2u(divide(size.x, params.factor).quotient, divide(size.y, params.factor).quotient);
}

@compute @workgroup_size(GROUP)
fn repeat(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = place_of(index);
        emit(index, params.scale * clamped(place, vec2i(shrunk(place.pixel)), shrunk(output_size())));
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
    for (var dy = 0u; dy < params.factor; dy++) {
        for (var dx = 0u; dx < params.factor; dx++) {
            let pixel = place.pixel * params.factor + vec2u(dx, dy);
            sum += clamped(place, vec2i(pixel), output_size() * params.factor);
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
