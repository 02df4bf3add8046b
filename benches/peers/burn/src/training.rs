//! A whole training step: both networks descend together.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use burn::optim::{Adam, AdamConfig, AdamState, Optimizer};
use burn::tensor::{Device, Int, Tensor};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::case::{Case, Group, Mode};
use crate::fixture::{Fixture, indices};
use crate::layers::{Scope, Weights, upload_all};
use crate::noise::Noise;

/// A named part of a loss, and its weight.
pub type Term = (&'static str, f64, Tensor<1>);
/// Everything that a discriminator says of some examples.
pub type Judgement = Vec<Tensor<4>>;

/// A recipe. Its pairs are of real examples, then fake ones.
pub trait Game: DeserializeOwned {
    type Batch;

    /// A batch, and its real examples.
    fn upload(&self, arrays: &[Vec<i32>], device: &Device) -> (Self::Batch, Tensor<4>);

    fn fake(&self, net: &Scope, batch: &Self::Batch, noise: Noise) -> Tensor<4>;

    fn judge(&self, net: &Scope, batch: &Self::Batch, examples: Tensor<4>) -> Judgement;

    fn generator_terms(
        &self,
        batch: &Self::Batch,
        examples: [&Tensor<4>; 2],
        judgements: [&Judgement; 2],
    ) -> Vec<Term>;

    fn discriminator_terms(&self, batch: &Self::Batch, judgements: [&Judgement; 2]) -> Vec<Term>;
}

/// Uploads words, and gives the first `count` bytes of each.
pub fn unpack_bytes(words: &[i32], count: usize, device: &Device) -> Tensor<2, Int> {
    let shifts = Tensor::<1, Int>::arange_step(0..8 * count as i64, 8, device).reshape([1, count]);
    indices(words, device)
        .reshape([words.len(), 1])
        .bitwise_right_shift(shifts)
        .bitwise_and_scalar(255)
}

pub fn adam([first, second]: [f32; 2]) -> Adam {
    AdamConfig::new().with_beta_1(first).with_beta_2(second).with_epsilon(1e-8).build()
}

#[derive(Deserialize)]
struct Settings {
    schedule: Schedule,
}

#[derive(Deserialize)]
struct Schedule {
    generator_rate: f64,
    discriminator_rate: f64,
    betas: [f32; 2],
    average_decay: f64,
}

const SIDES: [&str; 2] = ["generator", "discriminator"];
const BATCHES: usize = 4;
/// It keeps `f16` gradients from vanishing. Burn is spared adapting it.
const HALF_LOSS_SCALE: f64 = 256.0;

fn is_learned(name: &str) -> bool {
    ![".u", ".mean", ".variance"].iter().any(|state| name.ends_with(state))
}

pub struct Trainer<G> {
    game: G,
    schedule: Schedule,
    fixture: Fixture,
    batches: Vec<Vec<Vec<i32>>>,
    steps: usize,
    half: bool,
    device: Device,
    weights: [Weights; 2],
    moments: [BTreeMap<String, AdamState<4>>; 2],
    average: Weights,
}

impl<G: Game> Trainer<G> {
    pub fn new(fixture: Fixture, mode: Mode, device: &Device) -> Result<Self> {
        ensure!(!mode.graphed, "Burn's Adam makes new tensors, so a step cannot be replayed");
        let weights =
            SIDES.map(|side| upload_all(&fixture.weights(&format!("weights/{side}")), device));
        Ok(Self {
            game: fixture.setting("settings")?,
            schedule: fixture.setting::<Settings>("settings")?.schedule,
            batches: (0..BATCHES).map(|index| fixture.words(&format!("batch/{index}"))).collect(),
            fixture,
            steps: 0,
            half: mode.half,
            device: device.clone().autodiff(),
            average: weights[0].clone(),
            weights,
            moments: Default::default(),
        })
    }

    /// Burn's backward pass consumes its graph, so one pass serves both losses, and the fakes are
    /// judged twice: once for each side's gradient.
    fn terms(
        &self,
        [generator, discriminator]: &[Weights; 2],
        next: &[RefCell<Weights>; 2],
        noise: Noise,
    ) -> Vec<Term> {
        let critic = spectrally_normalized(discriminator, &mut next[1].borrow_mut());
        let frozen = critic
            .iter()
            .map(|(name, x)| (name.clone(), x.clone().detach().set_require_grad(false)))
            .collect();
        let [generator, critic, frozen] = [(generator, 0), (&critic, 1), (&frozen, 1)]
            .map(|(weights, side)| Scope::training(weights, &next[side], self.half));

        let game = &self.game;
        let (batch, real) = game.upload(&self.batches[self.steps % BATCHES], &self.device);
        let fake = game.fake(&generator, &batch, noise);
        let [on_real, on_fake] =
            [real.clone(), fake.clone().detach()].map(|x| game.judge(&critic, &batch, x));
        let for_generator = game.judge(&frozen, &batch, fake.clone());
        let mut terms = game.generator_terms(&batch, [&real, &fake], [&on_real, &for_generator]);
        terms.extend(game.discriminator_terms(&batch, [&on_real, &on_fake]));
        terms
    }

    /// The losses and the gradients. It also moves the state that is not learned.
    fn backward(&mut self, noise: Noise) -> (Vec<Term>, [Weights; 2]) {
        let track = |(name, x): (&String, &Tensor<4>)| {
            (name.clone(), x.clone().autodiff().set_require_grad(is_learned(name)))
        };
        let tracked: [Weights; 2] =
            self.weights.each_ref().map(|side| side.iter().map(track).collect());
        let next = Default::default();
        let terms = self.terms(&tracked, &next, noise);
        for (weights, next) in self.weights.iter_mut().zip(next) {
            weights.extend(next.into_inner().into_iter().map(|(name, x)| (name, x.inner())));
        }

        let scale = if self.half { HALF_LOSS_SCALE } else { 1.0 };
        let weighted = terms.iter().map(|(_, weight, loss)| loss.clone() * (weight * scale));
        let mut all = weighted.reduce(Tensor::add).expect("a recipe has losses").backward();
        let gradients = tracked.map(|side| {
            let gradient =
                |(name, x): (String, Tensor<4>)| Some((name, x.grad_remove(&mut all)? / scale));
            side.into_iter().filter_map(gradient).collect()
        });
        (terms, gradients)
    }

    fn update(&mut self, gradients: [Weights; 2]) {
        let Schedule { generator_rate, discriminator_rate, betas, average_decay } = self.schedule;
        let (adam, rates) = (adam(betas), [generator_rate, discriminator_rate]);
        for (side, gradients) in gradients.into_iter().enumerate() {
            let (weights, moments) = (&mut self.weights[side], &mut self.moments[side]);
            for (name, gradient) in gradients {
                let weight = weights.remove(&name).expect("a gradient has its weight");
                let (weight, state) =
                    adam.step(rates[side], weight, gradient, moments.remove(&name));
                moments.extend(state.map(|state| (name.clone(), state)));
                weights.insert(name, weight);
            }
        }
        for (name, average) in &mut self.average {
            average.inplace(|x| {
                x * average_decay + self.weights[0][name].clone() * (1.0 - average_decay)
            });
        }
        self.steps += 1;
    }
}

impl<G: Game> Case for Trainer<G> {
    fn results(&mut self) -> Vec<Group> {
        let (terms, gradients) = self.backward(Noise::Keyed);
        let mut losses = Group::new("losses");
        for (name, _, loss) in terms {
            let expected = &self.fixture.arrays[&format!("expected/losses/{name}")];
            losses = losses.with(name, loss.reshape([1, 1, 1, 1]), &expected.values);
        }
        let mut groups = vec![losses];
        for ((side, weights), gradients) in SIDES.iter().zip(&self.weights).zip(&gradients) {
            let [mut learned, mut state] =
                ["gradients", "state"].map(|kind| Group::new(format!("{side}'s {kind}")));
            let after = self.fixture.weights(&format!("expected/weights/{side}"));
            for (name, expected) in self.fixture.weights(&format!("expected/gradients/{side}")) {
                if is_learned(&name) {
                    let found = gradients
                        .get(&name)
                        .cloned()
                        .unwrap_or_else(|| weights[&name].zeros_like());
                    learned = learned.with(&name, found, &expected.values);
                } else {
                    state = state.with(&name, weights[&name].clone(), &after[&name].values);
                }
            }
            groups.extend([state, learned]);
        }
        groups
    }

    fn run(&mut self) -> Tensor<4> {
        let (mut terms, gradients) = self.backward(Noise::Fresh);
        self.update(gradients);
        terms.swap_remove(0).2.inner().reshape([1, 1, 1, 1])
    }

    fn period(&self) -> usize {
        BATCHES
    }
}

/// Divides each filter that has a `u` by its norm, after one power iteration.
fn spectrally_normalized(weights: &Weights, next: &mut Weights) -> Weights {
    let length = |x: Tensor<2>| x.square().sum().sqrt().reshape([1, 1]);
    let mut normalized = weights.clone();
    for (name, u) in weights {
        let Some(name_of_filter) = name.strip_suffix(".u").map(|scope| format!("{scope}.weight"))
        else {
            continue;
        };
        let filter = weights[&name_of_filter].clone();
        let matrix: Tensor<2> = filter.clone().flatten(1, 3);
        let v = u.clone().reshape([1, -1]).matmul(matrix.clone()).detach();
        let image = matrix.matmul((v.clone() / length(v)).transpose());
        // The next u is along the image, so u . image is its length.
        let sigma = length(image.clone());
        next.insert(name.clone(), (image / sigma.clone()).detach().reshape(u.dims()));
        normalized.insert(name_of_filter, filter / sigma.reshape([1, 1, 1, 1]));
    }
    normalized
}
