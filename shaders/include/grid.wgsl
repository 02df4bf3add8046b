// Every launch is a line of workgroups of GROUP invocations. The host folds a long line into rows
// of GRID_ROW, which can add workgroups past its end. The length is a constant because naga's HLSL
// gives `num_workgroups` its value in the entry point alone.

// WGSL takes all of a struct to vary if `lane` does. So where a loop with a barrier depends on the
// workgroup, the entry point takes the two apart.
struct Invocation {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

fn unfolded(id: vec3u) -> u32 {
    return id.y * GRID_ROW + id.x;
}

fn group_index(at: Invocation) -> u32 {
    return unfolded(at.group);
}

fn item_index(at: Invocation) -> u32 {
    return group_index(at) * GROUP + at.lane;
}

struct Division {
    quotient: u32,
    remainder: u32,
}

// For a divisor that is a parameter. No GPU or vector unit divides integers in one instruction,
// and most of our sizes are powers of two.
fn divide(dividend: u32, divisor: u32) -> Division {
    var quotient = dividend >> firstTrailingBit(divisor);
    if (divisor & (divisor - 1u)) != 0u {
        quotient = dividend / divisor;
    }
    return Division(quotient, dividend - quotient * divisor);
}

// Channels are stored in quads. These are the channels of a pixel's nth quad.
fn quad_channels(quad: u32) -> vec4u {
    return 4u * quad + vec4u(0u, 1u, 2u, 3u);
}

fn lane_sum(value: vec4f) -> f32 {
    return dot(value, vec4f(1.0));
}
