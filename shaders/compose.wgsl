// For each group of objects, the sum of their planes times their vectors.

#include composition

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let quad = divide(index, params.quads);
    let pixel = divide(quad.quotient, params.pixels);
    let group = vec2u(by_image[pixel.quotient].xy);
    var sum = vec4f();
    for (var object = group.x; object < group.y; object++) {
        sum += planes[object * params.pixels + pixel.remainder] * vectors[object * params.quads + quad.remainder];
    }
    emit(index, sum);
}

@compute @workgroup_size(GROUP)
fn planes_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = divide(4u * index, params.pixels);
    var sum = vec4f();
    for (var quad = 0u; quad < params.quads; quad++) {
        var pixels: array<vec4f, 4>;
        for (var i = 0u; i < 4u; i++) {
            pixels[i] = upstream_of(place.quotient, place.remainder + i, quad);
        }
        sum += vectors[place.quotient * params.quads + quad] * mat4x4f(pixels[0], pixels[1], pixels[2], pixels[3]);
    }
    emit(index, sum);
}
