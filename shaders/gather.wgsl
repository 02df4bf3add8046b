// Looks up a row of the table for each index.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
    table_rows: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> table: array<vec4f>;
@group(0) @binding(2) var<storage> indices: array<u32>;

fn row_named(by: u32) -> u32 {
    return min(indices[by], max(params.table_rows, 1u) - 1u);
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = divide(index, params.quads);
        emit(index, table[row_named(place.quotient) * params.quads + place.remainder]);
    }
}

// The gradient of a pooled mean: each index gets its share of the row. Counting costs more than
// copying, so an invocation takes a whole vector.
@compute @workgroup_size(GROUP)
fn share(at: Invocation) {
    let vector = item_index(at);
    if vector >= params.items {
        return;
    }
    let row = row_named(vector);
    var count = 0.0;
    for (var other = 0u; other < params.items; other++) {
        count += f32(row_named(other) == row);
    }
    for (var quad = 0u; quad < params.quads; quad++) {
        emit(vector * params.quads + quad, table[row * params.quads + quad] / count);
    }
}
