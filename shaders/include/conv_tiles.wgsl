// Any pass of a convolution as a matrix product, cut into TILE_ROWS x TILE_COLUMNS tiles that a
// workgroup sums TILE_DEPTH at a time.
//
// Both operands are fetched as panels of lines of quads, the way they lie in memory, so loads
// coalesce and nothing is transposed on the way in. The left panel's lines are rows of the
// product, except in the weight gradient; the right panel's are steps of the sum, except in the
// transposed pass.

#include conv_geometry

const LHS_LINES = select(TILE_ROWS, TILE_DEPTH, WEIGHT_GRADIENT);
const LHS_QUADS = select(TILE_DEPTH, TILE_ROWS, WEIGHT_GRADIENT) / 4u;
const RHS_LINES = select(TILE_DEPTH, TILE_COLUMNS, TRANSPOSED);
const RHS_QUADS = select(TILE_COLUMNS, TILE_DEPTH, TRANSPOSED) / 4u;
const LHS_FETCHES = (LHS_LINES * LHS_QUADS + GROUP - 1u) / GROUP;
const RHS_FETCHES = (RHS_LINES * RHS_QUADS + GROUP - 1u) / GROUP;

struct Tile {
    row: u32,
    column: u32,
    split: u32,
    // The part of the sum that this workgroup takes.
    start: u32,
    end: u32,
}

fn tile_at(id: vec3u) -> Tile {
    const COLUMN_TILES = (4u * COLUMN_QUADS + TILE_COLUMNS - 1u) / TILE_COLUMNS;
    let group = conv_group(id);
    let part = divide(group / COLUMN_TILES, params.splits);
    let depth = select(4u * WINDOW_QUADS, live_positions(), WEIGHT_GRADIENT);
    let share = ((depth + TILE_DEPTH - 1u) / TILE_DEPTH + params.splits - 1u) / params.splits * TILE_DEPTH;
    let start = part.remainder * share;
    let column = group % COLUMN_TILES * TILE_COLUMNS;
    return Tile(part.quotient * TILE_ROWS, column, part.remainder, start, min(start + share, depth));
}

fn lhs_quad(position: u32, window_quad: u32) -> vec4f {
    let tap = window_quad / SOURCE_QUADS;
    let quad = window_quad % SOURCE_QUADS;
    return source_quad(position_at(position), tap / TAPS_ACROSS, tap % TAPS_ACROSS, quad, window_quad < WINDOW_QUADS);
}

// Past the ends of the filter this repeats real weights: they meet zeros on the left, or fall in
// columns that are not stored.
fn rhs_quad(line: u32, quad: u32) -> vec4f {
    if WEIGHT_GRADIENT {
        return small_quad(position_at(line), quad, quad < TARGET_QUADS);
    }
    let term = select(line, 4u * quad, TRANSPOSED);
    let column = min(select(4u * quad, line, TRANSPOSED), 4u * COLUMN_QUADS - 1u);
    let tap = min(term / (4u * SOURCE_QUADS), TAP_COUNT - 1u);
    return filter_for(tap / TAPS_ACROSS, tap % TAPS_ACROSS, term % (4u * SOURCE_QUADS), column);
}

// One invocation's share of both panels. It waits in registers while the workgroup multiplies the
// panels before, which hides the latency of memory.
struct Fetched {
    lhs: array<vec4f, LHS_FETCHES>,
    rhs: array<vec4f, RHS_FETCHES>,
}

// The line and quad of an invocation's nth fetch from a panel that is `quads` wide.
fn panel_place(lane: u32, nth: u32, quads: u32) -> vec2u {
    return vec2u(lane / quads + nth * (GROUP / quads), lane % quads);
}

fn fetch(tile: Tile, depth: u32, lane: u32) -> Fetched {
    let lhs_corner = select(vec2u(tile.row, depth / 4u), vec2u(depth, tile.row / 4u), WEIGHT_GRADIENT);
    let rhs_corner = select(vec2u(depth, tile.column / 4u), vec2u(tile.column, depth / 4u), TRANSPOSED);
    var left: array<vec4f, LHS_FETCHES>;
    var right: array<vec4f, RHS_FETCHES>;
    for (var i = 0u; i < LHS_FETCHES; i++) {
        let place = lhs_corner + panel_place(lane, i, LHS_QUADS);
        left[i] = lhs_quad(place.x, place.y);
    }
    for (var i = 0u; i < RHS_FETCHES; i++) {
        let place = rhs_corner + panel_place(lane, i, RHS_QUADS);
        right[i] = rhs_quad(place.x, place.y);
    }
    return Fetched(left, right);
}

// Hands each quad to the including shader's `stage_lhs` or `stage_rhs`.
fn stage(fetched: ptr<function, Fetched>, lane: u32) {
    for (var i = 0u; i < LHS_FETCHES; i++) {
        let place = panel_place(lane, i, LHS_QUADS);
        if LHS_LINES * LHS_QUADS % GROUP == 0u || place.x < LHS_LINES {
            stage_lhs(place.x, place.y, (*fetched).lhs[i]);
        }
    }
    for (var i = 0u; i < RHS_FETCHES; i++) {
        let place = panel_place(lane, i, RHS_QUADS);
        if RHS_LINES * RHS_QUADS % GROUP == 0u || place.x < RHS_LINES {
            stage_rhs(place.x, place.y, (*fetched).rhs[i]);
        }
    }
}

fn store(tile: Tile, row_in_tile: u32, quad_in_tile: u32, value: vec4f) {
    let row = tile.row + row_in_tile;
    let quad = tile.column / 4u + quad_in_tile;
    if WEIGHT_GRADIENT {
        store_weights(tile.split, row / (4u * SOURCE_QUADS), row % (4u * SOURCE_QUADS), quad, value);
    } else {
        store_pixel(tile.split, position_at(row), quad, value);
    }
}
