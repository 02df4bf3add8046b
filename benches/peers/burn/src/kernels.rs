//! Workloads of one kernel or one layer.

use anyhow::{Result, bail};
use burn::backend::Dispatch;
use burn::backend::ops::ModuleOps;
use burn::optim::{AdamState, Optimizer};
use burn::tensor::activation::{relu, softmax};
use burn::tensor::module::{avg_pool2d, conv2d_weight_backward};
use burn::tensor::ops::AvgPoolOptions;
use burn::tensor::{Device, Tensor};

use crate::case::{Case, Group};
use crate::fixture::Fixture;
use crate::layers::{
    EPSILON, channels_first, channels_last, convolve, convolve_transposed, geometry, halves,
    leaky_relu, modulate, normalize,
};
use crate::training::adam;

const OBJECTS_PER_SCENE: usize = 4;

/// From as many inputs as it needs. The rest repeat the last.
type Function = fn([Tensor<4>; 3]) -> Tensor<4>;

pub struct Kernel {
    function: Function,
    inputs: [Tensor<4>; 3],
    expected: Vec<f32>,
}

impl Kernel {
    pub fn new(name: &str, fixture: &Fixture, device: &Device) -> Result<Self> {
        let mut arrays: Vec<_> = (0..)
            .map_while(|index| fixture.arrays.get(&format!("input/{index}")).cloned())
            .collect();
        let mut expected = fixture.arrays["expected/output"].clone();
        let function = if name.starts_with("conv-") {
            arrays[1] = arrays[1].as_filter();
            if name.ends_with("weight-gradient") {
                expected = expected.as_filter();
            }
            convolution(name)
        } else {
            streaming(name)?
        };
        let tensors: Vec<_> = arrays.iter().map(|array| array.upload(device)).collect();
        let inputs = std::array::from_fn(|index| tensors[index.min(tensors.len() - 1)].clone());
        Ok(Self { function, inputs, expected: expected.values })
    }
}

impl Case for Kernel {
    fn results(&mut self) -> Vec<Group> {
        vec![Group::of_one("output", self.run(), &self.expected)]
    }

    fn run(&mut self) -> Tensor<4> {
        (self.function)(self.inputs.clone())
    }
}

fn convolution(name: &str) -> Function {
    let by = ["input", "weight"].into_iter().find(|by| name.contains(by));
    match (by, name.contains("transposed"), name.contains("dense")) {
        (None, false, _) => |[x, filter, _]| convolve(x, filter, None),
        (None, true, _) => |[x, filter, _]| convolve_transposed(x, filter),
        (Some("input"), _, true) => {
            |[_, filter, slope]| convolve(slope, filter.swap_dims(0, 3), None)
        }
        (Some("input"), true, _) => |[_, filter, slope]| convolve(slope, filter, None),
        (Some("input"), false, _) => input_gradient,
        (_, _, true) => |[x, _, slope]| convolve(slope.swap_dims(0, 3), x.swap_dims(0, 3), None),
        (_, false, _) => |[x, filter, slope]| weight_gradient(x, filter, slope),
        (_, true, _) => |[x, filter, slope]| weight_gradient(slope, filter, x),
    }
}

/// Through the back end, since a backward pass would need a forward one first.
fn input_gradient([x, filter, slope]: [Tensor<4>; 3]) -> Tensor<4> {
    let options = geometry(filter.dims()[1]);
    let [x, filter, slope] = [x, filter, slope].map(|x| channels_first(x).into_dispatch());
    channels_last(Tensor::from_dispatch(Dispatch::conv2d_x_backward(x, filter, slope, options)))
}

fn weight_gradient(x: Tensor<4>, filter: Tensor<4>, slope: Tensor<4>) -> Tensor<4> {
    let options = geometry(filter.dims()[1]);
    let [x, filter, slope] = [x, filter, slope].map(channels_first);
    channels_last(conv2d_weight_backward(x, filter, slope, options))
}

