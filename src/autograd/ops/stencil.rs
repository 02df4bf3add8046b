//! Drawing coarse masks inside their boxes.

use crate::autograd::{Shape, Tensor};
use crate::kernels::{Kernel, stencil};

impl Tensor<'_> {
    /// For each vector, a `side` x `side` image that tells a network where a shape lies. It has no
    /// gradient.
    ///
    /// A vector is a box's left, top, right and bottom margins, as shares of the image, and then a
    /// square mask of even side, from 0 to 1, that fills the box. A margin of 0 or less has no edge.
    /// The eight channels run from -1 to 1: the mask, the box, x and y within the box, and the depth
    /// inside each edge, over three pixels.
    pub fn stencil_guides(self, side: usize) -> Self {
        self.stenciled(stencil::Kernel::Guides, side, 8)
    }

    /// From the vectors of [`stencil_guides`](Self::stencil_guides), one channel of logits: twice
    /// the mask, less one for each hundredth of the side that a pixel lies outside the box.
    pub fn stencil_logits(self, side: usize) -> Self {
        self.stenciled(stencil::Kernel::Logits, side, 1)
    }

    fn stenciled(self, kernel: stencil::Kernel, side: usize, channels: usize) -> Self {
        let vectors = self.shape();
        let cells = (vectors.channels.saturating_sub(4) / 4).isqrt().max(1) * 2;
        let fits = vectors == Shape::vectors(vectors.rows, 4 + cells * cells);
        self.require(fits, "stencil", || "vectors of 4 margins and an even square".into());
        let shape = Shape::new(vectors.rows, side, side, channels);
        self.tape.kernel(Kernel::Stencil(kernel), &[self], shape)
    }
}
