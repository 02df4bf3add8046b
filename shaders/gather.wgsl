// Looks up a row of the table for each index. With MEAN it is the gradient of a pooled mean, and
// divides by how many indices name that row.

#include epilogue

struct Params {
    items: u32,
    quads: u32,
    table_rows: u32,
    index_count: u32,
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
    if index >= params.items {
        return;
    }
    let place = divide(index, params.quads);
    let row = row_named(place.quotient);
    var value = table[row * params.quads + place.remainder];
    if MEAN {
        var count = 0.0;
        for (var other = 0u; other < params.index_count; other++) {
            count += f32(row_named(other) == row);
        }
        value /= count;
    }
    emit(index, value);
}
