//! Tensors on the host, for references to compute with.

use std::ops::{Index, IndexMut};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// Rows, height, width and channels, with no padding and no dead rows.
#[derive(Clone, Debug)]
pub struct Values {
    pub dimensions: [usize; 4],
    pub data: Vec<f64>,
}

impl Values {
    pub fn from_fn(dimensions: [usize; 4], mut value: impl FnMut([usize; 4]) -> f64) -> Self {
        let [_, h, w, c] = dimensions;
        let places = 0..dimensions.iter().product();
        let data = places.map(|i| value([i / (h * w * c), i / (w * c) % h, i / c % w, i % c]));
        Self { dimensions, data: data.collect() }
    }

    pub fn zeros(dimensions: [usize; 4]) -> Self {
        Self { dimensions, data: vec![0.0; dimensions.iter().product()] }
    }

    pub fn scalar(value: f64) -> Self {
        Self { dimensions: [1; 4], data: vec![value] }
    }

    /// Uniform from -1 to 1, and exact in `f32`.
    pub fn random(dimensions: [usize; 4], seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self::from_fn(dimensions, |_| random.random_range(-1.0f32..1.0).into())
    }

    pub fn map(&self, function: impl Fn(f64) -> f64) -> Self {
        Self { data: self.data.iter().copied().map(function).collect(), ..*self }
    }

    /// The sum, with `addend` repeated along each dimension in which it has one entry.
    pub fn plus(&self, addend: &Self) -> Self {
        Self::from_fn(self.dimensions, |at| self[at] + addend.broadcast(at))
    }

    pub fn broadcast(&self, at: [usize; 4]) -> f64 {
        self[std::array::from_fn(|axis| if self.dimensions[axis] == 1 { 0 } else { at[axis] })]
    }

    pub fn relu(&self) -> Self {
        self.map(|value| value.max(0.0))
    }

    pub fn reshaped(&self, [height, width, channels]: [usize; 3]) -> Self {
        Self { dimensions: [self.rows(), height, width, channels], data: self.data.clone() }
    }

    pub fn rows(&self) -> usize {
        self.dimensions[0]
    }

    pub fn channels(&self) -> usize {
        self.dimensions[3]
    }

    pub fn row(&self, row: usize) -> &[f64] {
        let length: usize = self.dimensions[1..].iter().product();
        &self.data[row * length..][..length]
    }

    pub fn pixels(&self) -> impl Iterator<Item = &[f64]> {
        self.data.chunks(self.channels())
    }

    pub fn to_f32(&self) -> Vec<f32> {
        self.data.iter().map(|&value| value as f32).collect()
    }

    pub fn offset(&self, at: [usize; 4]) -> usize {
        let [_, height, width, channels] = self.dimensions;
        ((at[0] * height + at[1]) * width + at[2]) * channels + at[3]
    }
}

impl Index<[usize; 4]> for Values {
    type Output = f64;

    fn index(&self, at: [usize; 4]) -> &f64 {
        &self.data[self.offset(at)]
    }
}

impl IndexMut<[usize; 4]> for Values {
    fn index_mut(&mut self, at: [usize; 4]) -> &mut f64 {
        let offset = self.offset(at);
        &mut self.data[offset]
    }
}

/// The mean, which is zero for no values, as it is throughout the engine.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(s, n), value| (s + value, n + 1.0));
    sum / f64::max(count, 1.0)
}

/// Indices below `bound`, except for two that are out of range and must be clamped.
pub fn random_indices(count: usize, bound: usize) -> Vec<usize> {
    let mut random = ChaCha8Rng::seed_from_u64(count as u64);
    let mut indices: Vec<usize> = (0..count).map(|_| random.random_range(0..bound)).collect();
    indices[count / 3] = bound;
    indices[count / 2] = u32::MAX as usize;
    indices
}
