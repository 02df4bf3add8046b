// Draws coarse masks inside their boxes. A row of `x` is a quad of margins (left, top, right, bottom)
// in shares of the sides, then CELLS x CELLS values from 0 to 1. A margin of 0 or less is open: the
// mask ends at the image's border, but no edge is drawn there.

#include epilogue

struct Params {
    items: u32,
    side: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;

const ROW = 4u + CELLS * CELLS;
const LEAST_SIDE = 0.03;
// Where the edge of an open margin lies.
const BEYOND = -0.2;
// In pixels: how far from an edge its distance can be told.
const REACH = 3.0;

struct Spot {
    // The mask, from -1 to 1, and -1 outside the box.
    mask: f32,
    // The share of the pixel that lies in the box.
    inside: f32,
    // From 0 to 1 across the box.
    place: vec2f,
    // How far inside each edge it is.
    depths: vec4f,
    depth: f32,
}

fn cell(first: u32, at: vec2f) -> f32 {
    // Clamping the float would not do: a NaN may pass, and become any integer.
    let clamped = vec2u(clamp(vec2i(at), vec2i(), vec2i(i32(CELLS) - 1)));
    return x[first + 4u + clamped.y * CELLS + clamped.x];
}

fn spot(pixel: u32) -> Spot {
    let column = divide(pixel, params.side);
    let line = divide(column.quotient, params.side);
    let point = (vec2f(vec2u(column.remainder, line.remainder)) + 0.5) / f32(params.side);
    let first = line.quotient * ROW;
    let margins = max(vec4f(x[first], x[first + 1u], x[first + 2u], x[first + 3u]), vec4f());

    let place = (point - margins.xy) / max(1.0 - margins.xy - margins.zw, vec2f(LEAST_SIDE));
    let among_cells = place * f32(CELLS) - 0.5;
    let corner = floor(among_cells);
    let past = among_cells - corner;
    let upper = mix(cell(first, corner), cell(first, corner + vec2f(1.0, 0.0)), past.x);
    let lower = mix(cell(first, corner + vec2f(0.0, 1.0)), cell(first, corner + 1.0), past.x);

    let depths = vec4f(point, 1.0 - point) - select(vec4f(BEYOND), margins, margins > vec4f());
    let depth = min(min(depths.x, depths.y), min(depths.z, depths.w));
    let inside = saturate(depth * f32(params.side) + 0.5);
    return Spot(2.0 * inside * mix(upper, lower, past.y) - 1.0, inside, place, depths, depth);
}

@compute @workgroup_size(GROUP)
fn guides(at: Invocation) {
    let pixel = item_index(at);
    if pixel >= params.items {
        return;
    }
    let here = spot(pixel);
    let place = here.inside * (2.0 * saturate(here.place) - 1.0);
    emit(2u * pixel, vec4f(here.mask, 2.0 * here.inside - 1.0, place));
    emit(2u * pixel + 1u, clamp(here.depths * f32(params.side) / REACH, vec4f(-1.0), vec4f(1.0)));
}

@compute @workgroup_size(GROUP)
fn logits(at: Invocation) {
    let pixel = item_index(at);
    if pixel < params.items {
        let here = spot(pixel);
        emit(pixel, vec4f(2.0 * here.mask + 100.0 * min(here.depth, 0.0)));
    }
}
