// The two sums of spectral normalisation, which `spectral` describes. With ALIGNMENT it is that of
// matrix * other over all elements; otherwise s and |t| squared, where `other` is t.

#include reduce

alias Total = mat2x4f;

@group(0) @binding(1) var<storage> matrix: array<vec4f>;
@group(0) @binding(2) var<storage> other: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;

fn term(set_index: u32, row: u32, quad: u32) -> Total {
    if ALIGNMENT {
        return Total(matrix[row] * other[row], vec4f());
    }
    let t = other[row].x;
    return Total(t * matrix[row * reduction.columns + quad], vec4f(t * t, 0.0, 0.0, 0.0));
}

fn finish(set_index: u32, quad: u32, total: Total) {
    if ALIGNMENT {
        output[0] = vec4f(lane_sum(total[0]), 0.0, 0.0, 0.0);
    } else {
        output[quad] = total[0];
        output[reduction.columns + quad] = total[1];
    }
}
