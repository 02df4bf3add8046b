// Plain sums: the gradients of broadcast addends, and the splits of a convolution.

#include epilogue
#include reduce

alias Total = vec4f;

@group(0) @binding(1) var<storage> x: array<vec4f>;

fn term(set_index: u32, row: u32, column: u32) -> Total {
    return x[(set_index * reduction.rows + row) * reduction.columns + column];
}

fn finish(set_index: u32, column: u32, total: Total) {
    emit(set_index * reduction.columns + column, total);
}
