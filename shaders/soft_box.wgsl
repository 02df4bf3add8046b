// A differentiable summary of where a plane's mass lies, in shares of its sides: the centroid and
// area in one quad, and the empty margins (left, top, right, bottom) in another.
//
// A margin is the mean of one minus the running maximum, from that side, of the columns' or rows'
// peaks. One workgroup takes a plane, and one invocation a column and a row, so sides are at most
// GROUP.

#include epilogue

struct Params {
    planes: u32,
    width: u32,
    height: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(2) var<storage> upstream: array<vec4f>;

// In pixels. It keeps the centroid of an empty plane finite.
const LEAST_MASS = 1e-3;

struct Line {
    mass: f32,
    peak: f32,
    peak_at: u32,
}

// Columns, then rows.
var<workgroup> lines: array<array<Line, GROUP>, 2>;
// For each side, over how many lines each line's peak is the running maximum.
var<workgroup> reigns: array<array<f32, GROUP>, 4>;
var<workgroup> margins: array<f32, 4>;
// For each side, the mass and its moment along the side's axis.
var<workgroup> masses: array<vec2f, 4>;

fn scan(first: u32, step: u32, count: u32) -> Line {
    var line = Line(0.0, x[first], 0u);
    for (var i = 0u; i < count; i++) {
        let value = x[first + i * step];
        line.mass += value;
        line.peak_at = select(line.peak_at, i, value > line.peak);
        line.peak = max(line.peak, value);
    }
    return line;
}

fn sweep(side: u32) {
    let axis = side % 2u;
    let count = select(params.width, params.height, axis == 1u);
    var peak = -3e38;
    var leader = 0u;
    var empty = 0.0;
    var mass = vec2f();
    for (var step = 0u; step < count; step++) {
        let i = select(step, count - 1u - step, side >= 2u);
        let line = lines[axis][i];
        leader = select(leader, i, line.peak > peak);
        peak = max(peak, line.peak);
        empty += 1.0 - peak;
        mass += line.mass * vec2f(1.0, (f32(i) + 0.5) / f32(count));
        reigns[side][i] = 0.0;
        reigns[side][leader] += 1.0;
    }
    margins[side] = empty / f32(count);
    masses[side] = mass;
}

fn measure(plane: u32, lane: u32) {
    let first = min(plane, params.planes - 1u) * params.width * params.height;
    if lane < params.width {
        lines[0][lane] = scan(first + lane, params.width, params.height);
    }
    if lane < params.height {
        lines[1][lane] = scan(first + lane * params.width, 1u, params.width);
    }
    workgroupBarrier();
    if lane < 4u {
        sweep(lane);
    }
    workgroupBarrier();
}

fn centroid() -> vec2f {
    return vec2f(masses[0].y, masses[1].y) / (masses[0].x + LEAST_MASS);
}

@compute @workgroup_size(GROUP)
fn forward(at: Invocation) {
    let plane = group_index(at);
    measure(plane, at.lane);
    if at.lane == 0u && plane < params.planes {
        emit(2u * plane, vec4f(centroid(), masses[0].x / f32(params.width * params.height), 0.0));
        emit(2u * plane + 1u, vec4f(margins[0], margins[1], margins[2], margins[3]));
    }
}

@compute @workgroup_size(GROUP)
fn gradient(at: Invocation) {
    let plane = group_index(at);
    measure(plane, at.lane);
    if plane >= params.planes {
        return;
    }
    let size = vec2f(f32(params.width), f32(params.height));
    let center = centroid();
    let by_centroid = upstream[2u * plane].xy / (masses[0].x + LEAST_MASS);
    let by_area = upstream[2u * plane].z / (size.x * size.y);
    let by_margin = -upstream[2u * plane + 1u] / size.xyxy;

    let quads = params.width * params.height / 4u;
    for (var quad = at.lane; quad < quads; quad += GROUP) {
        let place = divide(4u * quad, params.width);
        let row = place.quotient;
        let row_slope = by_margin.y * reigns[1][row] + by_margin.w * reigns[3][row];
        var slopes: array<f32, 4>;
        for (var i = 0u; i < 4u; i++) {
            let column = place.remainder + i;
            let column_slope = by_margin.x * reigns[0][column] + by_margin.z * reigns[2][column];
            slopes[i] = by_area + dot(by_centroid, (vec2f(f32(column), f32(row)) + 0.5) / size - center)
                + select(0.0, column_slope, lines[0][column].peak_at == row)
                + select(0.0, row_slope, lines[1][row].peak_at == column);
        }
        emit(plane * quads + quad, vec4f(slopes[0], slopes[1], slopes[2], slopes[3]));
    }
}
