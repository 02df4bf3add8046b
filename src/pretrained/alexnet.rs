//! The convolutions of AlexNet (Krizhevsky, 2014), under torchvision's names.

use crate::autograd::{Convolution, Pooling, Shape, Tensor};
use crate::nn::Scope;
use crate::weights::{Arrays, conv_layer, take};

/// Each layer's number, width and window, and whether its input is pooled.
const LAYERS: [(usize, usize, Convolution, bool); 5] = [
    (0, 64, Convolution { kernel: 11, stride: 4, padding: 2 }, false),
    (3, 192, Convolution::same(5), true),
    (6, 384, Convolution::same(3), true),
    (8, 256, Convolution::same(3), false),
    (10, 256, Convolution::same(3), false),
];
const POOLING: Convolution = Convolution { kernel: 3, stride: 2, padding: 0 };

/// ImageNet's moments, for pictures from -1 to 1.
const MEAN: [f32; 3] = [-0.030, -0.088, -0.188];
const DEVIATION: [f32; 3] = [0.458, 0.448, 0.450];

/// Whether these are the tensors of AlexNet, as far as its first filter tells.
pub(super) fn is_in(found: &Arrays) -> bool {
    found.get("features.0.weight").is_some_and(|filter| filter.dimensions.ends_with(&[11, 11]))
}

/// Every layer's map, for pictures from -1 to 1.
pub(super) fn features<'t>(net: &Scope<'t>, pictures: Tensor<'t>) -> Vec<Tensor<'t>> {
    let mut x = pictures + net.tape().constant(Shape::vectors(1, 3), &MEAN.map(|mean| -mean));
    let layer = |(number, width, window, pools)| {
        let input = if pools { x.pool(Pooling::Max, POOLING) } else { x };
        x = net.at("features").at(number).conv(input, width, window).relu();
        x
    };
    LAYERS.map(layer).into()
}

/// The weights that [`features`] needs. The first layer takes over the scaling of its input.
pub(super) fn convert(mut found: Arrays) -> Result<Arrays, String> {
    let (mut arrays, mut inputs) = (Arrays::new(), 3);
    for (number, outputs, Convolution { kernel, .. }, _) in LAYERS {
        let (name, dimensions) = (format!("features.{number}"), [outputs, inputs, kernel, kernel]);
        let filter = take(&mut found, &format!("{name}.weight"), &dimensions)?;
        let bias = take(&mut found, &format!("{name}.bias"), &[outputs])?;
        let scale = |input: usize, _| if number == 0 { DEVIATION[input].recip() } else { 1.0 };
        arrays.extend(conv_layer(&name, &filter, dimensions, scale, bias));
        inputs = outputs;
    }
    Ok(arrays)
}
