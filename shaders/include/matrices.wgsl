// What the cooperative-matrix kernels share. They multiply f16 operands into f32 sums; tensors
// stay f32 in memory, and narrow on their way into workgroup memory.
//
// A team is the subgroup that owns some SIDE x SIDE matrices. A workgroup is sized for TEAMS of
// the largest subgroup that the device may choose. If it chooses smaller ones, there are SPARES,
// which only help to stage.

enable f16;
enable wgpu_cooperative_matrix;
// Matrices need only a whole subgroup to agree on a branch, which naga cannot tell.
diagnostic(off, derivative_uniformity);

#include range

#if SIDE_IS_16
alias Lhs = coop_mat16x16<f16, A>;
alias Rhs = coop_mat16x16<f16, B>;
alias Sum = coop_mat16x16<f32, C>;
#else
alias Lhs = coop_mat8x8<f16, A>;
alias Rhs = coop_mat8x8<f16, B>;
alias Sum = coop_mat8x8<f32, C>;
#end

// The shader sizes these, and pads their lines to an odd number of 16 bytes, which spreads a
// matrix over all the banks.
var<workgroup> lhs: array<f16, LHS_VALUES>;
var<workgroup> rhs: array<f16, RHS_VALUES>;

fn is_team(subgroup: u32) -> bool {
    return select(0u, subgroup, SPARES) < TEAMS;
}

// A device may narrow too large a value to the largest f16, and not to infinity. So the values are
// watched as they are staged, and a workgroup that meets one replaces all its results.
const LARGEST_F16 = 65504.0;
var<private> largest_staged: u32;
var<workgroup> overflowed: atomic<u32>;

fn start_watching(lane: u32) {
    if lane == 0u {
        atomicStore(&overflowed, 0u);
    }
}

fn report_overflow() {
    if largest_staged > bitcast<u32>(f32(LARGEST_F16)) {
        atomicStore(&overflowed, 1u);
    }
}

fn put_lhs(at: u32, value: vec4f) {
    largest_staged = max(largest_staged, largest_magnitude(value));
    for (var i = 0u; i < 4u; i++) {
        lhs[at + i] = f16(value[i]);
    }
}

fn put_rhs(at: u32, value: vec4f) {
    largest_staged = max(largest_staged, largest_magnitude(value));
    for (var i = 0u; i < 4u; i++) {
        rhs[at + i] = f16(value[i]);
    }
}

// A matrix's elements cannot be read, so each team's sums leave through here, one at a time.
var<workgroup> results: array<f32, TEAMS * SIDE * SIDE>;
const MATRIX_QUADS = SIDE * SIDE / 4u;

// The nth quad of the results, and where it lies.
struct Result {
    team: u32,
    row: u32,
    quad: u32,
    value: vec4f,
}

fn result(nth: u32) -> Result {
    let sums = vec4f(results[4u * nth], results[4u * nth + 1u], results[4u * nth + 2u], results[4u * nth + 3u]);
    // The marks differ, or a norm's gradient would cancel them with their mean.
    let marks = OVERFLOW * (1.0 + vec4f(quad_channels(nth)) / f32(TEAMS * SIDE * SIDE));
    let value = select(sums, marks, atomicLoad(&overflowed) != 0u);
    return Result(nth / MATRIX_QUADS, nth % MATRIX_QUADS / (SIDE / 4u), nth % (SIDE / 4u), value);
}

// The first row and column of a team's matrix (r, c). Teams stand TEAMS_ACROSS wide, and each
// owns ROWS x COLUMNS matrices.
fn corner(team: u32, r: u32, c: u32) -> vec2u {
    return SIDE * vec2u(team / TEAMS_ACROSS * ROWS + r, team % TEAMS_ACROSS * COLUMNS + c);
}
