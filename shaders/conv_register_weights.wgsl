// The weight gradient in registers, for software drivers and thin layers.
//
// An invocation owns one column of the filter's taps, for ROWS source quads and COLUMNS target
// quads, and sums it over every `splits`th vertical run of RUN positions. As in the forward pass,
// one column of source pixels serves all the vertical taps.

#include conv_geometry

const RUNS = (GRID_HEIGHT + RUN - 1u) / RUN;
const SPAN = (RUN - 1u) * STEP + TAPS_DOWN;
const ROW_BLOCKS = (SOURCE_QUADS + ROWS - 1u) / ROWS;
const COLUMN_BLOCKS = (TARGET_QUADS + COLUMNS - 1u) / COLUMNS;

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let item = conv_group(at.group) * GROUP + at.lane;
    let first_column = item % COLUMN_BLOCKS * COLUMNS;
    let first_row = item / COLUMN_BLOCKS % ROW_BLOCKS * ROWS;
    let dx = item / (COLUMN_BLOCKS * ROW_BLOCKS) % TAPS_ACROSS;
    let split = item / (COLUMN_BLOCKS * ROW_BLOCKS * TAPS_ACROSS);
    if split >= params.splits {
        return;
    }

    // Each matrix has a column for each channel of a source quad.
    var sums: array<array<array<mat4x4f, COLUMNS>, TAPS_DOWN>, ROWS>;
    let runs = live_positions() / GRID_HEIGHT * RUNS;
    for (var run = split; run < runs; run += params.splits) {
        let line = run / GRID_WIDTH;
        let top = Position(line / RUNS, line % RUNS * RUN, run % GRID_WIDTH);
        var upstream: array<array<vec4f, RUN>, COLUMNS>;
        for (var c = 0u; c < COLUMNS; c++) {
            for (var p = 0u; p < RUN; p++) {
                let quad = min(first_column + c, TARGET_QUADS - 1u);
                upstream[c][p] = small_quad(Position(top.image, top.y + p, top.x), quad, true);
            }
        }
        for (var r = 0u; r < ROWS; r++) {
            var pixels: array<vec4f, SPAN>;
            for (var dy = 0u; dy < SPAN; dy++) {
                pixels[dy] = source_quad(top, dy, dx, min(first_row + r, SOURCE_QUADS - 1u), true);
            }
            for (var dy = 0u; dy < TAPS_DOWN; dy++) {
                for (var c = 0u; c < COLUMNS; c++) {
                    var sum = sums[r][dy][c];
                    for (var p = 0u; p < RUN; p++) {
                        sum = add_outer_product(sum, upstream[c][p], pixels[p * STEP + dy]);
                    }
                    sums[r][dy][c] = sum;
                }
            }
        }
    }

    for (var r = 0u; r < ROWS; r++) {
        for (var dy = 0u; dy < TAPS_DOWN; dy++) {
            for (var c = 0u; c < COLUMNS; c++) {
                for (var i = 0u; i < 4u; i++) {
                    let channel = 4u * (first_row + r) + i;
                    store_weights(split, dy * TAPS_ACROSS + dx, channel, first_column + c, sums[r][dy][c][i]);
                }
            }
        }
    }
}

fn add_outer_product(sum: mat4x4f, column: vec4f, row: vec4f) -> mat4x4f {
    return mat4x4f(
        fma(column, row.xxxx, sum[0]),
        fma(column, row.yyyy, sum[1]),
        fma(column, row.zzzz, sum[2]),
        fma(column, row.wwww, sum[3]),
    );
}
