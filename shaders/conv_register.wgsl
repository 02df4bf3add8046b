// Forward and transposed convolution in registers, for software drivers and thin layers.
//
// An invocation owns a vertical run of RUN window positions and COLUMNS quads of each. One column
// of source pixels serves all the vertical taps, and neighbouring invocations read neighbouring
// pixels. The quads come from the workgroup's number, so every weight is one load for all lanes.

#include conv_geometry

const RUNS = (GRID_HEIGHT + RUN - 1u) / RUN;
const SPAN = (RUN - 1u) * STEP + TAPS_DOWN;
const COLUMN_BLOCKS = (COLUMN_QUADS + COLUMNS - 1u) / COLUMNS;

// The weights from one source quad (the matrix's columns) to one output quad.
fn weights(dy: u32, dx: u32, quad: u32, column: u32) -> mat4x4f {
    var quads: array<vec4f, 4>;
    for (var i = 0u; i < 4u; i++) {
        if TRANSPOSED {
            quads[i] = filter_quad(dy, dx, column / TARGET_QUADS, 4u * (column % TARGET_QUADS) + i, quad);
        } else {
            quads[i] = filter_quad(dy, dx, 0u, 4u * quad + i, column);
        }
    }
    let block = mat4x4f(quads[0], quads[1], quads[2], quads[3]);
    if TRANSPOSED {
        return transpose(block);
    }
    return block;
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let group = conv_group(at.group);
    let first_column = group % COLUMN_BLOCKS * COLUMNS;
    let item = group / COLUMN_BLOCKS * GROUP + at.lane;
    let line = item / GRID_WIDTH;
    let top = Position(line / RUNS, line % RUNS * RUN, item % GRID_WIDTH);

    var sums: array<array<vec4f, RUN>, COLUMNS>;
    // FXC tries to unroll any loop whose length it knows, in a time that grows with the square.
    let steps = TAPS_ACROSS * select(params.source_quads, SOURCE_QUADS, TAPS_ACROSS * SOURCE_QUADS <= 4u);
    for (var step = 0u; step < steps; step++) {
        let dx = step / SOURCE_QUADS;
        let quad = step % SOURCE_QUADS;
        var pixels: array<vec4f, SPAN>;
        for (var dy = 0u; dy < SPAN; dy++) {
            pixels[dy] = source_quad(top, dy, dx, quad, true);
        }
        for (var c = 0u; c < COLUMNS; c++) {
#if FEW_REGISTERS
            var blocks: array<mat4x4f, TAPS_DOWN>;
            for (var dy = 0u; dy < TAPS_DOWN; dy++) {
                blocks[dy] = weights(dy, dx, quad, min(first_column + c, COLUMN_QUADS - 1u));
            }
            // One channel's sums stay in registers for all their terms, which keep the order below.
            for (var k = 0u; k < 4u; k++) {
                for (var dy = 0u; dy < TAPS_DOWN; dy++) {
                    for (var i = 0u; i < 4u; i++) {
                        for (var p = 0u; p < RUN; p++) {
                            sums[c][p][k] = fma(blocks[dy][i][k], pixels[p * STEP + dy][i], sums[c][p][k]);
                        }
                    }
                }
            }
#else
            for (var dy = 0u; dy < TAPS_DOWN; dy++) {
                let block = weights(dy, dx, quad, min(first_column + c, COLUMN_QUADS - 1u));
                // With the run innermost, only one quad of weights has to be in registers.
                for (var i = 0u; i < 4u; i++) {
                    for (var p = 0u; p < RUN; p++) {
                        sums[c][p] = fma(block[i], vec4f(pixels[p * STEP + dy][i]), sums[c][p]);
                    }
                }
            }
#end
        }
    }

    for (var p = 0u; p < RUN; p++) {
        for (var c = 0u; c < COLUMNS; c++) {
            store_pixel(0u, Position(top.image, top.y + p, top.x), first_column + c, sums[c][p]);
        }
    }
}
