// The sum or MEAN of the vectors that name each row: graph pooling, and the gradient of a gather.
// Each row searches the indices for itself, which needs no atomics and so keeps the sum's order.

#include epilogue
#include reduce

// The sum, and the count.
alias Total = mat2x4f;

struct Params {
    quads: u32,
    table_rows: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> indices: array<u32>;

fn term(row: u32, vector: u32, quad: u32) -> Total {
    if min(indices[vector], params.table_rows - 1u) == row {
        return Total(x[vector * params.quads + quad], vec4f(1.0));
    }
    return Total();
}

fn finish(row: u32, quad: u32, total: Total) {
    emit(row * params.quads + quad, total[0] / select(1.0, max(total[1].x, 1.0), MEAN));
}
