// Pooling over windows of KERNEL x KERNEL pixels, STRIDE apart, with PADDING around the image.
// A window gives its MAXIMUM, or else its sum times `scale`, or over its pixels INSIDE the image.

#include epilogue
#include places

struct Params {
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> upstream: array<vec4f>;

const LOWEST = -3.4028234e38;

// What the sum of a window over an image of `size` is multiplied by.
fn weight(window: vec2u, size: vec2u) -> f32 {
    if INSIDE {
        let corner = window * STRIDE;
        let sides = min(corner + KERNEL, size + PADDING) - max(corner, vec2u(PADDING));
        return 1.0 / f32(sides.x * sides.y);
    }
    return params.scale;
}

fn pooled(window: Place) -> vec4f {
    const NEUTRAL = select(0.0, LOWEST, MAXIMUM);
    var total = vec4f(NEUTRAL);
    for (var dy = 0u; dy < KERNEL; dy++) {
        for (var dx = 0u; dx < KERNEL; dx++) {
            let pixel = window.pixel * STRIDE + vec2u(dx, dy) - PADDING;
            var value: vec4f;
            if PADDING == 0u {
                value = x[x_index(window, pixel)];
            } else {
                value = padded(window, pixel, NEUTRAL);
            }
            total = select(total + value, max(total, value), MAXIMUM);
        }
    }
    return select(total * weight(window.pixel, x_size()), total, MAXIMUM);
}

@compute @workgroup_size(GROUP)
fn pool(at: Invocation) {
    let index = item_index(at);
    if index < walk.items {
        emit(index, pooled(place_of(index)));
    }
}

// The transpose of pooling sums: each pixel adds up the windows that hold it. Where they tile the
// image, that repeats each window's value.
@compute @workgroup_size(GROUP)
fn spread(at: Invocation) {
    let index = item_index(at);
    if index >= walk.items {
        return;
    }
    const REACH = (KERNEL + STRIDE - 1u) / STRIDE;
    let place = place_of(index);
    let from_corner = place.pixel + PADDING;
    var sum = vec4f();
    for (var dy = 0u; dy < REACH; dy++) {
        for (var dx = 0u; dx < REACH; dx++) {
            let window = from_corner / STRIDE - vec2u(dx, dy);
            let holds = all(window < x_size()) & all(from_corner - window * STRIDE < vec2u(KERNEL));
            let share = x[select(0u, x_index(place, window), holds)] * weight(window, walked_size());
            sum += select(vec4f(), share, holds);
        }
    }
    emit(index, sum);
}

// For windows that tile the image. An invocation takes a whole window, and of equal values the
// first gets the gradient.
@compute @workgroup_size(GROUP)
fn maximum_gradient(at: Invocation) {
    let index = item_index(at);
    if index >= walk.items {
        return;
    }
    let window = place_of(index);
    let peak = pooled(window);
    var unclaimed = upstream[index];
    for (var i = 0u; i < KERNEL * KERNEL; i++) {
        let own = x_index(window, KERNEL * window.pixel + vec2u(i % KERNEL, i / KERNEL));
        let share = select(vec4f(), unclaimed, x[own] == peak);
        unclaimed -= share;
        emit(own, share);
    }
}
