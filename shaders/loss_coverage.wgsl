// Asks the planes of a group to sum to one everywhere. With S their sum, a pixel costs
// max(0, 1 - S) for being uncovered and `overlap_weight` * max(0, S - 1) for being shared.

#include groups
#include loss

struct Params {
    plane_count: u32,
    row_quads: u32,
    overlap_weight: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;

fn excess(group: Group, quad: u32) -> vec4f {
    var sum = vec4f();
    for (var row = group.first; row < group.end; row++) {
        sum += x[row * params.row_quads + quad];
    }
    return sum - 1.0;
}

fn steepness(excess: vec4f) -> vec4f {
    return params.overlap_weight * vec4f(excess > vec4f()) - vec4f(excess < vec4f());
}

// A group's cost is charged to its first row.
fn cost(index: u32) -> f32 {
    let place = divide(index, params.row_quads);
    let group = group_of(place.quotient, params.plane_count);
    if group.first != place.quotient {
        return 0.0;
    }
    let beyond = excess(group, place.remainder);
    return dot(steepness(beyond), beyond);
}

fn slope(index: u32) -> vec4f {
    let place = divide(index, params.row_quads);
    return steepness(excess(group_of(place.quotient, params.plane_count), place.remainder));
}
