//! Convolutions.

use crate::autograd::{Convolution, Shape, Tensor};
use crate::kernels::Kernel;
use crate::kernels::conv::{Pass, Window};

/// The largest stride or padding. Kernels multiply them in 32 bits.
const LARGEST_STEP: usize = 256;

impl Tensor<'_> {
    /// Cross-correlates with a filter of shape [kernel, kernel, input channels, output channels].
    pub fn conv(self, filter: Self, convolution: Convolution) -> Self {
        let output = self.slid(convolution, "conv", |side| convolution.small_side(side));
        self.convolve(filter, convolution.into(), Pass::Forward, output)
    }

    /// Cross-correlates with a filter of shape [height, width, input channels, output channels],
    /// whose sides are odd and may differ. Zero padding keeps the image's size.
    pub fn conv_same(self, filter: Self) -> Self {
        let [height, width, ..] = filter.shape().dimensions();
        let odd = [height, width].iter().all(|side| side % 2 == 1 && side / 2 <= LARGEST_STEP);
        self.require(odd, "conv_same", || {
            format!("a filter with odd sides of at most {}", 2 * LARGEST_STEP + 1)
        });
        let window =
            Window { kernel: [height, width], stride: 1, padding: [height / 2, width / 2] };
        self.convolve(filter, window, Pass::Forward, self.shape())
    }

    /// The transpose of [`conv`](Self::conv), with the same filter: its shape is
    /// [kernel, kernel, output channels, input channels].
    pub fn conv_transposed(self, filter: Self, convolution: Convolution) -> Self {
        self.conv_transposed_padded(filter, convolution, 0)
    }

    /// As [`conv_transposed`](Self::conv_transposed), with `output_padding` more rows and columns
    /// at the ends. It is less than the stride, so that `conv` would give this tensor's size again.
    pub fn conv_transposed_padded(
        self,
        filter: Self,
        convolution: Convolution,
        output_padding: usize,
    ) -> Self {
        self.require(output_padding < convolution.stride.max(1), "conv", || {
            "an output padding less than the stride".into()
        });
        let side = |side| convolution.large_side(side)?.checked_add(output_padding);
        let output = self.slid(convolution, "conv", side);
        self.convolve(filter, convolution.into(), Pass::Transposed, output)
    }

    /// This tensor's shape, with the sides that a sliding `window` leaves it.
    pub(super) fn slid(
        self,
        window: Convolution,
        operation: &'static str,
        side: impl Fn(usize) -> Option<usize>,
    ) -> Shape {
        self.require(window.stride.max(window.padding) <= LARGEST_STEP, operation, || {
            format!("a stride and padding of at most {LARGEST_STEP}")
        });
        let sides = [self.shape().height, self.shape().width].map(side);
        self.require(!sides.contains(&None), operation, || format!("room for {window:?}"));
        let [height, width] = sides.map(|side| side.unwrap_or(1));
        Shape { height, width, ..self.shape() }
    }

    /// The result has the sides of `images`, and the channels that the filter gives it.
    fn convolve(self, filter: Self, window: Window, pass: Pass, images: Shape) -> Self {
        let (found, inputs, [height, width]) = (filter.shape(), images.channels, window.kernel);
        let (needed, outputs) = match pass {
            Pass::Forward => (Shape::new(height, width, inputs, found.channels), found.channels),
            _ => (Shape::new(height, width, found.width, inputs), found.width),
        };
        self.require(found == needed, "conv", || format!("a filter of {needed}, not {found}"));
        self.tape.kernel(Kernel::Conv(window, pass), &[self, filter], images.with_channels(outputs))
    }
}
