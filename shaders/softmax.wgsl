// Softmax across the rows of a group, separately for every element. The invocations of a group's
// first row do the whole group.

#include epilogue
#include groups

struct Params {
    items: u32,
    rows: u32,
    row_quads: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The logits, or for the gradient their softmax.
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> upstream: array<vec4f>;

// Where the group that starts at quad `first` ends. It is empty if no group starts there.
fn group_end(first: u32) -> u32 {
    if first >= params.items {
        return 0u;
    }
    let row = divide(first, params.row_quads).quotient;
    let group = group_of(row, params.rows);
    return select(0u, group.end * params.row_quads, group.first == row);
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let first = item_index(at);
    let end = group_end(first);
    var peak = vec4f(-3e38);
    for (var i = first; i < end; i += params.row_quads) {
        peak = max(peak, x[i]);
    }
    var sum = vec4f();
    for (var i = first; i < end; i += params.row_quads) {
        sum += exp(x[i] - peak);
    }
    for (var i = first; i < end; i += params.row_quads) {
        emit(i, exp(x[i] - peak) / sum);
    }
}

@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    let first = item_index(at);
    let end = group_end(first);
    var mean = vec4f();
    for (var i = first; i < end; i += params.row_quads) {
        mean = fma(x[i], upstream[i], mean);
    }
    for (var i = first; i < end; i += params.row_quads) {
        emit(i, x[i] * (upstream[i] - mean));
    }
}
