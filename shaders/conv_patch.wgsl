// Forward and transposed convolution on cooperative matrices, from patches. A workgroup makes
// TILE_COLUMNS columns for the windows at TILE_CELLS cells.

#include conv_patches

// The weights of a chunk, with lines and quads as they lie in memory.
const DEPTH = MATRICES * SIDE;
const RHS_LINES = select(DEPTH, TILE_COLUMNS, TRANSPOSED);
const RHS_QUADS = select(TILE_COLUMNS, DEPTH, TRANSPOSED) / 4u;
const RHS_PITCH = (4u * RHS_QUADS) | 8u;
const RHS_VALUES = RHS_LINES * RHS_PITCH;

fn stage_weights(first_column: u32, chunk: u32, lane: u32) {
    for (var i = 0u; i < (RHS_LINES * RHS_QUADS + GROUP - 1u) / GROUP; i++) {
        let slot = min(lane + i * GROUP, RHS_LINES * RHS_QUADS - 1u);
        let line = slot / RHS_QUADS;
        let quad = slot % RHS_QUADS;
        let term = term_at(chunk, select(line, 4u * quad, TRANSPOSED));
        let column = min(first_column + select(4u * quad, line, TRANSPOSED), 4u * COLUMN_QUADS - 1u);
        let weights = filter_for(term.dy, term.dx, term.channel, column);
        put_rhs(line * RHS_PITCH + 4u * quad, select(vec4f(), weights, term.exists));
    }
}

fn store_results(origin: vec2u, r: u32, c: u32, lane: u32) {
    workgroupBarrier();
    for (var nth = lane; nth < TEAMS * MATRIX_QUADS; nth += GROUP) {
        let found = result(nth);
        let first = origin + corner(found.team, r, c);
        if starts_window(first.x + found.row) {
            store_pixel(0u, cell_at(first.x + found.row), first.y / 4u + found.quad, found.value);
        }
    }
    workgroupBarrier();
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32, @builtin(subgroup_id) subgroup: u32) {
    let group = conv_group(id);
    let origin = vec2u(group / COLUMN_TILES * TILE_CELLS, group % COLUMN_TILES * TILE_COLUMNS);
    let team = subgroup % TEAMS;
    start_watching(lane);
    var sums: array<array<Sum, COLUMNS>, ROWS>;
    var left: Lhs;
    var right: array<Rhs, COLUMNS>;

    for (var chunk = 0u; chunk < CHUNKS; chunk++) {
        stage_patch(origin.x, chunk, lane);
        stage_weights(origin.y, chunk, lane);
        workgroupBarrier();
        if is_team(subgroup) {
            for (var nth = 0u; nth < MATRICES; nth++) {
#for $c in COLUMNS
  #if TRANSPOSED
                right[$c] = coopLoad<Rhs>(&rhs[corner(team, 0, $c).y * RHS_PITCH + nth * SIDE], RHS_PITCH);
  #else
                right[$c] = coopLoadT<Rhs>(&rhs[nth * SIDE * RHS_PITCH + corner(team, 0, $c).y], RHS_PITCH);
  #end
#end
#for $r in ROWS
                left = coopLoadT<Lhs>(&lhs[corner(team, $r, 0).x * CELL_PITCH + matrix_offset(nth)], CELL_PITCH);
  #for $c in COLUMNS
                sums[$r][$c] = coopMultiplyAdd(left, right[$c], sums[$r][$c]);
  #end
#end
            }
        }
        workgroupBarrier();
    }

    report_overflow();
#for $r in ROWS
  #for $c in COLUMNS
    if is_team(subgroup) {
        coopStoreT(sums[$r][$c], &results[team * SIDE * SIDE], SIDE);
    }
    store_results(origin, $r, $c, lane);
  #end
#end
}
