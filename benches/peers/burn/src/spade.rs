//! Full-size SPADE (Park and others, 2019) for COCO-Stuff, from label maps to pictures on the host.
//!
//! The weights are random, with spectral norm and the running moments taken as folded in. The
//! look-ups that it is timed with are compared with one-hot convolutions.

use burn::tensor::activation::relu;
use burn::tensor::{Device, Distribution, Int, Tensor};

use crate::case::{Case, Group, values};
use crate::fixture::indices;
use crate::layers::{Scope, Weights, enlarge, leaky_relu, look_up, modulate, one_hot};
use crate::renderer_network::{edges, subsample};

const LABELS: usize = 183;
const HIDDEN: usize = 128;
/// A token is twice a label, plus one on an edge. This one lies outside the image.
const OUTSIDE: usize = 2 * LABELS;
/// How many times smaller than the picture each block is, and its channels in and out.
const BLOCKS: [[usize; 3]; 7] = [
    [32, 1024, 1024],
    [16, 1024, 1024],
    [16, 1024, 1024],
    [8, 1024, 512],
    [4, 512, 256],
    [2, 256, 128],
    [1, 128, 64],
];

pub struct Spade {
    weights: Weights,
    shape: [usize; 4],
    on_host: Vec<i32>,
    labels: Tensor<4, Int>,
}

fn random_weights(device: &Device) -> Weights {
    device.seed(0);
    let mut weights = Weights::new();
    let mut conv = |name: String, inputs: usize, outputs: usize, kernel: usize| {
        let uniform =
            |shape, bound: f64| Tensor::random(shape, Distribution::Uniform(-bound, bound), device);
        let bound = 1.0 / ((kernel * kernel * inputs) as f64).sqrt();
        let (filter, bias) =
            (uniform([outputs, kernel, kernel, inputs], bound), uniform([1, 1, 1, outputs], 0.1));
        if inputs == LABELS + 1 {
            weights.extend((0..9).map(|tap| (format!("{name}.tap{tap}"), tap_table(&filter, tap))));
        }
        weights.insert(format!("{name}.weight"), filter);
        weights.extend((kernel > 1).then(|| (format!("{name}.bias"), bias)));
    };
    conv("stem".into(), LABELS + 1, BLOCKS[0][1], 3);
    for (block, [_, inputs, outputs]) in BLOCKS.into_iter().enumerate() {
        let layers = [("first", inputs, 3), ("second", outputs, 3), ("shortcut", inputs, 1)];
        for (layer, inputs, kernel) in layers.into_iter().take(2 + usize::from(inputs != outputs)) {
            conv(format!("{block}.{layer}.shared"), LABELS + 1, HIDDEN, 3);
            conv(format!("{block}.{layer}.modulation"), HIDDEN, 2 * inputs, 3);
            conv(format!("{block}.{layer}"), inputs, outputs, kernel);
        }
    }
    conv("color".into(), BLOCKS[6][2], 3, 3);
    weights
}

/// What one tap of a filter adds for each token.
fn tap_table(filter: &Tensor<4>, tap: usize) -> Tensor<4> {
    let outputs = filter.dims()[0];
    let rows = filter.clone().narrow(1, tap / 3, 1).narrow(2, tap % 3, 1).swap_dims(0, 3);
    let (labels, edge) = (rows.clone().narrow(0, 0, LABELS), rows.narrow(0, LABELS, 1));
    let tokens =
        Tensor::cat(vec![labels.clone(), labels + edge], 1).reshape([OUTSIDE, 1, 1, outputs]);
    Tensor::cat(vec![tokens, Tensor::zeros([1, 1, 1, outputs], &filter.device())], 0)
}

/// A map of tokens, ready for the convolutions that read it.
enum Map {
    OneHot(Box<Tensor<4>>),
    /// The token under each tap.
    Taps(Vec<Tensor<4, Int>>),
}

impl Map {
    fn one_hot(tokens: Tensor<4, Int>) -> Self {
        let channels = vec![one_hot(tokens.clone() / 2, LABELS), (tokens % 2).float()];
        Self::OneHot(Box::new(Tensor::cat(channels, 3)))
    }

    fn taps(tokens: Tensor<4, Int>) -> Self {
        let [count, side, ..] = tokens.dims();
        let frame = Tensor::<4, Int>::full(
            [count, side + 2, side + 2, 1],
            OUTSIDE as i32,
            &tokens.device(),
        );
        let padded = frame.slice_assign([0..count, 1..side + 1, 1..side + 1, 0..1], tokens);
        Self::Taps(
            (0..9)
                .map(|tap| padded.clone().narrow(1, tap / 3, side).narrow(2, tap % 3, side))
                .collect(),
        )
    }

    fn convolve(&self, net: &Scope) -> Tensor<4> {
        match self {
            Self::OneHot(map) => net.apply(Tensor::clone(map)),
            Self::Taps(taps) => {
                taps.iter().enumerate().fold(net.get("bias"), |sum, (tap, tokens)| {
                    look_up(net.get(&format!("tap{tap}")), tokens.clone()) + sum
                })
            }
        }
    }
}

impl Spade {
    pub fn new(size: usize, count: usize, device: &Device) -> Self {
        // Slanted bands, each of its own class. Speed does not depend on them.
        let label =
            |pixel: usize| ((pixel % size + pixel / size) / (size / 4) * 29 % LABELS) as i32;
        let (shape, on_host): (_, Vec<_>) =
            ([count, size, size, 1], (0..count * size * size).map(label).collect());
        let labels = indices(&on_host, device).reshape(shape);
        Self { weights: random_weights(device), shape, on_host, labels }
    }

    fn pictures(&self, labels: Tensor<4, Int>, encode: fn(Tensor<4, Int>) -> Map) -> Tensor<4> {
        let (net, tokens) = (Scope::inference(&self.weights), edges(&labels) + labels * 2);
        let mut map = encode(subsample(tokens.clone(), 0, BLOCKS[0][0]));
        let mut x = map.convolve(&net.at("stem"));
        for (index, [shrink, inputs, outputs]) in BLOCKS.into_iter().enumerate() {
            if x.dims()[1] < self.shape[1] / shrink {
                (x, map) = (enlarge(x), encode(subsample(tokens.clone(), 0, shrink)));
            }
            let layer = |name, x, activation: fn(Tensor<4>) -> Tensor<4>| {
                let net = net.at(index).at(name);
                let modulation = net.at("modulation").apply(relu(map.convolve(&net.at("shared"))));
                net.apply(activation(modulate(x, modulation)))
            };
            let residual = layer("second", layer("first", x.clone(), leaky_relu), leaky_relu);
            x = residual + if inputs == outputs { x } else { layer("shortcut", x, |x| x) };
        }
        net.at("color").apply(leaky_relu(x)).tanh()
    }
}

impl Case for Spade {
    fn results(&mut self) -> Vec<Group> {
        let expected = values(self.pictures(self.labels.clone(), Map::one_hot));
        vec![Group::of_one("pictures", self.run(), &expected)]
    }

    fn upload(&mut self) {
        self.labels = indices(&self.on_host, &self.labels.device()).reshape(self.shape);
    }

    fn run(&mut self) -> Tensor<4> {
        self.pictures(self.labels.clone(), Map::taps)
    }

    fn downloads(&self) -> bool {
        true
    }
}
