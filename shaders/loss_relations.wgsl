// How far each pair of soft boxes is from standing in its relation, with `margin` to spare. A pair
// is four quads: the subject's centroid and margins, then the object's.
//
// Relations: 0 left of, 1 right of, 2 above, 3 below, 4 inside, 5 surrounding.

#include loss

struct Params {
    margin: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> relations: array<u32>;

// A cost, and its derivatives by the subject's centroid and margins.
struct Violation {
    cost: f32,
    by_centroid: vec2f,
    by_margins: vec4f,
}

fn smallest(v: vec4f) -> f32 {
    return min(min(v.x, v.y), min(v.z, v.w));
}

fn violation(pair: u32) -> Violation {
    let relation = min(relations[pair], 5u);
    let offset = x[4u * pair].xy - x[4u * pair + 2u].xy;
    // Positive on the sides where the subject lies within the object.
    let inset = x[4u * pair + 1u] - x[4u * pair + 3u];

    if relation >= 4u {
        let inward = select(1.0, -1.0, relation == 5u);
        let shortfall = max(params.margin - inward * inset, vec4f());
        return Violation(lane_sum(shortfall), vec2f(), -inward * sign(shortfall));
    }

    let axis = select(vec2f(1.0, 0.0), vec2f(0.0, 1.0), relation >= 2u);
    let along = select(-axis, axis, relation % 2u == 1u);
    let across = dot(offset, axis.yx);
    let shortfall = max(params.margin - dot(offset, along) + abs(across), 0.0);
    // Containment outranks direction in the relation rule, so it is charged by its weakest side.
    let outward = select(1.0, -1.0, smallest(-inset) > 0.0);
    let contained = max(smallest(outward * inset), 0.0);
    return Violation(
        shortfall + contained,
        sign(shortfall) * (sign(across) * axis.yx - along),
        sign(contained) * outward * vec4f(outward * inset == vec4f(contained)),
    );
}

fn cost(pair: u32) -> f32 {
    return violation(pair).cost;
}

fn slope(index: u32) -> vec4f {
    let found = violation(index / 4u);
    let by_subject = select(vec4f(found.by_centroid, 0.0, 0.0), found.by_margins, index % 2u == 1u);
    return select(by_subject, -by_subject, index % 4u >= 2u);
}
