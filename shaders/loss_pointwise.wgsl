// Losses with one term for each value.
//
// L1        |x - y|
// L2        (x - y)^2
// SQUARE    (x - level)^2
// SPREAD    exp(x) - 1 - x
// HINGE     max(0, 1 - x), for sign 1
// LOGISTIC  the cross-entropy of logit x against "yes", for sign 1
// LINEAR    -x, for sign 1

#include loss

struct Params {
    quads: u32,
    channels: u32,
    sign: f32,
    level: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> y: array<vec4f>;

#if COMPARES
fn cost(index: u32) -> f32 {
    let difference = x[index] - y[index];
    return lane_sum(select(abs(difference), difference * difference, L2));
}

fn slope(index: u32) -> vec4f {
    let difference = x[index] - y[index];
    return select(sign(difference), 2.0 * difference, L2);
}
#else
fn cost(index: u32) -> f32 {
    let z = params.sign * x[index];
    var costs = -z;
    if HINGE {
        costs = max(1.0 - z, vec4f());
    } else if LOGISTIC {
        costs = max(-z, vec4f()) + log(1.0 + exp(-abs(z)));
    } else if SQUARE {
        costs = (z - params.level) * (z - params.level);
    } else if SPREAD {
        costs = exp(z) - 1.0 - z;
    }
    let is_channel = quad_channels(divide(index, params.quads).remainder) < vec4u(params.channels);
    return lane_sum(select(vec4f(), costs, is_channel));
}

fn slope(index: u32) -> vec4f {
    let z = params.sign * x[index];
    var steepness = vec4f(1.0);
    if HINGE {
        steepness = vec4f(z < vec4f(1.0));
    } else if LOGISTIC {
        let small = exp(-abs(z));
        steepness = select(small, vec4f(1.0), z < vec4f()) / (1.0 + small);
    } else if SQUARE {
        steepness = 2.0 * (params.level - z);
    } else if SPREAD {
        steepness = 1.0 - exp(z);
    }
    return -params.sign * steepness;
}
#end
