//! From tensors as they are trained or published to those that our layers run with.

#![cfg_attr(not(feature = "train"), expect(dead_code, reason = "only imports transpose"))]

use super::Arrays;
use crate::nn::Array;

/// Removes the tensor `name`, which must have the dimensions `wanted`.
pub(crate) fn take(found: &mut Arrays, name: &str, wanted: &[usize]) -> Result<Vec<f32>, String> {
    let array = found.remove(name).filter(|array| array.dimensions == wanted);
    array.map(|array| array.values).ok_or_else(|| format!("it has no `{name}` of {wanted:?}"))
}

/// Where PyTorch keeps each value of a map, in our order, which has the channels last.
pub(crate) fn channels_last([pixels, channels]: [usize; 2]) -> impl Iterator<Item = usize> {
    (0..pixels).flat_map(move |pixel| (0..channels).map(move |channel| channel * pixels + pixel))
}

/// Our filter from one of PyTorch's dimensions. `weight` is given an output, and a place in that
/// output's row of PyTorch's filter.
pub(crate) fn filter(
    [outputs, inputs, height, width]: [usize; 4],
    weight: impl Fn(usize, usize) -> f32,
) -> Array {
    let (columns, weight) = (channels_last([height * width, inputs]), &weight);
    let values = columns.flat_map(|column| (0..outputs).map(move |output| weight(output, column)));
    Array { dimensions: vec![height, width, inputs, outputs], values: values.collect() }
}

/// A convolution's weights as our layer `name` asks for them. `weights` have PyTorch's `dimensions`,
/// and `scale` gives a factor for each input and output channel.
pub(crate) fn conv_layer(
    name: &str,
    weights: &[f32],
    dimensions @ [_, inputs, height, width]: [usize; 4],
    scale: impl Fn(usize, usize) -> f32,
    bias: Vec<f32>,
) -> [(String, Array); 2] {
    let taps = height * width;
    let filter = filter(dimensions, |output, column| {
        scale(column / taps, output) * weights[output * inputs * taps + column]
    });
    [(format!("{name}.weight"), filter), (format!("{name}.bias"), Array::vector(bias))]
}

/// At inference a batch norm is a scale and a shift for each channel, which this gives.
pub(crate) fn fold_norm([gain, bias, mean, variance]: [&[f32]; 4], epsilon: f32) -> [Vec<f32>; 2] {
    let scales: Vec<_> = gain.iter().zip(variance).map(|(g, v)| g / (v + epsilon).sqrt()).collect();
    let shifts = bias.iter().zip(mean).zip(&scales).map(|((b, mean), s)| b - mean * s).collect();
    [scales, shifts]
}
