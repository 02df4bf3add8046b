use crate::autograd::{Shape, Tensor};

/// One image of `like`'s size whose two channels are x and y, from -1 to 1.
///
/// A convolution of features joined with coordinates is the sum of a convolution of each. The
/// second is the same for every row, so the networks compute it once and add it.
pub(super) fn coordinates(like: Tensor<'_>) -> Tensor<'_> {
    let Shape { height, width, .. } = like.shape();
    let along = |index: usize, side: usize| (2 * index + 1) as f32 / side as f32 - 1.0;
    let pixels =
        (0..height * width).flat_map(|i| [along(i % width, width), along(i / width, height)]);
    like.tape().constant(Shape::new(1, height, width, 2), &pixels.collect::<Vec<_>>())
}
