// The addressing that all convolution kernels share.
//
// A convolution relates a large image to a small one through a filter stored as
// [KERNEL_HEIGHT, KERNEL_WIDTH, large channels, small channels]. Each of its three passes slides a
// window of TAPS_DOWN x TAPS_ACROSS pixels over `source`, to GRID_HEIGHT x GRID_WIDTH positions:
//
//   forward           small = windows(large) * filter
//   TRANSPOSED        large = windows(small) * filter
//   WEIGHT_GRADIENT   filter = transpose(windows(large)) * small
//
// `factor` is the right-hand side, and the target is the image that is not the source.
//
// In the transposed pass, a STRIDE x STRIDE block of large pixels depends on one window of the
// small image, each through its own subset of the filter. These phases are treated as more output
// columns, so the window is read once and no inserted zero is ever multiplied.

#include epilogue

struct Params {
    source_pixels: u32,
    target_pixels: u32,
    // SOURCE_QUADS, where a compiler should not know it.
    source_quads: u32,
    // Splits of the sum each write their own copy of the output, this many quads apart.
    splits: u32,
    output_quads: u32,
    // A long launch is cut into several dispatches. This one starts here.
    first_group: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> source: array<vec4f>;
@group(0) @binding(2) var<storage> factor: array<vec4f>;

const SOURCE_QUADS = (SOURCE_CHANNELS + 3u) / 4u;
const TARGET_QUADS = (TARGET_CHANNELS + 3u) / 4u;
const LARGE_CHANNELS = select(SOURCE_CHANNELS, TARGET_CHANNELS, TRANSPOSED);
const SMALL_QUADS = select(TARGET_QUADS, SOURCE_QUADS, TRANSPOSED);

const PHASES = select(1u, STRIDE, TRANSPOSED);
const STEP = select(STRIDE, 1u, TRANSPOSED);
const KERNEL = vec2u(KERNEL_WIDTH, KERNEL_HEIGHT);
const PADDING = vec2u(PADDING_ACROSS, PADDING_DOWN);
const TAPS = vec2u(TAPS_ACROSS, TAPS_DOWN);
const TAP_COUNT = TAPS_DOWN * TAPS_ACROSS;
const WINDOW_QUADS = TAP_COUNT * SOURCE_QUADS;
const COLUMN_QUADS = PHASES * PHASES * TARGET_QUADS;
const ORIGIN = select(-vec2i(PADDING), vec2i(PADDING / STRIDE) + 1 - vec2i(TAPS), TRANSPOSED);

fn conv_group(id: vec3u) -> u32 {
    return params.first_group + unfolded(id);
}

struct Position {
    image: u32,
    y: u32,
    x: u32,
}

fn position_at(index: u32) -> Position {
    let line = index / GRID_WIDTH;
    return Position(line / GRID_HEIGHT, line % GRID_HEIGHT, index % GRID_WIDTH);
}

// How many window positions the live images have.
fn live_positions() -> u32 {
    const TARGET_PIXELS = TARGET_HEIGHT * TARGET_WIDTH;
    return (params.target_pixels + TARGET_PIXELS - 1u) / TARGET_PIXELS * GRID_HEIGHT * GRID_WIDTH;
}

// A quad of the pixel (dy, dx) from the corner of a window, or zero outside the live images.
// Coordinates left of or above an image wrap around, so one comparison covers both ends.
fn source_quad(window: Position, dy: u32, dx: u32, quad: u32, wanted: bool) -> vec4f {
    let y = window.y * STEP + dy + bitcast<u32>(ORIGIN.y);
    let x = window.x * STEP + dx + bitcast<u32>(ORIGIN.x);
    let pixel = (window.image * SOURCE_HEIGHT + y) * SOURCE_WIDTH + x;
    let inside = wanted & (y < SOURCE_HEIGHT) & (x < SOURCE_WIDTH) & (pixel < params.source_pixels);
    return select(vec4f(), source[select(0u, pixel * SOURCE_QUADS + quad, inside)], inside);
}

// Four small channels of the filter, as tap (dy, dx) of the window meets them in `phase`.
fn filter_quad(dy: u32, dx: u32, phase: u32, large_channel: u32, small_quad: u32) -> vec4f {
    var tap = vec2u(dx, dy);
    if TRANSPOSED {
        tap = vec2u(phase % PHASES, phase / PHASES) + STRIDE * (TAPS - 1u - tap);
    }
    let index = ((tap.y * KERNEL_WIDTH + tap.x) * LARGE_CHANNELS + large_channel) * SMALL_QUADS + small_quad;
    if LARGE_CHANNELS % 4u == 0u && all(TAPS * PHASES == KERNEL) {
        return factor[index];
    }
    let exists = (large_channel < LARGE_CHANNELS) & all(tap < KERNEL);
    return select(vec4f(), factor[select(0u, index, exists)], exists);
}

// The weights from a source channel to an output column, and the three that follow them in memory:
// those of the next columns, or in the transposed pass of the next channels.
fn filter_for(dy: u32, dx: u32, channel: u32, column: u32) -> vec4f {
    if TRANSPOSED {
        return filter_quad(dy, dx, column / (4u * TARGET_QUADS), column % (4u * TARGET_QUADS), channel / 4u);
    }
    return filter_quad(dy, dx, 0u, channel, column / 4u);
}

// A quad of the small image in the weight gradient, or zero outside the live images.
fn small_quad(at: Position, quad: u32, wanted: bool) -> vec4f {
    let pixel = (at.image * TARGET_HEIGHT + at.y) * TARGET_WIDTH + at.x;
    let inside = wanted & (at.y < TARGET_HEIGHT) & (pixel < params.target_pixels);
    return select(vec4f(), factor[select(0u, pixel * TARGET_QUADS + quad, inside)], inside);
}

fn store_pixel(split: u32, window: Position, column: u32, value: vec4f) {
    const CROP = PADDING % PHASES;
    let phase = column / TARGET_QUADS;
    let quad = column % TARGET_QUADS;
    let y = window.y * PHASES + phase / PHASES - CROP.y;
    let x = window.x * PHASES + phase % PHASES - CROP.x;
    let pixel = (window.image * TARGET_HEIGHT + y) * TARGET_WIDTH + x;
    if (column < COLUMN_QUADS) & (y < TARGET_HEIGHT) & (x < TARGET_WIDTH) & (pixel < params.target_pixels) {
        emit_quad(split * params.output_quads + pixel * TARGET_QUADS + quad, quad, value);
    }
}

fn store_weights(split: u32, tap: u32, channel: u32, quad: u32, value: vec4f) {
    if (tap < TAP_COUNT) & (channel < SOURCE_CHANNELS) & (quad < TARGET_QUADS) {
        let row = tap * SOURCE_CHANNELS + channel;
        emit_quad(split * params.output_quads + row * TARGET_QUADS + quad, quad, value);
    }
}
