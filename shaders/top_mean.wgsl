// The mean of the `count` largest values of each row. One workgroup takes a row and finds the
// smallest of them bit by bit, which needs no sort. Values that tie with it share their place.

#include epilogue

struct Params {
    rows: u32,
    row_quads: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> upstream: array<vec4f>;

// One counter for each question, so that none is reset between barriers.
var<workgroup> counters: array<atomic<u32>, 34>;
var<workgroup> shares: array<f32, GROUP>;

// Integers in the same order as the values.
fn ranks(values: vec4f) -> vec4u {
    let bits = bitcast<vec4u>(values);
    return bits ^ select(vec4u(0x80000000u), vec4u(0xffffffffu), bits >= vec4u(0x80000000u));
}

fn count_from(rank: u32, first: u32, lane: u32, question: u32) -> u32 {
    var found = vec4u();
    for (var quad = lane; quad < params.row_quads; quad += GROUP) {
        found += vec4u(ranks(x[first + quad]) >= vec4u(rank));
    }
    atomicAdd(&counters[question], found.x + found.y + found.z + found.w);
    workgroupBarrier();
    return atomicLoad(&counters[question]);
}

struct Cut {
    rank: u32,
    tie_weight: f32,
}

fn find_cut(first: u32, lane: u32) -> Cut {
    if lane < 34u {
        atomicStore(&counters[lane], 0u);
    }
    workgroupBarrier();
    var rank = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        let higher = rank | (0x80000000u >> bit);
        rank = select(rank, higher, count_from(higher, first, lane, bit) >= params.count);
    }
    let above = count_from(rank + 1u, first, lane, 32u);
    let ties = count_from(rank, first, lane, 33u) - above;
    return Cut(rank, f32(params.count - above) / f32(ties));
}

fn weights(values: vec4f, cut: Cut) -> vec4f {
    let tied = select(vec4f(), vec4f(cut.tie_weight), ranks(values) == vec4u(cut.rank));
    return select(tied, vec4f(1.0), ranks(values) > vec4u(cut.rank)) / f32(params.count);
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let row = group_index(at);
    let first = min(row, params.rows - 1u) * params.row_quads;
    let cut = find_cut(first, at.lane);
    var sum = 0.0;
    for (var quad = at.lane; quad < params.row_quads; quad += GROUP) {
        sum += dot(x[first + quad], weights(x[first + quad], cut));
    }
    shares[at.lane] = sum;
    workgroupBarrier();
    if at.lane == 0u && row < params.rows {
        for (var lane = 1u; lane < GROUP; lane++) {
            sum += shares[lane];
        }
        emit(row, vec4f(sum));
    }
}

@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    let row = group_index(at);
    let first = min(row, params.rows - 1u) * params.row_quads;
    let cut = find_cut(first, at.lane);
    for (var quad = at.lane; quad < params.row_quads && row < params.rows; quad += GROUP) {
        emit(first + quad, upstream[row].x * weights(x[first + quad], cut));
    }
}
