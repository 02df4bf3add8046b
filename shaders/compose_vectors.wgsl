// The gradient of `compose` by each object's vector.

#include composition
#include reduce

alias Total = vec4f;

fn term(object: u32, pixel: u32, quad: u32) -> Total {
    return planes[object * params.pixels + pixel] * upstream_of(object, pixel, quad);
}

fn finish(object: u32, quad: u32, total: Total) {
    emit(object * params.quads + quad, total);
}
