//! Training a layout model.

use burn::tensor::activation::{self, log_sigmoid, log_softmax};
use burn::tensor::{Device, Int, Tensor};
use serde::Deserialize;

use crate::fixture::indices;
use crate::geometry::{invisibility, relation_loss, soft_boxes};
use crate::graphs::Graphs;
use crate::layers::{Scope, coordinates, flatten, leaky_relu};
use crate::layout_network::LayoutNetwork;
use crate::noise::Noise;
use crate::training::{Game, Judgement, Term, unpack_bytes};

const OVERLAP_WEIGHT: f64 = 0.4;

#[derive(Deserialize)]
pub struct LayoutGame {
    generator: LayoutNetwork,
    discriminator: Discriminator,
    losses: Losses,
}

#[derive(Deserialize)]
struct Discriminator {
    coordinates: bool,
}

#[derive(Deserialize)]
struct Losses {
    adversarial: f64,
    relation: f64,
    relation_on_generated: bool,
    regularizer: f64,
    l1: f64,
    geometry: f64,
    margin: f64,
    visibility: f64,
    visible_share: f32,
}

pub struct Batch {
    graphs: Graphs,
    scenes: usize,
    ends: Tensor<1, Int>,
    end_classes: Tensor<1, Int>,
    relations: Tensor<1, Int>,
}

impl Batch {
    fn cross_entropy(&self, logits: &Tensor<4>) -> Tensor<1> {
        let labels = self.relations.clone().reshape([-1, 1, 1, 1]);
        log_softmax(logits.clone(), 3).gather(3, labels).mean().neg()
    }
}

fn logistic(logits: &Tensor<4>, sign: f64) -> Tensor<1> {
    log_sigmoid(logits.clone() * sign).mean().neg()
}

/// Computes only the terms that have a weight.
fn weighted(terms: &[(&'static str, f64, &dyn Fn() -> Tensor<1>)]) -> Vec<Term> {
    terms
        .iter()
        .filter(|term| term.1 > 0.0)
        .map(|&(name, weight, loss)| (name, weight, loss()))
        .collect()
}

impl Game for LayoutGame {
    type Batch = Batch;

    fn upload(&self, arrays: &[Vec<i32>], device: &Device) -> (Batch, Tensor<4>) {
        let [owners, selectors, classes, ends, relations, graphs @ ..] = arrays else {
            panic!("the fixture's batch is too short");
        };
        let (size, pick) =
            (self.generator.size, |column| selectors.iter().copied().skip(column).step_by(2));
        let [maps, values] =
            [0, 1].map(|column| indices(&pick(column).collect::<Vec<_>>(), device));
        let scenes = 4 * owners.len() / (size * size);
        let owners = unpack_bytes(owners, 4, device).reshape([scenes, size, size, 1]);
        let real = (owners.select(0, maps) - values.reshape([-1, 1, 1, 1])).equal_elem(0).float();
        let end_classes: Vec<i32> = ends.iter().map(|&end| classes[end as usize]).collect();
        let batch = Batch {
            graphs: Graphs::upload(graphs, device),
            scenes,
            ends: indices(ends, device),
            end_classes: indices(&end_classes, device),
            relations: indices(relations, device),
        };
        (batch, real)
    }

    fn fake(&self, net: &Scope, batch: &Batch, noise: Noise) -> Tensor<4> {
        self.generator.layouts(net, &batch.graphs, noise)
    }

    /// The verdict's logit, then the relation's.
    fn judge(&self, net: &Scope, batch: &Batch, layouts: Tensor<4>) -> Judgement {
        let (size, edges) = (self.generator.size, batch.relations.dims()[0]);
        let codes = net.at("code").embed(&batch.end_classes);
        let ones = Tensor::ones([2 * edges, 1, 1, 1], &codes.device());
        let codes = Tensor::cat(vec![codes, ones], 3).reshape([edges, 1, 2, 4]);
        let planes = layouts.select(0, batch.ends.clone()).reshape([edges, 2, size * size, 1]);
        let mut x = (planes.swap_dims(1, 2) * codes).reshape([edges, size, size, 8]);

        let layer = |net: Scope, x: Tensor<4>, sees_place: bool| {
            let offset = sees_place.then(|| net.at("place").apply(coordinates(&x)));
            leaky_relu(offset.into_iter().fold(net.apply(x), Tensor::add))
        };
        for depth in 0..size.ilog2() - 2 {
            x = layer(net.at(depth), x, self.discriminator.coordinates && depth == 0);
        }
        let hidden = layer(net.at("hidden"), flatten(x, 1), false);
        ["real", "relation"].map(|head| net.at(head).apply(hidden.clone())).into()
    }

    fn generator_terms(
        &self,
        batch: &Batch,
        [real, fake]: [&Tensor<4>; 2],
        [_, on_fake]: [&Judgement; 2],
    ) -> Vec<Term> {
        let (weight, pixels) = (&self.losses, batch.scenes * self.generator.size.pow(2));
        let coverage = || {
            let (claims, taken) = batch.graphs.by_scene(fake.clone());
            activation::leaky_relu((claims * taken).sum_dim(1).neg() + 1.0, -OVERLAP_WEIGHT).mean()
        };
        let geometry = || {
            let boxes = soft_boxes(fake.clone()).select(0, batch.ends.clone());
            relation_loss(boxes, batch.relations.clone(), weight.margin)
        };
        weighted(&[
            ("adversarial", weight.adversarial, &|| logistic(&on_fake[0], 1.0)),
            ("relation", weight.relation, &|| batch.cross_entropy(&on_fake[1])),
            ("regularizer", weight.regularizer, &coverage),
            ("l1", weight.l1, &|| (fake.clone() - real.clone()).abs().sum() / pixels as f64),
            ("geometry", weight.geometry, &geometry),
            ("invisibility", weight.visibility, &|| {
                invisibility(fake.clone(), weight.visible_share)
            }),
        ])
    }

    fn discriminator_terms(&self, batch: &Batch, [on_real, on_fake]: [&Judgement; 2]) -> Vec<Term> {
        let Losses { adversarial, relation, relation_on_generated, .. } = self.losses;
        let on_generated = if relation_on_generated { relation } else { 0.0 };
        weighted(&[
            ("judge_real", adversarial, &|| logistic(&on_real[0], 1.0)),
            ("judge_fake", adversarial, &|| logistic(&on_fake[0], -1.0)),
            ("judge_real_relation", relation, &|| batch.cross_entropy(&on_real[1])),
            ("judge_fake_relation", on_generated, &|| batch.cross_entropy(&on_fake[1])),
        ])
    }
}
