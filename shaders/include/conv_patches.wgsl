// A convolution's source in workgroup memory, with each pixel stored once and not once for every
// window that holds it.
//
// The source is cut into cells of STEP x STEP pixels, so that a window covers CELLS x CELLS of them
// and moves one at a time. Each image is cut into strips STRIP positions wide, and all cells of
// all strips are numbered row by row, with the extra ones that the last windows reach. Tap
// (dy, dx) of the window at cell n is then cell n + dy * LINE + dx, wherever n is. So for each tap,
// SIDE consecutive cells are a matrix that can be loaded just as it lies.
//
// A patch is TILE_CELLS cells and those that their windows reach, CHUNK channels at a time. When a
// cell has fewer channels than a matrix is wide, a matrix spans two taps.

#include matrices
#include conv_geometry

const LINE = STRIP + CELLS - 1u;
const STRIP_LINES = GRID_HEIGHT + CELLS - 1u;
const STRIPS = (GRID_WIDTH + STRIP - 1u) / STRIP;

const CELL_QUADS = STEP * STEP * SOURCE_QUADS;
const CHUNK_QUADS = CHUNK / 4u;
const CHUNKS = (CELL_QUADS + CHUNK_QUADS - 1u) / CHUNK_QUADS;
const CELL_PITCH = CHUNK | 8u;
const PATCH_CELLS = TILE_CELLS + (CELLS - 1u) * LINE + CELLS;
const LHS_VALUES = PATCH_CELLS * CELL_PITCH;

// The sum over a chunk runs down a window's rows of cells, each ROW_MATRICES matrices long.
const ROW_MATRICES = (CELLS * CHUNK + SIDE - 1u) / SIDE;
const COLUMN_TILES = (4u * COLUMN_QUADS + TILE_COLUMNS - 1u) / TILE_COLUMNS;

fn cell_at(index: u32) -> Position {
    let strip = index / (LINE * STRIP_LINES);
    return Position(strip / STRIPS, index / LINE % STRIP_LINES, strip % STRIPS * STRIP + index % LINE);
}

// Whether a window starts at this cell, as far as the images' own bounds do not tell.
fn starts_window(index: u32) -> bool {
    return (index % LINE < STRIP) & (cell_at(index).x < GRID_WIDTH);
}

fn stage_patch(first_cell: u32, chunk: u32, lane: u32) {
    let cell_quad = chunk * CHUNK_QUADS + lane % CHUNK_QUADS;
    let pixel = cell_quad / SOURCE_QUADS;
    const STRIDE_CELLS = GROUP / CHUNK_QUADS;
    const FETCHES = (PATCH_CELLS + STRIDE_CELLS - 1u) / STRIDE_CELLS;
    for (var i = 0u; i < FETCHES; i++) {
        // Spare invocations repeat the last cell, which keeps all the loads free of branches.
        let cell = min(lane / CHUNK_QUADS + i * STRIDE_CELLS, PATCH_CELLS - 1u);
        let value = source_quad(cell_at(first_cell + cell), pixel / STEP, pixel % STEP, cell_quad % SOURCE_QUADS, cell_quad < CELL_QUADS);
        put_lhs(cell * CELL_PITCH + 4u * (lane % CHUNK_QUADS), value);
    }
}

// Where, from a window's first cell, the nth matrix of the sum over a chunk starts.
fn matrix_offset(nth: u32) -> u32 {
    let along = nth % ROW_MATRICES * SIDE;
    return (nth / ROW_MATRICES * LINE + along / CHUNK) * CELL_PITCH + along % CHUNK;
}

// The tap and channel that one term of that sum stands for. Padding stands for none.
struct Term {
    dy: u32,
    dx: u32,
    channel: u32,
    exists: bool,
}

fn term_at(chunk: u32, index: u32) -> Term {
    let along = index % (ROW_MATRICES * SIDE);
    let value = chunk * CHUNK + along % CHUNK;
    let pixel = value / (4u * SOURCE_QUADS);
    let tap = vec2u(index / (ROW_MATRICES * SIDE), along / CHUNK) * STEP + vec2u(pixel / STEP, pixel % STEP);
    let exists = all(tap < TAPS.yx) & (pixel < STEP * STEP);
    return Term(min(tap.x, TAPS_DOWN - 1u), min(tap.y, TAPS_ACROSS - 1u), value % (4u * SOURCE_QUADS), exists);
}
