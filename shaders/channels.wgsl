// Work along each pixel's channels. The channel `split` is where one part ends and another begins.
// If it is ALIGNED to a quad, whole quads move.

#include epilogue

struct Params {
    items: u32,
    // Of a pixel of the output, of x and of y.
    quads: u32,
    x_quads: u32,
    y_quads: u32,
    split: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> y: array<vec4f>;

// Four consecutive channels of two quads, from lane `first` of the lower one.
fn straddling(lower: vec4f, upper: vec4f, first: u32) -> vec4f {
    switch first {
        case 1u: { return vec4f(lower.yzw, upper.x); }
        case 2u: { return vec4f(lower.zw, upper.xy); }
        default: { return vec4f(lower.w, upper.xyz); }
    }
}

// Each is zero past a pixel's ends. A quad before the first has wrapped around.
fn x_quad(pixel: u32, quad: u32) -> vec4f {
    if quad < params.x_quads {
        return x[pixel * params.x_quads + quad];
    }
    return vec4f();
}

fn y_quad(pixel: u32, quad: u32) -> vec4f {
    if quad < params.y_quads {
        return y[pixel * params.y_quads + quad];
    }
    return vec4f();
}

// The channels of x, then those of y. The padding of x is zero, so the two can be added.
@compute @workgroup_size(GROUP)
fn join(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = divide(index, params.quads);
        let quad = place.remainder - params.split / 4u;
        var second = y_quad(place.quotient, quad);
        if !ALIGNED {
            second = straddling(y_quad(place.quotient, quad - 1u), second, 4u - params.split % 4u);
        }
        emit(index, x_quad(place.quotient, place.remainder) + second);
    }
}

// The channels of x from `split` on.
@compute @workgroup_size(GROUP)
fn slice(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = divide(index, params.quads);
        let quad = place.remainder + params.split / 4u;
        var value = x_quad(place.quotient, quad);
        if !ALIGNED {
            value = straddling(value, x_quad(place.quotient, quad + 1u), params.split % 4u);
        }
        emit(index, value);
    }
}

// An invocation takes a whole pixel.
@compute @workgroup_size(GROUP)
fn unit_length(at: Invocation) {
    let pixel = item_index(at);
    if pixel >= params.items {
        return;
    }
    let first = pixel * params.quads;
    var squares = vec4f();
    for (var i = first; i < first + params.quads; i++) {
        squares = fma(x[i], x[i], squares);
    }
    let scale = 1.0 / (sqrt(lane_sum(squares)) + 1e-10);
    for (var i = first; i < first + params.quads; i++) {
        emit(i, scale * x[i]);
    }
}
