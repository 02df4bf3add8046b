// Spectral normalisation of a matrix W with one column for each channel, by one power iteration
// from the stored unit vector u:
//
//   t = W u (`project`),  s = transpose(W) t (`spectral_sums`),  sigma = |s| / |t| (`settle`).
//
// The gradient holds the two unit vectors, s / |s| and t / |t|, constant.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> matrix: array<vec4f>;
@group(0) @binding(2) var<storage> u: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> next_u: array<vec4f>;
@group(0) @binding(4) var<storage> t: array<vec4f>;
// s, then |t| squared.
@group(0) @binding(5) var<storage> s: array<vec4f>;
// 1 / sigma, and 1 / (|s| |t|).
@group(0) @binding(6) var<storage> factors: array<vec4f>;
@group(0) @binding(7) var<storage> upstream: array<vec4f>;
// The sum of upstream * W / sigma.
@group(0) @binding(8) var<storage> alignment: array<f32>;

const LEAST_NORM = 1e-12;

@compute @workgroup_size(GROUP)
fn project(at: Invocation) {
    let row = item_index(at);
    if row < params.items {
        var sum = vec4f();
        for (var quad = 0u; quad < params.quads; quad++) {
            sum = fma(matrix[row * params.quads + quad], u[quad], sum);
        }
        emit(row, vec4f(lane_sum(sum)));
    }
}

@compute @workgroup_size(GROUP)
fn settle(at: Invocation) {
    let quad = item_index(at);
    if quad >= params.items {
        return;
    }
    var squares = vec4f();
    for (var i = 0u; i < params.quads; i++) {
        squares = fma(s[i], s[i], squares);
    }
    let norms = max(sqrt(vec2f(lane_sum(squares), s[params.quads].x)), vec2f(LEAST_NORM));
    next_u[quad] = s[quad] / norms.x;
    if quad == 0u {
        emit(0u, vec4f(norms.y / norms.x, 1.0 / (norms.x * norms.y), 0.0, 0.0));
    }
}

@compute @workgroup_size(GROUP)
fn shrink(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        emit(index, matrix[index] * factors[0].x);
    }
}

@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = divide(index, params.quads);
        let direction = t[place.quotient].x * s[place.remainder] * factors[0].y;
        emit(index, (upstream[index] - alignment[0] * direction) * factors[0].x);
    }
}
