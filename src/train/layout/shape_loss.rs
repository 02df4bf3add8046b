//! A distance to the true objects' places and sizes that does not punish variety.
//!
//! An L1 loss is least for a model that always draws the median. Taking off half the distance between
//! two of its draws gives the energy score (Gneiting and Raftery, 2007), which is least when each
//! value has the distribution that it has in real layouts of that graph. On pixels it would be no
//! use, since camouflage has the right distribution at every pixel.

use crate::autograd::{Convolution, Indices, Shape, Tensor};

/// Sums of a soft box's centroid, area, zero and four margins, scaled to vary about equally.
#[rustfmt::skip]
const MEASURES: [[f32; 8]; 8] = [
    [1.5, 0.0, 0.0, 0.0,  0.0,  0.0, 0.0, 0.0], // x
    [0.0, 1.0, 0.0, 0.0,  0.0,  0.0, 0.0, 0.0], // y
    [0.0, 0.0, 1.5, 0.0,  0.0,  0.0, 0.0, 0.0], // area
    [0.0, 0.0, 0.0, 0.0,  1.0,  0.0, 1.0, 0.0], // 1 - width
    [0.0, 0.0, 0.0, 0.0,  0.0,  1.0, 0.0, 1.0], // 1 - height
    [0.0, 0.0, 1.5, 0.0,  0.3,  1.0, 0.3, 1.0], // how well it fills a wide box
    [0.0, 0.0, 0.0, 0.0, -0.4,  0.0, 0.4, 0.0], // the box's x
    [0.0, 0.0, 0.0, 0.0,  0.0, -0.4, 0.0, 0.4], // the box's y
];

/// The mean over objects, from real and generated soft boxes. `twins` has the row of each object's
/// other draw.
pub(super) fn shape_loss<'t>(boxes: [Tensor<'t>; 2], twins: Indices<'t>) -> Tensor<'t> {
    let filter: Vec<f32> = (0..8).flat_map(|input| MEASURES.map(|sum| sum[input])).collect();
    let filter = boxes[0].tape().constant(Shape::new(1, 1, 8, 8), &filter);
    let [real, fake] = boxes.map(|boxes| boxes.conv(filter, Convolution::POINTWISE));
    let distance = |other| fake.l1_loss_per(other, fake.shape().rows);
    distance(real) + distance(fake.gather(twins)) * -0.5
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Precision, Tape};
    use crate::gpu::Gpu;

    #[test]
    fn draws_that_vary_as_the_truth_does_beat_the_median() {
        let tape = Tape::new();
        let boxes = [(); 2].map(|()| tape.input(Shape::vectors(8, 8)));
        let twins = tape.indices(8, 1, 1);
        let (ports, loss) = (boxes.map(Tensor::port), shape_loss(boxes, twins).port());
        let twins = twins.port();
        let mut program = tape.compile(&Gpu::new().unwrap(), Precision::Full).unwrap();
        program.write_indices(twins, &[1, 0, 3, 2, 5, 4, 7, 6]).unwrap();

        // The true y is 0 or 1. The varied draws are every pair of those.
        let at = |ys: [f32; 8]| ys.map(|y| [0.0, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]).concat();
        program.write(ports[0], &at([0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0])).unwrap();
        let mut loss_of = |ys| {
            program.write(ports[1], &at(ys)).unwrap();
            program.run().unwrap();
            program.read(loss).unwrap()[0]
        };
        assert_eq!(loss_of([0.5; 8]), 0.5);
        assert_eq!(loss_of([0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0]), 0.25);
    }
}
