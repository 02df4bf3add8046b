//! The losses that look at where a layout's mass lies.

use burn::tensor::activation::relu;
use burn::tensor::{Int, Tensor};

use crate::layers::centres;

const LEAST_MASS: f64 = 1e-3;

/// Each plane's centroid, then its empty margins: left, top, right and bottom.
pub fn soft_boxes(planes: Tensor<4>) -> Tensor<2> {
    let [count, side, ..] = planes.dims();
    let planes = planes.reshape([count, side, side]);
    let lines = |reduce: fn(Tensor<3>, usize) -> Tensor<3>| {
        Tensor::cat(
            [1, 2].map(|axis| reduce(planes.clone(), axis).reshape([count, 1, side])).into(),
            1,
        )
    };
    let (masses, peaks) = (lines(Tensor::sum_dim), lines(Tensor::max_dim));
    let places = centres(side, &planes.device()).reshape([1, 1, side]);
    let centroids = (masses.clone() * places).sum_dim(2) / (masses.sum_dim(2) + LEAST_MASS);
    let covered = Tensor::cat(vec![peaks.clone(), peaks.flip([2])], 1).cummax(2).mean_dim(2);
    Tensor::cat(vec![centroids, covered.neg() + 1.0], 1).reshape([count, 6])
}

/// The relation rule as a loss, for each edge's two boxes. The relations are left of, right of,
/// above, below, inside and surrounding.
pub fn relation_loss(boxes: Tensor<2>, relations: Tensor<1, Int>, margin: f64) -> Tensor<1> {
    let edges = relations.dims()[0];
    let (pairs, relations) = (boxes.reshape([edges, 12]), relations.reshape([edges, 1]));
    let gaps = pairs.clone().narrow(1, 0, 6) - pairs.narrow(1, 6, 6);
    let [x, y, inset] =
        [(0, 1), (1, 1), (2, 4)].map(|(start, length)| gaps.clone().narrow(1, start, length));
    let sign = (relations.clone() % 2).float() * 2.0 - 1.0;
    let vertical = relations.clone().greater_equal_elem(2);

    let nesting = relu(inset.clone() * sign.clone() + margin).sum_dim(1);
    let along = x.clone().mask_where(vertical.clone(), y.clone());
    let direction = relu(y.mask_where(vertical, x).abs() - sign * along + margin);
    let contained = relu(inset.clone().min_dim(1)) + relu(inset.max_dim(1).neg());
    (direction + contained).mask_where(relations.greater_equal_elem(4), nesting).mean()
}

/// How far each plane's strongest `share` of pixels is from one.
pub fn invisibility(planes: Tensor<4>, share: f32) -> Tensor<1> {
    let pixels: Tensor<2> = planes.flatten(1, 3);
    let count = ((share * pixels.dims()[1] as f32) as usize).max(1);
    relu(pixels.topk(count, 1).mean_dim(1).neg() + 1.0).mean()
}
