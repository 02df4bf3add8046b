// Changes of an image's size. Pixel centres are at halves.

#include epilogue
#include places

fn interpolated(place: Place, near: vec2i, far: vec2i, far_share: vec2f) -> vec4f {
    let near_row = mix(clamped(place, near), clamped(place, vec2i(far.x, near.y)), far_share.x);
    let far_row = mix(clamped(place, vec2i(near.x, far.y)), clamped(place, far), far_share.x);
    return mix(near_row, far_row, far_share.y);
}

// Bilinear, to any size.
@compute @workgroup_size(GROUP)
fn resize(at: Invocation) {
    let index = item_index(at);
    if index < walk.items {
        let place = place_of(index);
        let point = (vec2f(place.pixel) + 0.5) * vec2f(x_size()) / vec2f(walked_size()) - 0.5;
        let near = vec2i(floor(point));
        emit(index, interpolated(place, near, near + 1, point - vec2f(near)));
    }
}

// Bilinear, to twice each side, where the weights are constants.
@compute @workgroup_size(GROUP)
fn bilinear(at: Invocation) {
    let index = item_index(at);
    if index < walk.items {
        let place = place_of(index);
        let near = vec2i(place.pixel / 2u);
        emit(index, interpolated(place, near, near + 2 * vec2i(place.pixel % 2u) - 1, vec2f(0.25)));
    }
}

@compute @workgroup_size(GROUP)
fn bilinear_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= walk.items {
        return;
    }
    const WEIGHTS = vec4f(0.25, 0.75, 0.75, 0.25);
    let place = place_of(index);
    var sum = vec4f();
    for (var dy = 0; dy < 4; dy++) {
        for (var dx = 0; dx < 4; dx++) {
            sum += WEIGHTS[dy] * WEIGHTS[dx] * clamped(place, 2 * vec2i(place.pixel) + vec2i(dx, dy) - 1);
        }
    }
    emit(index, sum);
}

// Adds a margin that mirrors the image about its outermost pixels.
@compute @workgroup_size(GROUP)
fn reflect_margin(at: Invocation) {
    let index = item_index(at);
    if index < walk.items {
        let place = place_of(index);
        let margin = i32(walk.width - walk.x_width) / 2;
        let last = vec2i(x_size()) - 1;
        emit(index, clamped(place, last - abs(last - abs(vec2i(place.pixel) - margin))));
    }
}

@compute @workgroup_size(GROUP)
fn reflect_margin_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= walk.items {
        return;
    }
    let place = place_of(index);
    let margin = (walk.x_width - walk.width) / 2u;
    let last = walked_size() - 1u;
    // Along each axis: the pixel, and its images in both mirrors. A pixel on a mirror has no image.
    const NOWHERE = vec2u(0xffffffffu);
    var copies = array(
        margin + place.pixel,
        select(margin - place.pixel, NOWHERE, place.pixel == vec2u()),
        select(margin + 2u * last - place.pixel, NOWHERE, place.pixel == last),
    );
    var sum = vec4f();
    for (var i = 0u; i < 9u; i++) {
        let pixel = vec2u(copies[i % 3u].x, copies[i / 3u].y);
        if all(pixel < x_size()) {
            sum += x[x_index(place, pixel)];
        }
    }
    emit(index, sum);
}
