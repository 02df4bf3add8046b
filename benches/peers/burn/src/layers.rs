//! Layers over a map of weights, which have the names that sceneloom gives them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;

use burn::tensor::module::{self, batch_norm_train};
use burn::tensor::ops::{ConvOptions, ConvTransposeOptions, InterpolateMode, InterpolateOptions};
use burn::tensor::{Device, FloatDType, Int, Tensor, activation};

use crate::fixture::Array;

pub const EPSILON: f64 = 1e-5;
const MOMENTUM: f64 = 0.1;

pub type Weights = BTreeMap<String, Tensor<4>>;

pub fn upload_all(arrays: &BTreeMap<String, Array>, device: &Device) -> Weights {
    arrays.iter().map(|(name, array)| (name.clone(), array.upload(device))).collect()
}

/// The view that Burn's image operations take.
pub fn channels_first(x: Tensor<4>) -> Tensor<4> {
    x.permute([0, 3, 1, 2])
}

pub fn channels_last(x: Tensor<4>) -> Tensor<4> {
    x.permute([0, 2, 3, 1])
}

pub fn leaky_relu(x: Tensor<4>) -> Tensor<4> {
    activation::leaky_relu(x, 0.2)
}

/// Splits the channels.
pub fn halves(x: Tensor<4>) -> [Tensor<4>; 2] {
    let half = x.dims()[3] / 2;
    [x.clone().narrow(3, 0, half), x.narrow(3, half, half)]
}

/// Makes each run of `rows` rows one vector.
pub fn flatten(x: Tensor<4>, rows: usize) -> Tensor<4> {
    let [count, height, width, channels] = x.dims();
    x.reshape([count / rows, 1, 1, rows * height * width * channels])
}

/// A convolution with the padding that keeps, or exactly halves, a side.
pub fn convolve(x: Tensor<4>, filter: Tensor<4>, bias: Option<Tensor<4>>) -> Tensor<4> {
    let [outputs, kernel, _, inputs] = filter.dims();
    if kernel == 1 {
        let [rows, height, width, _] = x.dims();
        let product = x
            .reshape([rows * height * width, inputs])
            .matmul(filter.reshape([outputs, inputs]).transpose());
        return bias.into_iter().fold(product.reshape([rows, height, width, outputs]), Tensor::add);
    }
    let bias = bias.map(|bias| bias.reshape([outputs]));
    channels_last(module::conv2d(channels_first(x), channels_first(filter), bias, geometry(kernel)))
}

pub fn geometry(kernel: usize) -> ConvOptions<2> {
    ConvOptions::new([if kernel == 4 { 2 } else { 1 }; 2], [1; 2], [1; 2], 1)
}

/// The transpose of [`convolve`].
pub fn convolve_transposed(x: Tensor<4>, filter: Tensor<4>) -> Tensor<4> {
    let options =
        ConvTransposeOptions::new(geometry(filter.dims()[1]).stride, [1; 2], [0; 2], [1; 2], 1);
    channels_last(module::conv_transpose2d(
        channels_first(x),
        channels_first(filter),
        None,
        options,
    ))
}

pub fn resize(x: Tensor<4>, side: usize, mode: InterpolateMode) -> Tensor<4> {
    let options = InterpolateOptions::new(mode).with_align_corners(false);
    channels_last(module::interpolate(channels_first(x), options.with_output_size([side; 2])))
}

pub fn enlarge(x: Tensor<4>) -> Tensor<4> {
    let side = 2 * x.dims()[1];
    resize(x, side, InterpolateMode::Nearest)
}

/// Doubles each side bilinearly. Burn's interpolation has no gradient on this back end.
pub fn enlarge_smoothly(x: Tensor<4>) -> Tensor<4> {
    let side = x.dims()[1];
    if !x.is_tracked() {
        return resize(x, 2 * side, InterpolateMode::Bilinear);
    }
    [1, 2].into_iter().fold(x, |x, axis| {
        let part = |start, length| x.clone().narrow(axis, start, length);
        let before = Tensor::cat(vec![part(0, 1), part(0, side - 1)], axis);
        let after = Tensor::cat(vec![part(1, side - 1), part(side - 1, 1)], axis);
        let mut shape = x.dims();
        shape[axis] *= 2;
        let phases = [before, after].map(|far| x.clone() * 0.75 + far * 0.25);
        Tensor::stack::<5>(phases.into(), axis + 1).reshape(shape)
    })
}

/// For one-channel images of indices.
pub fn one_hot(indices: Tensor<4, Int>, kinds: usize) -> Tensor<4> {
    let all = Tensor::<1, Int>::arange(0..kinds as i64, &indices.device());
    (indices - all.reshape([1, 1, 1, kinds])).equal_elem(0).float()
}

