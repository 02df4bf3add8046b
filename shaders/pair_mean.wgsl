// The part of a graph convolution over images that grows with the number of pairs.
//
// A row's channels are two halves, a and b. The result's halves are, for row k,
//
//   the mean of relu(a_k + b_j) over the pairs (k, j), and
//   the mean of relu(a_j + b_k) over the pairs (j, k).
//
// For each half, `partners` holds a 64-bit mask of the j, counted from the group's first row.

#include epilogue
#include groups

struct Params {
    items: u32,
    rows: u32,
    row_quads: u32,
    half_quads: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> partners: array<vec2u>;
@group(0) @binding(3) var<storage> upstream: array<vec4f>;

fn weight(mask: vec2u) -> f32 {
    return 1.0 / f32(max(countOneBits(mask.x) + countOneBits(mask.y), 1u));
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index >= params.items {
        return;
    }
    let place = divide(index, params.row_quads);
    let half = divide(place.remainder, params.half_quads).quotient % 2u;
    let opposite = select(place.remainder + params.half_quads, place.remainder - params.half_quads, half == 1u);
    let group = group_of(place.quotient, params.rows);
    let mask = partners[2u * place.quotient + half];
    let own = x[index];
#if GRADIENT
    let own_slope = upstream[index] * weight(mask);
#end

    var sum = vec4f();
    var left = mask;
    while (left.x | left.y) != 0u {
        let member = select(firstTrailingBit(left.x), 32u + firstTrailingBit(left.y), left.x == 0u);
        left &= left - vec2u(1u, u32(left.x == 0u));
        let partner = min(group.first + member, group.end - 1u);
        let theirs = partner * params.row_quads + opposite;
#if GRADIENT
        // A pair's activation went to both of its rows.
        let slope = own_slope + upstream[theirs] * weight(partners[2u * partner + 1u - half]);
        sum += select(vec4f(), slope, own + x[theirs] > vec4f());
#else
        sum += max(own + x[theirs], vec4f());
#end
    }
    emit(index, sum * select(weight(mask), 1.0, GRADIENT));
}
