// Adam over all of a network's weights at once, with a moving average of them, and a loss scale
// that adapts on the device. A step whose gradients are not all in range changes no weight.
//
// A step of several batches runs `collect` after each, and `settle` before the rest.

#include grid
#include range

struct Params {
    items: u32,
    first_decay: f32,
    second_decay: f32,
    average_decay: f32,
    // The larger, the faster the average forgets the initial weights early on.
    warm_up: f32,
    // 2 to adapt the loss scale, 1 to hold it.
    scale_growth: f32,
    // One over the batches in a step.
    batch_share: f32,
}

struct State {
    // A scalar tensor, from which the backward pass starts.
    loss_scale: vec4f,
    steps: f32,
    skipped: f32,
    steps_at_scale: f32,
    overflowed: atomic<u32>,
    // What `advance` decides for `update`. A gradient scale of zero skips the step.
    gradient_scale: f32,
    // 1 - decay^steps, for each moment. As a running mean of ones it is exact where `pow` is not.
    first_correction: f32,
    second_correction: f32,
    average_decay: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> state: State;
@group(0) @binding(2) var<storage> learning_rate: array<f32>;
@group(0) @binding(3) var<storage> gradients: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> weights: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> first_moments: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> second_moments: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> average: array<vec4f>;
// One for each quad. The others are running statistics, which the forward pass moves.
@group(0) @binding(8) var<storage> is_learned: array<f32>;
// The running statistics as the step began.
@group(0) @binding(9) var<storage, read_write> origin: array<vec4f>;
// Summed over batches: the gradient of what is learned, and the movement of what is not.
@group(0) @binding(10) var<storage, read_write> total: array<vec4f>;
@group(0) @binding(11) var<storage, read_write> mean_gradients: array<vec4f>;

const EPSILON = 1e-8;
const STEPS_BEFORE_GROWTH = 1000.0;
const LARGEST_SCALE = 16777216.0;
// The square of a larger one could overflow, and spoil the second moment for good.
const LARGEST_GRADIENT = 0x1p63f;

// Every batch starts from the same statistics, so it does not matter which device takes which.
@compute @workgroup_size(GROUP)
fn collect(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    if is_learned[index] != 0.0 {
        let gradient = gradients[index];
        total[index] += select(vec4f(OVERFLOW), gradient, is_below(gradient, LARGEST_GRADIENT));
    } else {
        total[index] += weights[index] - origin[index];
        weights[index] = origin[index];
    }
}

@compute @workgroup_size(GROUP)
fn settle(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let mean = total[index] * params.batch_share;
    total[index] = vec4f();
    if is_learned[index] != 0.0 {
        mean_gradients[index] = mean;
    } else {
        origin[index] += mean;
        weights[index] = origin[index];
    }
}

@compute @workgroup_size(GROUP)
fn inspect(at: Invocation) {
    let index = item_index(at);
    if index < params.items && !is_below(gradients[index], LARGEST_GRADIENT) {
        atomicStore(&state.overflowed, 1u);
    }
}

// Not `mix`, which may subtract two near-equal numbers to find the new value's small share.
fn decayed(mean: vec4f, value: vec4f, decay: f32) -> vec4f {
    return fma(vec4f(1.0 - decay), value, decay * mean);
}

@compute @workgroup_size(1)
fn advance() {
    let scale = state.loss_scale.x;
    if atomicExchange(&state.overflowed, 0u) != 0u {
        state.gradient_scale = 0.0;
        state.skipped += 1.0;
        state.steps_at_scale = 0.0;
        state.loss_scale.x = max(scale / params.scale_growth, 1.0);
        return;
    }
    state.steps += 1.0;
    state.gradient_scale = 1.0 / scale;
    state.first_correction += (1.0 - params.first_decay) * (1.0 - state.first_correction);
    state.second_correction += (1.0 - params.second_decay) * (1.0 - state.second_correction);
    state.average_decay = min(params.average_decay, state.steps / (state.steps + params.warm_up));
    state.steps_at_scale += 1.0;
    if state.steps_at_scale >= STEPS_BEFORE_GROWTH {
        state.steps_at_scale = 0.0;
        state.loss_scale.x = min(scale * params.scale_growth, LARGEST_SCALE);
    }
}

@compute @workgroup_size(GROUP)
fn update(at: Invocation) {
    let index = item_index(at);
    if index >= params.items || state.gradient_scale == 0.0 {
        return;
    }
    let gradient = gradients[index] * state.gradient_scale;
    let first = decayed(first_moments[index], gradient, params.first_decay);
    let second = decayed(second_moments[index], gradient * gradient, params.second_decay);
    let step_size = learning_rate[0] / state.first_correction;
    let weight = weights[index] - step_size * first / (sqrt(second / state.second_correction) + EPSILON);
    first_moments[index] = first;
    second_moments[index] = second;
    weights[index] = weight;
#if AVERAGES
    average[index] = mix(weight, average[index], state.average_decay);
#end
}
