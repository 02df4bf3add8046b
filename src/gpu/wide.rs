//! Quads as pairs of 64-bit words, for software drivers.
//!
//! Such a driver moves each component of each lane by itself, at a cost that hardly depends on its
//! width. So a quad crosses in half the time as two words, with the same bits. Shaders are written
//! with `vec4f`, and rewritten here. They may read, assign or add to whole elements of a storage
//! array of quads; any other use fails to compile.

const QUADS: &str = ": array<vec4f>;";
const WORDS: &str = ": array<vec2<u64>>;";
const CONVERSIONS: &str = include_str!("../../shaders/include/wide.wgsl");

/// Whether a device with this description gains by [`widened`] shaders.
pub(super) fn suits(info: &wgpu::AdapterInfo, features: wgpu::Features) -> bool {
    (info.device_type, info.backend) == (wgpu::DeviceType::Cpu, wgpu::Backend::Vulkan)
        && features.contains(wgpu::Features::SHADER_INT64)
}

/// `source`, with every storage array of quads declared and accessed as words.
pub(super) fn widened(source: &str) -> String {
    let (mut arrays, mut code) = (Vec::new(), String::new());
    for line in source.lines().filter_map(|line| line.split("//").next()) {
        match line.strip_suffix(QUADS).filter(|start| start.contains("var<storage")) {
            Some(start) => {
                arrays.push(last_name(start));
                code.extend([start, WORDS, "\n"]);
            }
            None => code.extend([line, "\n"]),
        }
    }
    with_conversions(&code, &arrays) + CONVERSIONS
}

fn with_conversions(mut code: &str, arrays: &[&str]) -> String {
    let mut result = String::new();
    while let Some((before, after)) = code.split_once('[') {
        let array = last_name(before);
        let Some((index, rest)) = bracketed(after).filter(|_| arrays.contains(&array)) else {
            result.extend([before, "["]);
            code = after;
            continue;
        };
        result += &before[..before.len() - array.len()];
        let element = format!("{array}[{}]", with_conversions(index, arrays));
        let read = format!("from_words({element})");
        let value_after = |operator| rest.strip_prefix(operator)?.split_once(';');
        let stored = |value| format!("{element} = to_words({value});");
        let (access, next) = if let Some((value, next)) = value_after(" = ") {
            (stored(with_conversions(value, arrays)), next)
        } else if let Some((value, next)) = value_after(" += ") {
            (stored(format!("{read} + ({})", with_conversions(value, arrays))), next)
        } else {
            (read, rest)
        };
        result += &access;
        code = next;
    }
    result + code
}

/// The name that `code` ends with. A member's name includes what it belongs to.
fn last_name(code: &str) -> &str {
    code.rsplit(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).next().unwrap_or(code)
}

/// Splits what follows an opening bracket at its closing one.
fn bracketed(code: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    code.split_once(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_storage_quads_are_converted() {
        let source = "var<storage> x: array<vec4f>;\nvar<storage> at: array<u32>;\n\
                      x[at[i]] += max(x[i][0], own.x[1]) * xx[2]; // x[0]\nx[u32(x[0].y)] = x[1];";
        let expected = "var<storage> x: array<vec2<u64>>;\nvar<storage> at: array<u32>;\n\
            x[at[i]] = to_words(from_words(x[at[i]]) + (max(from_words(x[i])[0], own.x[1]) * xx[2])); \n\
            x[u32(from_words(x[0]).y)] = to_words(from_words(x[1]));\n";
        assert_eq!(widened(source), expected.to_owned() + CONVERSIONS);
    }
}
