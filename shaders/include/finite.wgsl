// WGSL lets a compiler assume that no value is NaN or infinite, so only the bits can tell.
fn is_finite(value: vec4f) -> bool {
    return all((bitcast<vec4u>(value) & vec4u(0x7f800000u)) != vec4u(0x7f800000u));
}
