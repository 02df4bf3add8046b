// The sum or MEAN of the vectors that name each row: graph pooling, and the gradient of a gather.
// Each row collects its own members, which needs no atomics and so keeps the sum's order.

#include epilogue
#include reduce

// The sum, and the count.
alias Total = mat2x4f;

struct Params {
    quads: u32,
    words: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> members: array<u32>;

fn term(row: u32, word: u32, quad: u32) -> Total {
    var total: Total;
    for (var left = members[row * params.words + word]; left != 0u; left &= left - 1u) {
        let vector = 32u * word + firstTrailingBit(left);
        total += Total(x[vector * params.quads + quad], vec4f(1.0));
    }
    return total;
}

fn finish(row: u32, quad: u32, total: Total) {
    emit(row * params.quads + quad, total[0] / select(1.0, max(total[1].x, 1.0), MEAN));
}
