// For each row of a table, a bit for each index that names it. A scatter reads these, so that the
// indices are searched once for a row, and not once for each of its quads.

#include grid

struct Params {
    items: u32,
    words: u32,
    vectors: u32,
    table_rows: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> members: array<u32>;

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = divide(index, params.words);
    let first = 32u * place.remainder;
    var bits = 0u;
    for (var vector = first; vector < min(first + 32u, params.vectors); vector++) {
        let row = min(indices[vector], params.table_rows - 1u);
        bits |= u32(row == place.quotient) << (vector - first);
    }
    members[index] = bits;
}
