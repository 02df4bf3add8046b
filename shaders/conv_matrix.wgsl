// All three passes of a convolution on cooperative matrices (tensor cores), with f16 operands and
// f32 sums. Tensors stay f32 in memory, and narrow on their way into workgroup memory.
//
// TEAMS_DOWN x TEAMS_ACROSS subgroups each own ROWS x COLUMNS matrices of SIDE x SIDE. The
// workgroup is sized for the largest subgroup that the device may choose; if it chooses a smaller
// one, the spare subgroups repeat the work of others.

enable f16;
enable wgpu_cooperative_matrix;

#include conv_tiles

#if SIDE_IS_16
alias Lhs = coop_mat16x16<f16, A>;
alias Rhs = coop_mat16x16<f16, B>;
alias Sum = coop_mat16x16<f32, C>;
#else
alias Lhs = coop_mat8x8<f16, A>;
alias Rhs = coop_mat8x8<f16, B>;
alias Sum = coop_mat8x8<f32, C>;
#endif

const ROWS = TILE_ROWS / (SIDE * TEAMS_DOWN);
const COLUMNS = TILE_COLUMNS / (SIDE * TEAMS_ACROSS);

// Sixteen spare bytes a line spread a matrix's lines over the banks.
const LHS_PITCH = 4u * LHS_QUADS + 8u;
const RHS_PITCH = 4u * RHS_QUADS + 8u;
const STRIP_PITCH = TILE_COLUMNS + 4u;
const STRIP_ROWS = SIDE * TEAMS_DOWN;

var<workgroup> lhs: array<f16, LHS_LINES * LHS_PITCH>;
var<workgroup> rhs: array<f16, RHS_LINES * RHS_PITCH>;
// A matrix's elements cannot be read, so results reach the epilogue through here.
var<workgroup> strip: array<f32, STRIP_ROWS * STRIP_PITCH>;

fn stage_lhs(line: u32, quad: u32, value: vec4f) {
    for (var i = 0u; i < 4u; i++) {
        lhs[line * LHS_PITCH + 4u * quad + i] = f16(value[i]);
    }
}

fn stage_rhs(line: u32, quad: u32, value: vec4f) {
    for (var i = 0u; i < 4u; i++) {
        rhs[line * RHS_PITCH + 4u * quad + i] = f16(value[i]);
    }
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation, @builtin(subgroup_id) subgroup: u32) {
    let tile = tile_at(at);
    let top = subgroup / TEAMS_ACROSS % TEAMS_DOWN * SIDE;
    let left = subgroup % TEAMS_ACROSS * COLUMNS * SIDE;

    var sums: array<array<Sum, COLUMNS>, ROWS>;
    var fetched = fetch(tile, tile.start, at.lane);
    for (var depth = tile.start; depth < tile.end; depth += TILE_DEPTH) {
        stage(&fetched, at.lane);
        workgroupBarrier();
        fetched = fetch(tile, depth + TILE_DEPTH, at.lane);
        for (var step = 0u; step < TILE_DEPTH; step += SIDE) {
            var right: array<Rhs, COLUMNS>;
            for (var c = 0u; c < COLUMNS; c++) {
#if TRANSPOSED
                right[c] = coopLoad<Rhs>(&rhs[(left + c * SIDE) * RHS_PITCH + step], RHS_PITCH);
#else
                right[c] = coopLoadT<Rhs>(&rhs[step * RHS_PITCH + left + c * SIDE], RHS_PITCH);
#endif
            }
            for (var r = 0u; r < ROWS; r++) {
                let row = top + r * STRIP_ROWS;
#if WEIGHT_GRADIENT
                let block = coopLoad<Lhs>(&lhs[step * LHS_PITCH + row], LHS_PITCH);
#else
                let block = coopLoadT<Lhs>(&lhs[row * LHS_PITCH + step], LHS_PITCH);
#endif
                for (var c = 0u; c < COLUMNS; c++) {
                    sums[r][c] = coopMultiplyAdd(block, right[c], sums[r][c]);
                }
            }
        }
        workgroupBarrier();
    }

    for (var r = 0u; r < ROWS; r++) {
        for (var c = 0u; c < COLUMNS; c++) {
            coopStoreT(sums[r][c], &strip[top * STRIP_PITCH + left + c * SIDE], STRIP_PITCH);
        }
        workgroupBarrier();
        for (var slot = at.lane; slot < STRIP_ROWS * TILE_COLUMNS / 4u; slot += GROUP) {
            let row = slot / (TILE_COLUMNS / 4u);
            let quad = slot % (TILE_COLUMNS / 4u);
            let i = row * STRIP_PITCH + 4u * quad;
            store(tile, r * STRIP_ROWS + row, quad, vec4f(strip[i], strip[i + 1u], strip[i + 2u], strip[i + 3u]));
        }
        workgroupBarrier();
    }
}
