//! Pooling and resampling.

use crate::autograd::{Convolution, Indices, Pooling, Shape, Tensor};
use crate::kernels::{Broadcast, Kernel, elementwise, resample};

/// Windows that tile an image.
const fn blocks(side: usize) -> Convolution {
    Convolution { kernel: side, stride: side, padding: 0 }
}

impl<'t> Tensor<'t> {
    /// Enlarges each image by repeating its pixels.
    pub fn upsample_nearest(self, factor: usize) -> Self {
        let kernel = resample::Kernel::Spread { window: blocks(factor), scale: Some(1.0) };
        self.resampled(kernel, |side| side.saturating_mul(factor))
    }

    /// Doubles each side by bilinear interpolation, with pixel centres at halves.
    pub fn upsample_bilinear(self) -> Self {
        self.resampled(resample::Kernel::Bilinear, |side| side.saturating_mul(2))
    }

    /// Bilinear interpolation to any size, with pixel centres at halves and no anti-aliasing. It
    /// has no gradient.
    pub fn resize(self, height: usize, width: usize) -> Self {
        let shape = Shape { height, width, ..self.shape() };
        self.tape.kernel(Kernel::Resample(resample::Kernel::Resize), &[self], shape)
    }

    /// Adds `margin` pixels on every side, which mirror the image about its outermost ones.
    pub fn pad_reflect(self, margin: usize) -> Self {
        let Shape { height, width, .. } = self.shape();
        self.require(margin < height.min(width), "pad_reflect", || {
            format!("sides longer than the margin of {margin}")
        });
        let side = |side: usize| side.saturating_add(margin.saturating_mul(2));
        self.resampled(resample::Kernel::Reflect, side)
    }

    /// One value for each channel of each window. The padding is less than the kernel.
    /// [`Pooling::Max`] has a gradient only where the windows tile the image.
    pub fn pool(self, pooling: Pooling, window: Convolution) -> Self {
        self.require(window.padding < window.kernel, "pool", || {
            "a padding less than the kernel".into()
        });
        let scale = Some((window.kernel as f32).powi(-2));
        let kernel = match pooling {
            Pooling::Max => resample::Kernel::Maximum(window),
            Pooling::Mean => resample::Kernel::Pool { window, scale },
            Pooling::MeanInside => resample::Kernel::Pool { window, scale: None },
        };
        let shape = self.slid(window, "pool", |side| window.small_side(side));
        self.tape.kernel(Kernel::Resample(kernel), &[self], shape)
    }

    /// The mean of each `factor` x `factor` block.
    pub fn average_pool(self, factor: usize) -> Self {
        self.require(self.is_tiled_by(blocks(factor)), "average_pool", || {
            format!("sides that are multiples of {factor}")
        });
        let scale = Some((factor as f32).powi(-2));
        let kernel = resample::Kernel::Pool { window: blocks(factor), scale };
        self.resampled(kernel, |side| side / factor.max(1))
    }

    /// The largest value of each 2x2 block.
    pub fn max_pool(self) -> Self {
        self.require(self.is_tiled_by(blocks(2)), "max_pool", || "even sides".into());
        self.pool(Pooling::Max, blocks(2))
    }

    /// Each image's mean pixel, as a vector.
    pub fn global_average(self) -> Self {
        let images = self.shape();
        let sum = Kernel::Elementwise(elementwise::Kernel::Sum(Broadcast::PerImage));
        let sums = self.tape.kernel(sum, &[self], Shape::vectors(images.rows, images.channels));
        sums * (images.row_pixels() as f32).recip()
    }

    /// For each box, a `side` x `side` picture of what it holds in the image that `image_of_box`
    /// names. A box is a vector x0, y0, x1, y1 in shares of the sides, and gets no gradient.
    ///
    /// Sampling is bilinear, with zeros outside. The outermost pixels lie on the border.
    pub fn crop(self, boxes: Self, image_of_box: Indices<'t>, side: usize) -> Self {
        let image_of_box = boxes.per_row(image_of_box, 1, "crop");
        self.sampled(&[boxes, image_of_box], side, "crop")
    }

    /// Draws each one-channel mask inside its box, on a [plane](Self::to_planes) of `side` x `side`.
    /// Boxes and sampling are as in [`crop`](Self::crop). A box whose ends are swapped mirrors its
    /// mask, and one without area leaves its plane empty.
    pub fn warp(self, boxes: Self, side: usize) -> Self {
        self.require(boxes.shape().rows == self.shape().rows, "warp", || {
            format!("a box for each mask, not {}", boxes.shape())
        });
        self.sampled(&[boxes], side, "warp").to_planes()
    }

    pub(in crate::autograd) fn is_tiled_by(self, window: Convolution) -> bool {
        let Shape { height, width, .. } = self.shape();
        window == blocks(window.kernel)
            && [height, width].iter().all(|side| side.is_multiple_of(window.kernel))
    }

    /// The first of `others` is the boxes.
    fn sampled(self, others: &[Self], side: usize, operation: &'static str) -> Self {
        let boxes = others[0].shape();
        self.require(boxes == Shape::vectors(boxes.rows, 4), operation, || {
            format!("boxes of 4 values, not {boxes}")
        });
        let shape = Shape::new(boxes.rows, side, side, self.shape().channels);
        let kernel = Kernel::Resample(resample::Kernel::Sample);
        self.tape.kernel(kernel, &[&[self], others].concat(), shape)
    }

    fn resampled(self, kernel: resample::Kernel, side: impl Fn(usize) -> usize) -> Self {
        let input = self.shape();
        let shape = Shape { height: side(input.height), width: side(input.width), ..input };
        self.tape.kernel(Kernel::Resample(kernel), &[self], shape)
    }
}
