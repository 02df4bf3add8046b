use std::fmt;

use crate::gpu::Extent;

/// A tensor's dimensions, in the order that memory has them: a list of images with their channels
/// last. In memory the channels are padded with zeros to whole quads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of images or vectors, which alone may change between runs.
    pub rows: Extent,
    /// An image's height.
    pub height: usize,
    /// An image's width.
    pub width: usize,
    /// The values in a pixel.
    pub channels: usize,
}

impl Shape {
    /// A list of images.
    pub fn new(rows: impl Into<Extent>, height: usize, width: usize, channels: usize) -> Self {
        Self { rows: rows.into(), height, width, channels }
    }

    /// A list of vectors.
    pub fn vectors(rows: impl Into<Extent>, channels: usize) -> Self {
        Self::new(rows, 1, 1, channels)
    }

    /// One number.
    pub fn scalar() -> Self {
        Self::vectors(1, 1)
    }

    /// This shape with another number of channels.
    pub fn with_channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }

    /// The pixels of all rows.
    pub fn pixels(self) -> Extent {
        self.rows * self.row_pixels()
    }

    /// The values of all rows, without padding.
    pub fn values(self) -> Extent {
        self.pixels() * self.channels
    }

    /// The dimensions at full capacity.
    pub fn dimensions(self) -> [usize; 4] {
        [self.rows.capacity(), self.height, self.width, self.channels]
    }

    pub(crate) fn row_pixels(self) -> usize {
        self.height.saturating_mul(self.width)
    }

    pub(crate) fn pixel_quads(self) -> usize {
        self.channels.div_ceil(4)
    }

    pub(crate) fn row_quads(self) -> usize {
        self.row_pixels().saturating_mul(self.pixel_quads())
    }

    pub(crate) fn quads(self) -> Extent {
        self.rows * self.row_quads()
    }

    /// The words of memory that the tensor takes.
    pub(crate) fn words(self) -> usize {
        self.quads().capacity().saturating_mul(4)
    }

    /// Whole pixels' values, as memory holds them.
    pub(crate) fn pad(self, values: &[f32]) -> Vec<f32> {
        let mut padded = vec![0.0; values.len() / self.channels * 4 * self.pixel_quads()];
        for (room, pixel) in
            padded.chunks_mut(4 * self.pixel_quads()).zip(values.chunks(self.channels))
        {
            room[..self.channels].copy_from_slice(pixel);
        }
        padded
    }

    /// The reverse of [`pad`](Self::pad).
    pub(crate) fn unpad(self, padded: &[f32]) -> Vec<f32> {
        let pixels = padded.chunks(4 * self.pixel_quads());
        pixels.flat_map(|pixel| &pixel[..self.channels]).copied().collect()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.dimensions())
    }
}
