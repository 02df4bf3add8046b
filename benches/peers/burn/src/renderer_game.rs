//! Training a renderer.

use burn::tensor::activation::relu;
use burn::tensor::module::avg_pool2d;
use burn::tensor::ops::AvgPoolOptions;
use burn::tensor::{Device, Int, Tensor};
use serde::Deserialize;

use crate::fixture::indices;
use crate::layers::{Scope, channels_first, leaky_relu};
use crate::noise::Noise;
use crate::renderer_network::RendererNetwork;
use crate::training::{Game, Judgement, Term, unpack_bytes};

const COLOR_BLOCK: usize = 8;

#[derive(Deserialize)]
pub struct RendererGame {
    generator: RendererNetwork,
    losses: Losses,
}

#[derive(Deserialize)]
struct Losses {
    adversarial: f64,
    feature_matching: f64,
    color: f64,
}

pub struct Batch {
    keys: Vec<i32>,
    tokens: Vec<Tensor<4, Int>>,
}

impl Batch {
    fn maps(&self) -> usize {
        self.tokens.len() - 1
    }
}

fn sum_of_means(costs: impl Iterator<Item = Tensor<4>>) -> Tensor<1> {
    costs.map(Tensor::mean).reduce(Tensor::add).expect("a discriminator has maps and scores")
}

impl Game for RendererGame {
    type Batch = Batch;

    fn upload(&self, arrays: &[Vec<i32>], device: &Device) -> (Batch, Tensor<4>) {
        let (keys, size) = (arrays[0].clone(), self.generator.size);
        let count = keys.len() / 2;
        let maps = self.generator.sides().zip(&arrays[1..]);
        let tokens: Vec<_> =
            maps.map(|(side, map)| indices(map, device).reshape([count, side, side, 1])).collect();
        let photos =
            unpack_bytes(&arrays[1 + tokens.len()], 3, device).reshape([count, size, size, 3]);
        (Batch { keys, tokens }, photos.float() / 127.5 - 1.0)
    }

    fn fake(&self, net: &Scope, batch: &Batch, noise: Noise) -> Tensor<4> {
        self.generator.pictures(net, &batch.tokens, &batch.keys, noise)
    }

    /// The maps, then the scores.
    fn judge(&self, net: &Scope, batch: &Batch, mut x: Tensor<4>) -> Judgement {
        let (mut maps, mut scores) = (Vec::new(), Vec::new());
        for (depth, tokens) in batch.tokens.iter().rev().skip(1).enumerate() {
            let layer = net.at(depth);
            x = leaky_relu(layer.apply(x));
            maps.push(x.clone());
            if layer.find("own.weight").is_some() {
                let own = layer.at("own").apply(x.clone()).gather(3, tokens.clone());
                scores.push(own + layer.at("common").apply(x.clone()));
            }
        }
        [maps, scores].concat()
    }

    fn generator_terms(
        &self,
        batch: &Batch,
        [real, fake]: [&Tensor<4>; 2],
        [on_real, on_fake]: [&Judgement; 2],
    ) -> Vec<Term> {
        let (maps, scores) = on_fake.split_at(batch.maps());
        let gaps = maps
            .iter()
            .zip(on_real)
            .map(|(own, true_map)| (own.clone() - true_map.clone().detach()).abs());
        let blocks = AvgPoolOptions::new([COLOR_BLOCK; 2]);
        let color = avg_pool2d(channels_first(fake.clone() - real.clone()), blocks).abs().mean();
        vec![
            ("adversarial", self.losses.adversarial, sum_of_means(scores.iter().cloned()).neg()),
            ("feature_matching", self.losses.feature_matching, sum_of_means(gaps)),
            ("color", self.losses.color, color),
        ]
    }

    fn discriminator_terms(&self, batch: &Batch, [on_real, on_fake]: [&Judgement; 2]) -> Vec<Term> {
        let hinge = |judgement: &Judgement, sign: f64| {
            sum_of_means(
                judgement[batch.maps()..].iter().map(|score| relu(score.clone() * -sign + 1.0)),
            )
        };
        vec![("judge_real", 1.0, hinge(on_real, 1.0)), ("judge_fake", 1.0, hinge(on_fake, -1.0))]
    }
}
