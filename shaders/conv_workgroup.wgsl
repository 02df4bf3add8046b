// All three passes of a convolution through workgroup memory, in f32. Runs on every GPU.
//
// An invocation owns ROWS x COLUMNS blocks of 4x4 results, spread evenly over the tile so that
// neighbouring invocations read neighbouring banks.

#include conv_tiles

const LANES_ACROSS = TILE_COLUMNS / (4u * COLUMNS);
const LANES_DOWN = TILE_ROWS / (4u * ROWS);

// One spare quad after every four lines puts consecutive blocks in different banks.
var<workgroup> lhs: array<vec4f, LHS_LINES * LHS_QUADS + LHS_LINES / 4u>;
var<workgroup> rhs: array<vec4f, RHS_LINES * RHS_QUADS + RHS_LINES / 4u>;

fn stage_lhs(line: u32, quad: u32, value: vec4f) {
    lhs[line * LHS_QUADS + line / 4u + quad] = value;
}

fn stage_rhs(line: u32, quad: u32, value: vec4f) {
    rhs[line * RHS_QUADS + line / 4u + quad] = value;
}

// Four rows of the left operand, by four steps of the sum. Transposing only renames registers.
fn lhs_block(row: u32, step: u32) -> mat4x4f {
    let at = select(row, step, WEIGHT_GRADIENT) * (4u * LHS_QUADS + 1u) + select(step, row, WEIGHT_GRADIENT);
    let block = mat4x4f(lhs[at], lhs[at + LHS_QUADS], lhs[at + 2u * LHS_QUADS], lhs[at + 3u * LHS_QUADS]);
    if WEIGHT_GRADIENT {
        return transpose(block);
    }
    return block;
}

// Four steps of the sum, by four columns of the right operand.
fn rhs_block(step: u32, column: u32) -> mat4x4f {
    let at = select(step, column, TRANSPOSED) * (4u * RHS_QUADS + 1u) + select(column, step, TRANSPOSED);
    let block = mat4x4f(rhs[at], rhs[at + RHS_QUADS], rhs[at + 2u * RHS_QUADS], rhs[at + 3u * RHS_QUADS]);
    if TRANSPOSED {
        return transpose(block);
    }
    return block;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = tile_at(id);
    let down = lane / LANES_ACROSS;
    let across = lane % LANES_ACROSS;

    var sums: array<array<mat4x4f, COLUMNS>, ROWS>;
    var fetched = fetch(tile, tile.start, lane);
    for (var depth = tile.start; depth < tile.end; depth += TILE_DEPTH) {
        stage(&fetched, lane);
        workgroupBarrier();
        fetched = fetch(tile, depth + TILE_DEPTH, lane);
        for (var step = 0u; step < TILE_DEPTH / 4u; step++) {
            for (var c = 0u; c < COLUMNS; c++) {
                let right = rhs_block(step, c * LANES_ACROSS + across);
                for (var r = 0u; r < ROWS; r++) {
                    let left = lhs_block(r * LANES_DOWN + down, step);
                    let sum = sums[r][c];
                    sums[r][c] = mat4x4f(
                        multiply_add(right, left[0], sum[0]),
                        multiply_add(right, left[1], sum[1]),
                        multiply_add(right, left[2], sum[2]),
                        multiply_add(right, left[3], sum[3]),
                    );
                }
            }
        }
        workgroupBarrier();
    }

    for (var r = 0u; r < ROWS; r++) {
        for (var c = 0u; c < COLUMNS; c++) {
            for (var i = 0u; i < 4u; i++) {
                store(tile, 4u * (r * LANES_DOWN + down) + i, c * LANES_ACROSS + across, sums[r][c][i]);
            }
        }
    }
}

// matrix * vector + sum. Drivers do not all fuse `a * b + c`, and `fma` is twice as fast on those.
fn multiply_add(matrix: mat4x4f, vector: vec4f, sum: vec4f) -> vec4f {
    let half = fma(matrix[1], vector.yyyy, fma(matrix[0], vector.xxxx, sum));
    return fma(matrix[3], vector.wwww, fma(matrix[2], vector.zzzz, half));
}
