// For kernels that walk over images: from a quad's index to its place, and back.

#include grid

struct Walk {
    items: u32,
    quads: u32,
    // The images that are walked.
    width: u32,
    height: u32,
    // The images of `x`.
    x_width: u32,
    x_height: u32,
}

@group(0) @binding(18) var<uniform> walk: Walk;
@group(0) @binding(19) var<storage> x: array<vec4f>;

struct Place {
    image: u32,
    pixel: vec2u,
    quad: u32,
}

fn walked_size() -> vec2u {
    return vec2u(walk.width, walk.height);
}

fn x_size() -> vec2u {
    return vec2u(walk.x_width, walk.x_height);
}

fn place_of(index: u32) -> Place {
    let quad = divide(index, walk.quads);
    let column = divide(quad.quotient, walk.width);
    let row = divide(column.quotient, walk.height);
    return Place(row.quotient, vec2u(column.remainder, row.remainder), quad.remainder);
}

// Where `x` has the quad of `place` at another pixel.
fn x_index(place: Place, pixel: vec2u) -> u32 {
    return ((place.image * walk.x_height + pixel.y) * walk.x_width + pixel.x) * walk.quads + place.quad;
}

// `x` at the nearest pixel that it has.
fn clamped(place: Place, pixel: vec2i) -> vec4f {
    return x[x_index(place, vec2u(clamp(pixel, vec2i(), vec2i(x_size()) - 1)))];
}

// `x` at `pixel`, or `outside`. Negative coordinates wrap around, so one comparison covers both ends.
fn padded(place: Place, pixel: vec2u, outside: f32) -> vec4f {
    let inside = all(pixel < x_size());
    return select(vec4f(outside), x[select(0u, x_index(place, pixel), inside)], inside);
}
