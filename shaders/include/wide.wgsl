// A quad's bits as two 64-bit words, and back. No shader names these: `src/gpu/wide.rs` adds them.

fn to_words(quad: vec4f) -> vec2<u64> {
    let bits = bitcast<vec4u>(quad);
    return vec2<u64>(bits.xz) | (vec2<u64>(bits.yw) << vec2u(32u));
}

fn from_words(words: vec2<u64>) -> vec4f {
    let low = vec2u(words);
    let high = vec2u(words >> vec2u(32u));
    return bitcast<vec4f>(vec4u(low.x, high.x, low.y, high.y));
}
