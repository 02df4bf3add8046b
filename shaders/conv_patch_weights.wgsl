// The weight gradient on cooperative matrices, from patches.
//
// A workgroup owns every tap of one chunk for TILE_COLUMNS columns, and sums them over every
// `splits`th patch. A team owns ROWS of the chunk's matrices in one column of matrices. Where the
// filter is too small to occupy all teams that way, SHIFTS sets of them take turns at the cells.

#include conv_patches

const RHS_QUADS = TILE_COLUMNS / 4u;
const RHS_PITCH = TILE_COLUMNS | 8u;
const RHS_VALUES = TILE_CELLS * RHS_PITCH;
const SHIFT_TEAMS = TEAMS / SHIFTS;

fn stage_upstream(first_cell: u32, first_column: u32, lane: u32) {
    // Columns past the last are left as they are, since their sums are never stored.
    const QUADS = min(RHS_QUADS, TARGET_QUADS);
    for (var i = 0u; i < (TILE_CELLS * QUADS + GROUP - 1u) / GROUP; i++) {
        let slot = min(lane + i * GROUP, TILE_CELLS * QUADS - 1u);
        let cell = first_cell + slot / QUADS;
        let quad = first_column / 4u + slot % QUADS;
        let value = small_quad(cell_at(cell), quad, starts_window(cell) & (quad < TARGET_QUADS));
        put_rhs(slot / QUADS * RHS_PITCH + 4u * (slot % QUADS), value);
    }
}

struct Share {
    split: u32,
    chunk: u32,
    column: u32,
}

fn store_results(share: Share, r: u32, lane: u32) {
    workgroupBarrier();
    for (var nth = lane; nth < SHIFT_TEAMS * MATRIX_QUADS; nth += GROUP) {
        var found = result(nth);
        for (var shift = 1u; shift < SHIFTS; shift++) {
            found.value += result(nth + shift * SHIFT_TEAMS * MATRIX_QUADS).value;
        }
        let first = corner(found.team, r, 0u);
        let term = term_at(share.chunk, first.x + found.row);
        if term.exists & (share.split < params.splits) {
            let quad = (share.column + first.y) / 4u + found.quad;
            store_weights(share.split, term.dy * TAPS_ACROSS + term.dx, term.channel, quad, found.value);
        }
    }
    workgroupBarrier();
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32, @builtin(subgroup_id) subgroup: u32) {
    let group = conv_group(id);
    let share = Share(group / (COLUMN_TILES * CHUNKS), group / COLUMN_TILES % CHUNKS, group % COLUMN_TILES * TILE_COLUMNS);
    let team = subgroup % TEAMS;
    start_watching(lane);
    let own = corner(team % SHIFT_TEAMS, 0u, 0u);
    var sums: array<Sum, ROWS>;
    var left: Lhs;

    let cells = live_positions() / (GRID_HEIGHT * GRID_WIDTH) * (STRIPS * STRIP_LINES * LINE);
    for (var first = share.split * TILE_CELLS; first < cells; first += params.splits * TILE_CELLS) {
        stage_patch(first, share.chunk, lane);
        stage_upstream(first, share.column, lane);
        workgroupBarrier();
        if is_team(subgroup) {
            for (var turn = 0u; turn < TILE_CELLS / (SHIFTS * SIDE); turn++) {
                let cell = (turn * SHIFTS + team / SHIFT_TEAMS) * SIDE;
                let right = coopLoadT<Rhs>(&rhs[cell * RHS_PITCH + own.y], RHS_PITCH);
#for $r in ROWS
                left = coopLoad<Lhs>(&lhs[cell * CELL_PITCH + matrix_offset(own.x / SIDE + $r)], CELL_PITCH);
                sums[$r] = coopMultiplyAdd(left, right, sums[$r]);
#end
            }
        }
        workgroupBarrier();
    }

    report_overflow();
#for $r in ROWS
    if is_team(subgroup) {
        coopStoreT(sums[$r], &results[team * SIDE * SIDE], SIDE);
    }
    store_results(share, $r, lane);
#end
}
