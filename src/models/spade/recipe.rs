//! Training full-size SPADE.

use std::collections::BTreeMap;
use std::path::PathBuf;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::encoder::ENCODER;
use super::layers::Form;
use super::training::{OneHot, fold, unfold};
use super::{LabelMap, SpadeArchitecture, SpadeModel};
use crate::data::{Dataset, Need};
use crate::error::Result;
use crate::family::NoiseKey;
use crate::gpu::Gpu;
use crate::models::shared::adversarial::{adversarial_losses, draw_pictures, photo_words};
use crate::models::shared::layers::xavier;
use crate::models::shared::multi_scale_discriminator::MultiScaleDiscriminator;
use crate::nn::Array;
use crate::pretrained::vgg::{Vgg, perceptual_loss};
use crate::scene::Vocabulary;
use crate::train::{Batch, Networks, Objective, Recipe, Settings, ensure_weights, review_renderer};

/// The networks and losses that train a full-size SPADE generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpadeRecipe {
    /// The network to train.
    pub generator: SpadeArchitecture,
    /// Its adversary.
    pub discriminator: MultiScaleDiscriminator,
    /// What both descend.
    pub losses: SpadeLosses,
}

/// The weights of full-size SPADE's losses. Zero leaves one out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SpadeLosses {
    /// The discriminator's scores under a hinge, averaged over its scales.
    pub adversarial: f32,
    /// The distance between its maps of the picture and of the photo, averaged likewise.
    pub feature_matching: f32,
    /// The distance between VGG's maps of them.
    pub perceptual: f32,
    /// The distance between their pixels.
    pub pixel: f32,
    /// With an encoder: its styles' divergence from standard noise, summed over the batch.
    pub divergence: f32,
    /// The file of VGG-19's weights, or of VGG-16's as a substitute. It is read only for the
    /// perceptual loss.
    pub vgg: PathBuf,
}

impl Recipe for SpadeRecipe {
    type Architecture = SpadeArchitecture;
    const NEED: Need = Need::Pictures;
    const BUILT_IN: &[(&str, &str)] = &[
        ("spade", include_str!("recipes/spade.toml")),
        ("spade-style", include_str!("recipes/spade-style.toml")),
        ("spade-narrow", include_str!("recipes/spade-narrow.toml")),
    ];

    fn architecture(&self) -> &SpadeArchitecture {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut SpadeArchitecture {
        &mut self.generator
    }

    fn validate(settings: &Settings<Self>) -> Result<()> {
        let Self { discriminator, losses, .. } = &settings.recipe;
        discriminator.validate()?;
        let painting =
            [losses.adversarial, losses.feature_matching, losses.perceptual, losses.pixel];
        ensure_weights(&painting)?;
        // The divergence may be 0, but cannot train a generator by itself.
        ensure_weights(&[losses.divergence, 1.0])
    }

    fn files(&mut self) -> Vec<&mut PathBuf> {
        Vec::from_iter((self.losses.perceptual > 0.0).then_some(&mut self.losses.vgg))
    }

    fn frozen_weights(&self) -> Result<BTreeMap<String, Array>> {
        match self.losses.perceptual > 0.0 {
            true => Vgg::PERCEPTUAL.load(&self.losses.vgg),
            false => Ok(BTreeMap::new()),
        }
    }

    fn notice(&self) -> Option<String> {
        (self.losses.perceptual > 0.0).then(|| Vgg::PERCEPTUAL.substitution(&self.losses.vgg))?
    }

    fn saved_weights(arrays: BTreeMap<String, Array>) -> BTreeMap<String, Array> {
        fold(arrays)
    }

    fn initial_weights(model: SpadeModel, classes: &Vocabulary) -> Result<BTreeMap<String, Array>> {
        unfold(model, classes)
    }

    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t> {
        let Self { generator, discriminator, losses: weight } = &settings.recipe;
        let (net, batch) = (&networks.generator, settings.schedule.batch);
        let labels = OneHot::new(net.tape(), batch, classes, generator);
        let keys = net.tape().indices(batch, 1, 2);
        let photos = net.tape().indices(batch, generator.size, generator.size);
        let real = photos.colors();

        let mut style = (generator.style > 0).then(|| keys.noise(0, 1, 1, generator.style));
        let mut divergence = None;
        if generator.encoder {
            let [mean, log_variance] = generator.encode(&net.at(ENCODER), Form::Training, real);
            style = style.map(|noise| noise * (log_variance * 0.5).exp() + mean);
            divergence = Some(mean.gaussian_divergence(log_variance) * batch as f32);
        }
        let fake = generator.pictures(|name| net.at(name), &labels, style);
        let judgements = discriminator.judge(
            &networks.discriminator,
            xavier,
            Some(labels.like(real)),
            [real, fake],
        );
        let perceptual =
            (weight.perceptual > 0.0).then(|| perceptual_loss(&networks.frozen, fake, real));

        let losses = adversarial_losses(
            &judgements,
            [weight.adversarial, weight.feature_matching],
            1.0 / discriminator.scales as f32,
            [
                ("perceptual", weight.perceptual, perceptual),
                ("pixel", weight.pixel, Some(fake.l1_loss(real))),
                ("divergence", weight.divergence, divergence),
            ],
        );
        Objective { inputs: labels.ports().with("keys", keys).with("photos", photos), losses }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        let (pictures, void) = (draw_pictures(settings, data, key)?, data.vocabulary().len());
        let maps: Vec<_> = pictures.iter().map(|p| LabelMap::of_layout(&p.layout, void)).collect();
        let keys: Vec<_> = (0..maps.len() as u64).flat_map(|nth| key.child(nth).words()).collect();
        let labels = OneHot::arrays(&maps, &settings.recipe.generator);
        Ok(labels.with("keys", keys).with("photos", photo_words(&pictures)))
    }

    fn review(
        gpu: &Gpu,
        model: SpadeModel,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        review_renderer(gpu, model.into(), data)
    }
}
