//! What the families that learn from photos share: their batches, and the hinge loss.

use std::ops::Add;

use crate::autograd::Tensor;
use crate::autograd::Verdict::{Fake, Real};
use crate::data::{Dataset, Picture};
use crate::error::Result;
use crate::family::{Architecture, NoiseKey, color_words};
use crate::train::{Recipe, Settings, Term};

/// A discriminator's hidden maps, and its maps of scores.
#[derive(Default)]
pub(crate) struct Judgement<'t> {
    pub features: Vec<Tensor<'t>>,
    pub scores: Vec<Tensor<'t>>,
}

impl<'t> Judgement<'t> {
    /// The sum of a loss over the maps of scores.
    pub fn loss(&self, loss: impl Fn(Tensor<'t>) -> Tensor<'t>) -> Option<Tensor<'t>> {
        self.scores.iter().copied().map(loss).reduce(Add::add)
    }
}

/// The sum of the mean absolute differences between two lists of maps.
pub(crate) fn distance<'t>(fake: &[Tensor<'t>], real: &[Tensor<'t>]) -> Option<Tensor<'t>> {
    fake.iter().zip(real).map(|(fake, &real)| fake.l1_loss(real)).reduce(Add::add)
}

/// Both sides' losses, from the judgements of the real and the fake pictures. The `weights` are those
/// of the adversarial loss and of feature matching, each score map counts for `share`, and `others`
/// are the generator's further losses.
pub(crate) fn adversarial_losses<'t>(
    [real, fake]: &[Judgement<'t>; 2],
    weights: [f32; 2],
    share: f32,
    others: impl IntoIterator<Item = (&'static str, f32, Option<Tensor<'t>>)>,
) -> [Vec<Term<'t>>; 2] {
    let judged = |name, weight, loss: Option<Tensor<'t>>| Some((name, weight, loss? * share));
    let generator = [
        judged("adversarial", weights[0], fake.loss(|scores| scores.linear_loss(Real))),
        judged("feature_matching", weights[1], distance(&fake.features, &real.features)),
    ];
    let others = others.into_iter().map(|(name, weight, loss)| Some((name, weight, loss?)));
    let discriminator = [
        judged("judge_real", 1.0, real.loss(|scores| scores.hinge_loss(Real))),
        judged("judge_fake", 1.0, fake.loss(|scores| scores.hinge_loss(Fake))),
    ];
    [
        generator.into_iter().chain(others).flatten().collect(),
        discriminator.into_iter().flatten().collect(),
    ]
}

/// A batch of random views.
pub(crate) fn draw_pictures<R: Recipe>(
    settings: &Settings<R>,
    data: &Dataset,
    key: NoiseKey,
) -> Result<Vec<Picture>> {
    let (size, mut rng) = (settings.recipe.architecture().size(), key.rng());
    let draw = |_| Ok(data.sample_picture(&mut rng, size, &settings.augment)?);
    (0..settings.schedule.batch).map(draw).collect()
}

pub(crate) fn photo_words(pictures: &[Picture]) -> Vec<u32> {
    pictures.iter().flat_map(|picture| color_words(&picture.photo)).collect()
}
