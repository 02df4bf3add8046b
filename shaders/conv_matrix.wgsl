// Any pass of any convolution on cooperative matrices, as a plain matrix product.

#include matrices
#include conv_tiles

const LHS_PITCH = 4u * LHS_QUADS + 8u;
const RHS_PITCH = 4u * RHS_QUADS + 8u;
const LHS_VALUES = LHS_LINES * LHS_PITCH;
const RHS_VALUES = RHS_LINES * RHS_PITCH;

fn stage_lhs(line: u32, quad: u32, value: vec4f) {
    put_lhs(line * LHS_PITCH + 4u * quad, value);
}

fn stage_rhs(line: u32, quad: u32, value: vec4f) {
    put_rhs(line * RHS_PITCH + 4u * quad, value);
}

fn store_results(tile: Tile, r: u32, c: u32, lane: u32) {
    workgroupBarrier();
    for (var nth = lane; nth < TEAMS * MATRIX_QUADS; nth += GROUP) {
        let found = result(nth);
        let first = corner(found.team, r, c);
        store(tile, first.x + found.row, first.y / 4u + found.quad, found.value);
    }
    workgroupBarrier();
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32, @builtin(subgroup_id) subgroup: u32) {
    let tile = tile_at(id);
    let team = subgroup % TEAMS;
    start_watching(lane);
    var sums: array<array<Sum, COLUMNS>, ROWS>;
    var left: Lhs;
    var right: array<Rhs, COLUMNS>;

    var fetched = fetch(tile, tile.start, lane);
    for (var depth = tile.start; depth < tile.end; depth += TILE_DEPTH) {
        stage(&fetched, lane);
        workgroupBarrier();
        fetched = fetch(tile, depth + TILE_DEPTH, lane);
        if is_team(subgroup) {
#for $k in STEPS
  #for $c in COLUMNS
    #if TRANSPOSED
            right[$c] = coopLoad<Rhs>(&rhs[corner(team, 0, $c).y * RHS_PITCH + $k * SIDE], RHS_PITCH);
    #else
            right[$c] = coopLoadT<Rhs>(&rhs[$k * SIDE * RHS_PITCH + corner(team, 0, $c).y], RHS_PITCH);
    #end
  #end
  #for $r in ROWS
    #if WEIGHT_GRADIENT
            left = coopLoad<Lhs>(&lhs[$k * SIDE * LHS_PITCH + corner(team, $r, 0).x], LHS_PITCH);
    #else
            left = coopLoadT<Lhs>(&lhs[corner(team, $r, 0).x * LHS_PITCH + $k * SIDE], LHS_PITCH);
    #end
    #for $c in COLUMNS
            sums[$r][$c] = coopMultiplyAdd(left, right[$c], sums[$r][$c]);
    #end
  #end
#end
        }
        workgroupBarrier();
    }

    report_overflow();
#for $r in ROWS
  #for $c in COLUMNS
    if is_team(subgroup) {
        coopStoreT(sums[$r][$c], &results[team * SIDE * SIDE], SIDE);
    }
    store_results(tile, $r, $c, lane);
  #end
#end
}
