//! Convolutions and resampling.

use crate::autograd::{Convolution, Shape, Tensor};
use crate::kernels::conv::Pass;
use crate::kernels::{Kernel, elementwise, resample};

/// The largest stride or padding. Kernels multiply them in 32 bits.
const LARGEST_STEP: usize = 256;

impl Tensor<'_> {
    /// Cross-correlates with a filter of shape [kernel, kernel, input channels, output channels].
    pub fn conv(self, filter: Self, convolution: Convolution) -> Self {
        let (kernel, channels) = (convolution.kernel, filter.shape().channels);
        let needed = Shape::new(kernel, kernel, self.shape().channels, channels);
        self.slide(filter, needed, convolution, Pass::Forward)
    }

    /// The transpose of [`conv`](Self::conv), with the same filter: its shape is
    /// [kernel, kernel, output channels, input channels].
    pub fn conv_transposed(self, filter: Self, convolution: Convolution) -> Self {
        let (kernel, channels) = (convolution.kernel, filter.shape().width);
        let needed = Shape::new(kernel, kernel, channels, self.shape().channels);
        self.slide(filter, needed, convolution, Pass::Transposed)
    }

    fn slide(self, filter: Self, needed: Shape, convolution: Convolution, pass: Pass) -> Self {
        let input = self.shape();
        let (sides, channels) = match pass {
            Pass::Forward => {
                ([input.height, input.width].map(|s| convolution.small_side(s)), needed.channels)
            }
            _ => ([input.height, input.width].map(|s| convolution.large_side(s)), needed.width),
        };
        self.require(filter.shape() == needed, "conv", || {
            format!("a filter of {needed}, not {}", filter.shape())
        });
        self.require(convolution.stride.max(convolution.padding) <= LARGEST_STEP, "conv", || {
            format!("a stride and padding of at most {LARGEST_STEP}")
        });
        self.require(!sides.contains(&None), "conv", || format!("room for {convolution:?}"));
        let [height, width] = sides.map(|side| side.unwrap_or(1));
        let shape = Shape::new(input.rows, height, width, channels);
        self.tape.kernel(Kernel::Conv(convolution, pass), &[self, filter], shape)
    }

    /// Enlarges each image by repeating its pixels.
    pub fn upsample_nearest(self, factor: usize) -> Self {
        self.resampled(resample::Kernel::Repeat { scale: 1.0 }, |side| side.saturating_mul(factor))
    }

    /// Doubles each side by bilinear interpolation, with pixel centres at halves.
    pub fn upsample_bilinear(self) -> Self {
        self.resampled(resample::Kernel::Bilinear, |side| side.saturating_mul(2))
    }

    /// The mean of each `factor` x `factor` block.
    pub fn average_pool(self, factor: usize) -> Self {
        let Shape { height, width, .. } = self.shape();
        let divides = height.is_multiple_of(factor) && width.is_multiple_of(factor);
        self.require(divides, "average_pool", || format!("sides that are multiples of {factor}"));
        let scale = (factor as f32).powi(-2);
        self.resampled(resample::Kernel::Pool { scale }, |side| side / factor.max(1))
    }

    /// The largest value of each 2x2 block.
    pub fn max_pool(self) -> Self {
        let Shape { height, width, .. } = self.shape();
        self.require(height.is_multiple_of(2) && width.is_multiple_of(2), "max_pool", || {
            "even sides".into()
        });
        self.resampled(resample::Kernel::Maximum, |side| side / 2)
    }

    /// Rounds red, green and blue, from -1 to 1, to bytes. Each pixel becomes the one value
    /// r + 256 g + 65536 b, and four that are side by side share a quad. It has no gradient.
    pub fn pack_colors(self) -> Self {
        let input = self.shape();
        self.require(input.channels == 3 && input.width.is_multiple_of(4), "pack_colors", || {
            "3 channels, and a width in a multiple of 4".into()
        });
        let shape = Shape { width: input.width / 4, channels: 4, ..input };
        self.tape.kernel(Kernel::Elementwise(elementwise::Kernel::PackColors), &[self], shape)
    }

    fn resampled(self, kernel: resample::Kernel, side: impl Fn(usize) -> usize) -> Self {
        let input = self.shape();
        let shape = Shape { height: side(input.height), width: side(input.width), ..input };
        self.tape.kernel(Kernel::Resample(kernel), &[self], shape)
    }
}
