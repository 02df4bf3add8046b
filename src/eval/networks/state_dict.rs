//! From PyTorch's tensors to those of our layers.

use std::collections::BTreeMap;

use crate::nn::Array;

pub(super) type Arrays = BTreeMap<String, Array>;

/// Removes the tensor `name`, which must have the dimensions `wanted`.
pub(super) fn take(found: &mut Arrays, name: &str, wanted: &[usize]) -> Result<Vec<f32>, String> {
    let array = found.remove(name).filter(|array| array.dimensions == wanted);
    array.map(|array| array.values).ok_or_else(|| format!("it has no `{name}` of {wanted:?}"))
}

/// A convolution's weights as our layer `name` asks for them. `filter` has PyTorch's `dimensions`,
/// and `scale` gives a factor for each input and output channel.
pub(super) fn conv_layer(
    name: &str,
    filter: &[f32],
    [outputs, inputs, height, width]: [usize; 4],
    scale: impl Fn(usize, usize) -> f32,
    bias: Vec<f32>,
) -> [(String, Array); 2] {
    let values = (0..filter.len()).map(|index| {
        let (row, output) = (index / outputs, index % outputs);
        let (tap, input) = (row / inputs, row % inputs);
        scale(input, output) * filter[(output * inputs + input) * height * width + tap]
    });
    let filter =
        Array { dimensions: vec![height, width, inputs, outputs], values: values.collect() };
    let bias = Array { dimensions: vec![1, 1, 1, outputs], values: bias };
    [(format!("{name}.weight"), filter), (format!("{name}.bias"), bias)]
}
