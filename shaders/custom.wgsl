// The frame around a user's operation. Its text comes first, and then:
//
//   fn NAME(at: At) -> f32, fn NAME_shape() -> At    for each tensor, by way of those below
//   fn sceneloom_value(at: At) -> f32                the user's function that this pipeline runs
//
// The user's text may not hold our prefix, so it reaches memory through this file alone.

struct At {
    row: i32,
    y: i32,
    x: i32,
    channel: i32,
}

struct sceneloom_Params {
    items: u32,
#for $i in TENSORS
    rows_$i: i32,
    height_$i: i32,
    width_$i: i32,
    channels_$i: i32,
#end
}

@group(0) @binding(30) var<uniform> sceneloom_params: sceneloom_Params;
@group(0) @binding(31) var<storage, read_write> sceneloom_result: array<vec4f>;

#for $i in TENSORS
@group(0) @binding($i) var<storage> sceneloom_tensor_$i: array<f32>;

fn sceneloom_shape_$i() -> At {
    return At(sceneloom_params.rows_$i, sceneloom_params.height_$i, sceneloom_params.width_$i, sceneloom_params.channels_$i);
}

fn sceneloom_read_$i(at: At) -> f32 {
    let size = sceneloom_axes(sceneloom_shape_$i());
    let place = sceneloom_axes(at);
    // A negative coordinate has wrapped to a large one.
    if any(place >= size) {
        return 0.0;
    }
    let pixel = (place[0] * size[1] + place[1]) * size[2] + place[2];
    return sceneloom_tensor_$i[pixel * ((size[3] + 3u) & ~3u) + place[3]];
}
#end

fn sceneloom_axes(at: At) -> vec4u {
    return vec4u(vec4i(at.row, at.y, at.x, at.channel));
}

// An invocation makes one quad of a tensor with the shape `sceneloom_result_shape()`.
@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * GRID_ROW * GROUP + id.x;
    if index >= sceneloom_params.items {
        return;
    }
    let size = sceneloom_result_shape();
    let quads = (size.channel + 3) / 4;
    let pixel = i32(index) / quads;
    var at = At(pixel / size.x / size.y, pixel / size.x % size.y, pixel % size.x, i32(index) % quads * 4);
    var quad: array<f32, 4>;
    for (var lane = 0; lane < 4 && at.channel < size.channel; lane++) {
        quad[lane] = sceneloom_value(at);
        at.channel++;
    }
    sceneloom_result[index] = vec4f(quad[0], quad[1], quad[2], quad[3]);
}
