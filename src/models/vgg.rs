//! The first layers of VGG-16 (Simonyan and Zisserman, 2015), whose maps stand in for an eye.

use std::collections::BTreeMap;
use std::path::Path;

use crate::autograd::{Convolution, Shape, Tensor};
use crate::error::{Error, Result};
use crate::nn::{Array, Scope, WeightFile};

/// Each stage's width, and the numbers that torchvision gives its convolutions.
const STAGES: [(usize, &[usize]); 4] =
    [(64, &[0, 2]), (128, &[5, 7]), (256, &[10, 12, 14]), (512, &[17])];

const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const IMAGENET_DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// The maps relu2_2, relu3_3 and relu4_1 of pictures from -1 to 1.
pub(crate) fn features<'t>(net: &Scope<'t>, pictures: Tensor<'t>) -> Vec<Tensor<'t>> {
    let centering =
        net.tape().constant(Shape::vectors(1, 3), &IMAGENET_MEAN.map(|mean| 1.0 - 2.0 * mean));
    let mut maps: Vec<Tensor> = Vec::new();
    for (width, layers) in STAGES {
        let input = maps.last().map_or_else(|| pictures + centering, |map| map.max_pool());
        let layer =
            |x, number| net.at("features").at(number).conv(x, width, Convolution::same(3)).relu();
        maps.push(layers.iter().fold(input, layer));
    }
    maps.split_off(1)
}

/// Reads the weights that [`features`] needs from a safetensors file with torchvision's names.
pub(crate) fn load(path: &Path) -> Result<BTreeMap<String, Array>> {
    let bytes = std::fs::read(path).map_err(|error| {
        format!("{error}; the recipe needs VGG-16, which is `model.safetensors` of `timm/vgg16.tv_in1k` on huggingface.co")
    });
    let file = WeightFile::from_bytes(&bytes.map_err(Error::in_file(path))?);
    let mut found = file.map_err(Error::in_file(path))?.arrays;

    let (mut arrays, mut inputs) = (BTreeMap::new(), 3);
    for (outputs, layers) in STAGES {
        for &layer in layers {
            let mut take = |part: &str, dimensions: &[usize]| {
                let name = format!("features.{layer}.{part}");
                let array = found.remove(&name).filter(|array| array.dimensions == dimensions);
                let array = array
                    .ok_or(format!("it has no `{name}` of {dimensions:?}, so it is not VGG-16"));
                array.map(|array| (name, array.values)).map_err(Error::in_file(path))
            };
            let (name, values) = take("bias", &[outputs])?;
            arrays.insert(name, Array { dimensions: vec![1, 1, 1, outputs], values });

            let (name, weights) = take("weight", &[outputs, inputs, 3, 3])?;
            let values = (0..weights.len()).map(|index| {
                let (tap, input, output) =
                    (index / (inputs * outputs), index / outputs % inputs, index % outputs);
                // The first layer takes over the scaling of its input.
                let scale = if layer == 0 { 0.5 / IMAGENET_DEVIATION[input] } else { 1.0 };
                scale * weights[(output * inputs + input) * 9 + tap]
            });
            arrays.insert(
                name,
                Array { dimensions: vec![3, 3, inputs, outputs], values: values.collect() },
            );
            inputs = outputs;
        }
    }
    Ok(arrays)
}
