//! Normal noise: sceneloom's for comparing results, and Burn's own for timing.

use std::f64::consts::TAU;

use burn::tensor::{Device, Distribution, Tensor};

use crate::fixture::Array;

#[derive(Clone, Copy)]
pub enum Noise {
    Keyed,
    Fresh,
}

impl Noise {
    /// An image for each pair of words in `keys`.
    pub fn draw(
        self,
        keys: &[i32],
        stream: u32,
        side: usize,
        channels: usize,
        device: &Device,
    ) -> Tensor<4> {
        let shape = [keys.len() / 2, side, side, channels];
        if let Self::Fresh = self {
            return Tensor::random(shape, Distribution::Normal(0.0, 1.0), device);
        }
        let quads = (side * side * channels / 4) as u32;
        let values = keys.chunks(2).flat_map(|key| {
            (0..quads).flat_map(move |quad| normals([key[0] as u32, key[1] as u32, stream, quad]))
        });
        Array { shape, values: values.collect() }.upload(device)
    }
}

fn stir(mut words: [u32; 4]) -> [u32; 4] {
    for (target, a, b) in [(0, 1, 3), (1, 2, 0), (2, 0, 1), (3, 1, 2)] {
        words[target] = words[target].wrapping_add(words[a].wrapping_mul(words[b]));
    }
    words
}

/// What `shaders/noise.wgsl` gives for a counter.
fn normals(counter: [u32; 4]) -> [f32; 4] {
    let mixed = stir(counter.map(|word| word.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
    let bits = stir(mixed.map(|word| word ^ (word >> 16)));
    let unit = bits.map(|word| (f64::from(word >> 9) + 0.5) / f64::from(1 << 23));
    std::array::from_fn(|lane| {
        let (sine, cosine) = (TAU * (unit[2 + lane % 2] - 0.5)).sin_cos();
        ((-2.0 * unit[lane % 2].ln()).sqrt() * if lane < 2 { cosine } else { sine }) as f32
    })
}