/// The table's vector for each pixel of one-channel images of indices.
pub fn look_up(table: Tensor<4>, indices: Tensor<4, Int>) -> Tensor<4> {
    let ([rows, height, width, _], channels) = (indices.dims(), table.dims()[3]);
    table
        .select(0, indices.reshape([rows * height * width]))
        .reshape([rows, height, width, channels])
}

/// The centres of `side` pixels, from 0 to 1.
pub fn centres(side: usize, device: &Device) -> Tensor<1> {
    (Tensor::<1, Int>::arange(0..side as i64, device).float() + 0.5) / side as f64
}

/// One image of `like`'s size whose channels are x and y, from -1 to 1.
pub fn coordinates(like: &Tensor<4>) -> Tensor<4> {
    let side = like.dims()[1];
    let x = (centres(side, &like.device()) * 2.0 - 1.0)
        .reshape([1, 1, side, 1])
        .expand([1, side, side, 1]);
    Tensor::cat(vec![x.clone(), x.swap_dims(1, 2)], 3)
}

/// Standardises by the batch's own moments, which it gives too.
pub fn normalize(x: Tensor<4>, gamma: Tensor<4>, beta: Tensor<4>) -> [Tensor<4>; 3] {
    let channels = x.dims()[3];
    let [scale, shift] = [gamma + 1.0, beta].map(|vector| vector.reshape([channels]));
    let result = batch_norm_train(channels_first(x), scale, shift, EPSILON);
    let [mean, variance] = [result.mean, result.variance].map(|v| v.reshape([1, 1, 1, channels]));
    [channels_last(result.output), mean, variance]
}

/// Applies a SPADE layer's gamma and beta.
pub fn modulate(x: Tensor<4>, modulation: Tensor<4>) -> Tensor<4> {
    let [gamma, beta] = halves(modulation);
    x * (gamma + 1.0) + beta
}

/// The part of a network whose weights' names start with `path`.
#[derive(Clone)]
pub struct Scope<'w> {
    weights: &'w Weights,
    path: String,
    /// In training: where the next running moments go.
    next_state: Option<&'w RefCell<Weights>>,
    /// Whether to narrow the operands of products, for want of an autocast.
    narrows: bool,
}

impl<'w> Scope<'w> {
    pub fn inference(weights: &'w Weights) -> Self {
        Self { weights, path: String::new(), next_state: None, narrows: false }
    }

    pub fn training(weights: &'w Weights, next_state: &'w RefCell<Weights>, narrows: bool) -> Self {
        Self { next_state: Some(next_state), narrows, ..Self::inference(weights) }
    }

    pub fn at(&self, name: impl Display) -> Self {
        Self { path: format!("{}{name}.", self.path), ..*self }
    }

    pub fn find(&self, name: &str) -> Option<Tensor<4>> {
        self.weights.get(&format!("{}{name}", self.path)).cloned()
    }

    pub fn get(&self, name: &str) -> Tensor<4> {
        self.find(name).unwrap_or_else(|| panic!("`{}{name}` is missing", self.path))
    }

    /// A convolution or a dense layer, as its filter says.
    pub fn apply(&self, x: Tensor<4>) -> Tensor<4> {
        let bias = self.find("bias").map(|bias| self.narrowed(bias));
        self.widened(convolve(self.narrowed(x), self.narrowed(self.get("weight")), bias))
    }

    pub fn apply_transposed(&self, x: Tensor<4>) -> Tensor<4> {
        self.widened(convolve_transposed(self.narrowed(x), self.narrowed(self.get("weight"))))
    }

    fn narrowed(&self, x: Tensor<4>) -> Tensor<4> {
        if self.narrows { x.cast(FloatDType::F16) } else { x }
    }

    fn widened(&self, x: Tensor<4>) -> Tensor<4> {
        if self.narrows { x.cast(FloatDType::F32) } else { x }
    }

    pub fn embed(&self, indices: &Tensor<1, Int>) -> Tensor<4> {
        self.get("table").select(0, indices.clone())
    }

    pub fn batch_norm(&self, x: Tensor<4>) -> Tensor<4> {
        let [rows, height, width, channels] = x.dims();
        let zeros = || Tensor::zeros([1, 1, 1, channels], &x.device());
        let [gamma, beta] = ["gamma", "beta"].map(|name| self.find(name).unwrap_or_else(zeros));
        let Some(next_state) = self.next_state else {
            let scale = (gamma + 1.0) / (self.get("variance") + EPSILON).sqrt();
            return (x - self.get("mean")) * scale + beta;
        };
        let count = (rows * height * width) as f64;
        let [output, mean, variance] = normalize(x, gamma, beta);
        for (name, measured) in [("mean", mean), ("variance", variance * (count / (count - 1.0)))] {
            let next = self.get(name) * (1.0 - MOMENTUM) + measured * MOMENTUM;
            next_state.borrow_mut().insert(format!("{}{name}", self.path), next);
        }
        output
    }
}
