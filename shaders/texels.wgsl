// Images as RGBA bytes, in lines of `pitch` texels as a copy to a texture wants them. They also
// cross the bus at a quarter of their size.

#include grid

struct Params {
    items: u32,
    width: u32,
    pitch: u32,
    channels: u32,
    scale: f32,
    offset: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let pixel = item_index(at);
    if pixel < params.items {
        let bytes = vec4u(clamp(floor(params.scale * x[pixel] + params.offset), vec4f(), vec4f(255.0)));
        let color = select(bytes.rgb, bytes.rrr, params.channels == 1u);
        let alpha = select(255u, bytes.a, params.channels == 4u);
        let line = divide(pixel, params.width);
        output[line.quotient * params.pitch + line.remainder] = color.r | (color.g << 8u) | (color.b << 16u) | (alpha << 24u);
    }
}
