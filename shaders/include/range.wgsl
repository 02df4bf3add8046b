// Noticing values that are out of range.
//
// WGSL lets a compiler assume that no arithmetic takes or gives an infinity or a NaN, and Metal's
// does. So these test the bits of a value as it was loaded, and what has overflowed is finite.

// Stands for a result that overflowed. It is far too large for the optimiser and far from
// infinity, so it is both after the layers that lie between.
const OVERFLOW = 0x1p96f;

// As bits, which are in the order of the magnitudes. Infinity and NaN come last.
fn largest_magnitude(value: vec4f) -> u32 {
    let bits = bitcast<vec4u>(value) & vec4u(0x7fffffffu);
    return max(max(bits.x, bits.y), max(bits.z, bits.w));
}

fn is_below(value: vec4f, limit: f32) -> bool {
    return largest_magnitude(value) < bitcast<u32>(limit);
}
