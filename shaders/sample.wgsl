// Bilinear sampling through boxes, with zeros outside the source. The outermost pixels of an image
// lie on its border, and a box is x0, y0, x1, y1 in shares of the sides.
//
// Each box makes one image. It CROPS its part of the source that `sources` names, or else draws
// the whole of its own source inside itself.

#include epilogue
#include places

struct Params {
    box_count: u32,
    source_count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> boxes: array<vec4f>;
#if CROPS
@group(0) @binding(2) var<storage> sources: array<u32>;
#end

// Any less is none, as a box's side or as a step between samples.
const LEAST = 1e-6;

fn source_of(box: u32) -> u32 {
#if CROPS
    return min(sources[box], max(params.source_count, 1u) - 1u);
#else
    return box;
#end
}

// Pixel p of a box's image shows the source at origin + p * step.
struct Lattice {
    origin: vec2f,
    step: vec2f,
}

fn lattice_of(box: u32, source_size: vec2u, size: vec2u) -> Lattice {
    let corner = boxes[box].xy;
    let sides = boxes[box].zw - corner;
    let source_span = vec2f(source_size - 1u);
    let span = vec2f(max(size - 1u, vec2u(1u)));
    if CROPS {
        return Lattice(corner * source_span, sides * source_span / span);
    }
    if any(abs(sides) < vec2f(LEAST)) {
        return Lattice(vec2f(-2.0), vec2f());
    }
    return Lattice(-corner * source_span / sides, source_span / (span * sides));
}

// The share that `source_pixel` has in `pixel`.
fn share(lattice: Lattice, pixel: vec2u, source_pixel: vec2f) -> f32 {
    let along = max(1.0 - abs(lattice.origin + vec2f(pixel) * lattice.step - source_pixel), vec2f());
    return along.x * along.y;
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let index = item_index(at);
    if index >= walk.items {
        return;
    }
    let place = place_of(index);
    let lattice = lattice_of(place.image, x_size(), walked_size());
    let source = Place(source_of(place.image), vec2u(), place.quad);
    let corner = floor(lattice.origin + vec2f(place.pixel) * lattice.step);
    var sum = vec4f();
    for (var i = 0u; i < 4u; i++) {
        let near = corner + vec2f(vec2u(i % 2u, i / 2u));
        sum += share(lattice, place.pixel, near) * padded(source, bitcast<vec2u>(vec2i(near)), 0.0);
    }
    emit(index, sum);
}

// The gradient that one box passes to a source pixel, from the pixels that fall within one of it.
fn gathered(box: u32, place: Place) -> vec4f {
    let lattice = lattice_of(box, walked_size(), x_size());
    let pixel = vec2f(place.pixel);
    let step = select(lattice.step, vec2f(LEAST), abs(lattice.step) < vec2f(LEAST));
    let middle = (pixel - lattice.origin) / step;
    let first = min(vec2u(max(middle - 1.0 / abs(step), vec2f())), x_size());
    let end = min(vec2u(max(middle + 1.0 / abs(step) + 1.0, vec2f())), x_size());
    var sum = vec4f();
    for (var row = first.y; row < end.y; row++) {
        for (var column = first.x; column < end.x; column++) {
            let sample = vec2u(column, row);
            sum += share(lattice, sample, pixel) * x[x_index(Place(box, vec2u(), place.quad), sample)];
        }
    }
    return sum;
}

// Here `x` is the upstream gradient. As in `scatter`, each source searches for its boxes.
@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    let index = item_index(at);
    if index >= walk.items {
        return;
    }
    let place = place_of(index);
    let end = select(place.image + 1u, params.box_count, CROPS);
    var sum = vec4f();
    for (var box = select(place.image, 0u, CROPS); box < end; box++) {
        if source_of(box) == place.image {
            sum += gathered(box, place);
        }
    }
    emit(index, sum);
}
