// Sums over the rows of a [sets, rows, columns] array, in a fixed order. The including shader
// defines:
//
//   alias Total                                 a scalar, vector or matrix
//   fn term(set_index, row, column) -> Total
//   fn finish(set_index, column, Total)
//
// A team of invocations shares each sum through workgroup memory. When that leaves the device
// idle, one dispatch (WRITES_PARTIALS) splits the rows further and a second (READS_PARTIALS) adds
// up the splits.

#include grid

struct Reduction {
    sets: u32,
    rows: u32,
    columns: u32,
    splits: u32,
    team: u32,
}

@group(0) @binding(20) var<uniform> reduction: Reduction;
#if READS_PARTIALS
@group(0) @binding(21) var<storage> partials: array<Total>;
#end
#if WRITES_PARTIALS
@group(0) @binding(21) var<storage, read_write> partials: array<Total>;
#end

#if TEAMS
var<workgroup> shares: array<Total, GROUP>;
#end

@compute @workgroup_size(GROUP)
fn reduce(at: Invocation) {
    let cells_per_group = GROUP / reduction.team;
    let seat = divide(at.lane, cells_per_group);
    let cell = group_index(at) * cells_per_group + seat.remainder;
    let line = divide(cell, reduction.columns);
    let split = divide(line.quotient, reduction.splits);
    let column = line.remainder;
    let set_index = split.quotient;

    // Not `Total()`: for an alias of a vector, naga then defines one HLSL helper twice.
    var total: Total;
    let rows = select(0u, reduction.rows, set_index < reduction.sets);
#if TEAMS
    let first = seat.quotient * reduction.splits + split.remainder;
    let end = rows;
    let step = reduction.team * reduction.splits;
#else
    // Only a software driver splits rows without teams, and a CPU wants them consecutive.
    let share = (reduction.rows + reduction.splits - 1u) / reduction.splits;
    let first = split.remainder * share;
    let end = min(first + share, rows);
    const step = 1u;
#end
    for (var row = first; row < end; row += step) {
#if READS_PARTIALS
        total += partials[(set_index * rows + row) * reduction.columns + column];
#else
        total += term(set_index, row, column);
#end
    }

#if TEAMS
    for (var half = GROUP / 2u; half >= cells_per_group; half /= 2u) {
        if at.lane >= half && at.lane < 2u * half {
            shares[at.lane] = total;
        }
        workgroupBarrier();
        if at.lane < half {
            total += shares[at.lane + half];
        }
    }
#end

    if seat.quotient == 0u && set_index < reduction.sets {
#if WRITES_PARTIALS
        partials[cell] = total;
#else
        finish(set_index, column, total);
#end
    }
}
