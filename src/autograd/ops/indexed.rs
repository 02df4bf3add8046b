//! Operations that integers steer, or that make tensors out of integers.

use crate::autograd::{Indices, Shape, Tensor};
use crate::gpu::Extent;
use crate::kernels::{Kernel, elementwise, gather, pair_mean, source};

/// Says which consecutive rows belong together, such as the objects of one scene. Each row has two
/// indices: its group's first row, and its length.
#[derive(Clone, Copy)]
pub struct Groups<'t>(pub Indices<'t>);

impl<'t> Tensor<'t> {
    /// Checks that there are `count` indices for each row of this tensor.
    pub(super) fn per_row(
        self,
        indices: Indices<'t>,
        count: usize,
        operation: &'static str,
    ) -> Self {
        let found = indices.shape();
        self.require(
            found.rows == self.shape().rows && found.row_pixels() == count,
            operation,
            || format!("{count} indices for each row, not {found}"),
        );
        indices.0
    }

    /// Checks that there is an index for each pixel of this tensor.
    pub(super) fn per_pixel(self, indices: Indices<'t>, operation: &'static str) -> Self {
        self.require(indices.shape() == self.shape().with_channels(1), operation, || {
            format!("an index for each pixel, not {}", indices.shape())
        });
        indices.0
    }

    /// Looks up one of this table's vectors for each index.
    pub fn gather(self, indices: Indices<'t>) -> Self {
        self.require(self.shape().row_pixels() == 1, "gather", || "one vector in each row".into());
        let shape = indices.shape().with_channels(self.shape().channels);
        self.tape.kernel(
            Kernel::Gather(gather::Kernel::Gather { mean: false }),
            &[self, indices.0],
            shape,
        )
    }

    /// For each of `rows`, the mean of the pixels whose index names it, or zero if none does.
    pub fn scatter_mean(self, indices: Indices<'t>, rows: impl Into<Extent>) -> Self {
        let inputs = [self, self.per_pixel(indices, "scatter_mean")];
        let shape = Shape::vectors(rows, self.shape().channels);
        self.tape.kernel(Kernel::Gather(gather::Kernel::Scatter { mean: true }), &inputs, shape)
    }

    /// From each pixel, the channel that its index names.
    pub fn pick(self, indices: Indices<'t>) -> Self {
        let inputs = [self, self.per_pixel(indices, "pick")];
        self.tape.kernel(
            Kernel::Gather(gather::Kernel::Pick),
            &inputs,
            self.shape().with_channels(1),
        )
    }

    /// Passes messages between ordered pairs of rows. With the channels as halves a and b, row k
    /// gets the mean of relu(a_k + b_j) over its pairs (k, j), then that of relu(a_j + b_k) over
    /// its pairs (j, k). A mean over no pairs is zero.
    ///
    /// `partners` has four words for each row: two 64-bit masks, low word first, of the j in those
    /// two sets of pairs, counted from the group's first row. They must describe the same pairs.
    pub fn pair_mean(self, groups: Groups<'t>, partners: Indices<'t>) -> Self {
        let halves = self.shape().channels.is_multiple_of(8);
        self.require(halves, "pair_mean", || "channels in a multiple of 8".into());
        let inputs =
            [self, self.per_row(groups.0, 2, "pair_mean"), self.per_row(partners, 4, "pair_mean")];
        self.tape.kernel(Kernel::PairMean(pair_mean::Kernel::Forward), &inputs, self.shape())
    }
}

impl<'t> Indices<'t> {
    /// Standard normal noise, from two words of key for each row. The same key and `stream` always
    /// give the same noise.
    pub fn noise(self, stream: usize, height: usize, width: usize, channels: usize) -> Tensor<'t> {
        let shape = Shape::new(self.shape().rows, height, width, channels);
        let keys = self.0.per_row(self, 2, "noise");
        self.0.tape.kernel(Kernel::Source(source::Kernel::Noise { stream }), &[keys], shape)
    }

    /// The unpadded 3x3 convolution of the one-hot maps that these tokens stand for, by look-ups.
    /// It has no gradient.
    ///
    /// A token is twice a class, plus one to set the filter's last input channel too. Any token past
    /// the last class lies outside the image: its input is zero, and so is its result.
    pub fn look_up(self, filter: Tensor<'t>, bias: Tensor<'t>) -> Tensor<'t> {
        let (maps, Shape { width: inputs, channels, .. }) = (self.shape(), filter.shape());
        let needed = [Shape::new(3, 3, inputs.max(2), channels), Shape::vectors(1, channels)];
        self.0.require([filter.shape(), bias.shape()] == needed, "look_up", || {
            format!("a filter of {} and a bias of {}", needed[0], needed[1])
        });
        self.0.require(maps.height.min(maps.width) >= 3, "look_up", || "room for 3x3".into());
        let [height, width] = [maps.height, maps.width].map(|side| side.saturating_sub(2));
        let shape = Shape::new(maps.rows, height, width, channels);
        self.0.tape.kernel(Kernel::LookUp, &[self.0, filter, bias], shape)
    }

    /// Reads these words as maps of bytes, four pixels in each. Each row of `selectors` names a map
    /// and a value, and gives a [plane](Tensor::to_planes) that is 1 where the map has that value.
    pub fn masks(self, selectors: Self) -> Tensor<'t> {
        let maps = self.shape();
        let shape =
            Shape::new(selectors.shape().rows, 1, maps.height, maps.width.saturating_mul(4));
        let inputs = [self.0, selectors.0.per_row(selectors, 2, "masks")];
        self.0.tape.kernel(Kernel::Source(source::Kernel::Masks), &inputs, shape)
    }

    /// Reads these words as the bits of `f32` values. Each line of them, which is a multiple of 4
    /// long, becomes a pixel: one line in a row gives a vector, and more give a
    /// [plane](Tensor::to_planes).
    pub fn floats(self) -> Tensor<'t> {
        let Shape { rows, height, width, .. } = self.shape();
        self.0.require(width.is_multiple_of(4), "floats", || "a width in a multiple of 4".into());
        let kernel = Kernel::Elementwise(elementwise::Kernel::Copy);
        self.0.tape.kernel(kernel, &[self.0], Shape::new(rows, 1, height, width))
    }

    /// Reads these words as RGBA bytes, and gives red, green and blue from -1 to 1.
    pub fn colors(self) -> Tensor<'t> {
        self.0.tape.kernel(
            Kernel::Source(source::Kernel::Colors),
            &[self.0],
            self.shape().with_channels(3),
        )
    }
}
