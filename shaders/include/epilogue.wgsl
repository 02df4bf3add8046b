// What happens to a result on its way to memory: up to two additions, an activation, and a gate,
// which multiplies a gradient by the slope of the activation that gave `gate`. Kernels that write
// through `emit` get all of them without another pass over the tensor.
//
// HAS_FIRST, HAS_SECOND       whether there is such an addend
// *_PERIOD, *_SPAN            it repeats every PERIOD quads, and moves on every SPAN
// ACTIVATION, GATE            one of the kinds below
// OUTPUT_CHANNELS             4 where neither padding nor broadcasting depends on it

#include grid

#if HAS_FIRST
@group(0) @binding(10) var<storage> first_addend: array<vec4f>;
#end
#if HAS_SECOND
@group(0) @binding(11) var<storage> second_addend: array<vec4f>;
#end
#if HAS_GATE
@group(0) @binding(12) var<storage> gate: array<vec4f>;
#end
@group(0) @binding(13) var<storage, read_write> output: array<vec4f>;

const OUTPUT_QUADS = (OUTPUT_CHANNELS + 3u) / 4u;
const LEAK = 0.2;

fn activate(x: vec4f) -> vec4f {
    if ACTIVATION == RELU {
        return max(x, vec4f());
    } else if ACTIVATION == LEAKY_RELU {
        return max(x, LEAK * x);
    } else if ACTIVATION == SIGMOID {
        let small = exp(-abs(x));
        return select(small, vec4f(1.0), x >= vec4f()) / (1.0 + small);
    } else if ACTIVATION == TANH {
        // Metal's tanh overflows, and f32 cannot tell anything past 9 from 1.
        return tanh(clamp(x, vec4f(-9.1), vec4f(9.1)));
    }
    return x;
}

// The slope of the gate's activation where it gave y.
fn gate_slope(y: vec4f) -> vec4f {
    if GATE == SIGMOID {
        return y * (1.0 - y);
    } else if GATE == TANH {
        return 1.0 - y * y;
    }
    return select(vec4f(select(0.0, LEAK, GATE == LEAKY_RELU)), vec4f(1.0), y > vec4f());
}

fn broadcast(index: u32, quad: u32, period: u32, span: u32) -> u32 {
    let within = select(index % period, quad, period == OUTPUT_QUADS);
    return select(index / span * period, 0u, span == FOREVER) + select(within, 0u, period == 1u);
}

// For a kernel that knows which of a pixel's quads `index` is. A bias is then one load for all
// the invocations that share that quad.
fn emit_quad(index: u32, quad: u32, result: vec4f) {
    var value = result;
#if HAS_FIRST
    value += first_addend[broadcast(index, quad, FIRST_PERIOD, FIRST_SPAN)];
#end
#if HAS_SECOND
    value += second_addend[broadcast(index, quad, SECOND_PERIOD, SECOND_SPAN)];
#end
    value = activate(value);
#if HAS_GATE
    value *= gate_slope(gate[index]);
#end
    // Padding channels are always zero, which lets every kernel read whole quads.
    if OUTPUT_CHANNELS % 4u != 0u {
        value = select(vec4f(), value, quad_channels(quad) < vec4u(OUTPUT_CHANNELS));
    }
    output[index] = value;
}

fn emit(index: u32, result: vec4f) {
    emit_quad(index, index % OUTPUT_QUADS, result);
}