fn streaming(name: &str) -> Result<Function> {
    Ok(match name {
        "copy" => |[x, ..]| x * 2.0,
        "batch-norm" => |[x, modulation, _]| {
            let [gamma, beta] = halves(modulation);
            let [output, ..] = normalize(x, gamma, beta);
            relu(output)
        },
        "batch-norm-gradient" => batch_norm_gradient,
        "spade-norm" => |[x, modulation, _]| {
            let zeros = Tensor::zeros([1, 1, 1, x.dims()[3]], &x.device());
            let [output, ..] = normalize(x, zeros.clone(), zeros);
            leaky_relu(modulate(output, modulation))
        },
        "l1-loss" => |[x, y, _]| (x - y).abs().mean().reshape([1, 1, 1, 1]),
        "hinge-loss-gradient" => |[x, upstream, _]| hinge_gradient(x) * upstream,
        "average-pool" => {
            |[x, ..]| channels_last(avg_pool2d(channels_first(x), AvgPoolOptions::new([8; 2])))
        }
        "pair-mean" => pair_mean,
        "softmax" => |[x, ..]| softmax(by_scene(x), 1),
        _ => bail!("there is no workload `{name}`"),
    })
}

/// Measures the moments, and leaves out the forward pass's output as sceneloom does.
fn batch_norm_gradient([x, modulation, upstream]: [Tensor<4>; 3]) -> Tensor<4> {
    // By rows first, which leaves the device many sums to work on at once.
    let mean = |x: Tensor<4>| x.mean_dim(1).mean_dim(2).mean_dim(0);
    let [gamma, _] = halves(modulation);
    let centred = x.clone() - mean(x);
    let variance = mean(centred.clone().square()) + EPSILON;
    let along = mean(upstream.clone() * centred.clone()) / variance.clone();
    let (offset, gain) = (mean(upstream.clone()), (gamma + 1.0) / variance.sqrt());
    (upstream - offset - centred * along) * gain
}

fn hinge_gradient(x: Tensor<4>) -> Tensor<4> {
    let count: usize = x.dims().iter().product();
    x.lower_elem(1.0).float() / -(count as f64)
}

fn by_scene(x: Tensor<4>) -> Tensor<4> {
    let [objects, height, width, channels] = x.dims();
    x.reshape([objects / OBJECTS_PER_SCENE, OBJECTS_PER_SCENE, height * width, channels])
}

fn pair_mean([x, ..]: [Tensor<4>; 3]) -> Tensor<4> {
    let [a, b] = halves(by_scene(x));
    let means = [(&a, &b), (&b, &a)].map(|(own, theirs)| {
        let with = |partner: Tensor<4>| relu(own.clone() + partner);
        let all = (0..OBJECTS_PER_SCENE).map(|member| with(theirs.clone().narrow(1, member, 1)));
        all.fold(with(theirs.clone()).neg(), Tensor::add) / (OBJECTS_PER_SCENE - 1) as f64
    });
    Tensor::cat(means.into(), 3)
}

/// A hinge loss's gradient, Adam, and the weight average.
pub struct AdamStep {
    weight: Tensor<4>,
    average: Tensor<4>,
    state: Option<AdamState<4>>,
    expected_change: Vec<f32>,
}

impl AdamStep {
    pub fn new(fixture: &Fixture, device: &Device) -> Self {
        let [before, after] = ["input/0", "expected/output"].map(|name| &fixture.arrays[name]);
        let expected_change = after.values.iter().zip(&before.values).map(|(a, b)| a - b).collect();
        Self {
            weight: before.upload(device),
            average: before.upload(device),
            state: None,
            expected_change,
        }
    }
}

impl Case for AdamStep {
    fn results(&mut self) -> Vec<Group> {
        let before = self.weight.clone();
        self.run();
        // Reading it first keeps the subtraction from fusing with the step, and cancelling.
        let _ = self.weight.device().sync();
        vec![Group::of_one("change", self.weight.clone() - before, &self.expected_change)]
    }

    fn run(&mut self) -> Tensor<4> {
        self.weight.inplace(|weight| {
            let gradient = hinge_gradient(weight.clone());
            let (weight, state) =
                adam([0.9, 0.999]).step(1e-4, weight, gradient, self.state.take());
            self.state = state;
            weight
        });
        self.average.inplace(|average| average * 0.99 + self.weight.clone() * 0.01);
        self.average.clone()
    }
}
