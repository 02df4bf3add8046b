//! Adapting a trained renderer to the layouts that a layout model draws.
//!
//! A drawn layout has no photo, so no loss compares a picture with one. The discriminator judges
//! the photos under their true layouts, and the initial renderer holds the colours in place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use image::RgbImage;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::colors::{burn_loss, drift_loss};
use super::inputs::PictureInputs;
use super::recipe::{layout_arrays, perceive, vgg_for};
use super::{PatchDiscriminator, RendererArchitecture, RendererModel};
use crate::data::{Dataset, Need};
use crate::error::{Error, Result, ensure};
use crate::eval::scene;
use crate::family::{LayoutModel, LayoutSampler, NoiseKey, Progress};
use crate::gpu::Gpu;
use crate::models::shared::adversarial::{adversarial_losses, photo_words};
use crate::nn::Array;
use crate::train::{Batch, Networks, Objective, Recipe, Settings, ensure_weights, review_renderer};

/// What adapts a renderer. Its data must be [prepared](Recipe::prepare).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AdaptRecipe {
    /// What it learns to paint.
    pub layouts: DrawnLayouts,
    /// The network to train, which is the initial model's.
    pub generator: RendererArchitecture,
    /// Its adversary.
    pub discriminator: PatchDiscriminator,
    /// What both descend.
    pub losses: AdaptLosses,
}

/// Layouts that stand in for true ones: one for each scene, drawn from a random graph of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DrawnLayouts {
    /// The layout model: a bundled name or a file.
    pub model: PathBuf,
    /// How often a picture's drawn layout, if it has one, is painted in place of its true one.
    pub share: f32,
}

/// The weights of the losses that adapt a renderer. Zero leaves one out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AdaptLosses {
    /// The discriminator's scores, under a hinge.
    pub adversarial: f32,
    /// The squared distance of coarse colours from those that the initial renderer paints.
    pub drift: f32,
    /// How far colours overshoot black or white.
    pub burn: f32,
    /// The file of VGG-16's weights. It is read only if the discriminator needs it.
    pub vgg: PathBuf,
}

/// Bounds the soft layouts that are in memory at once.
const CHUNK: usize = 64;

impl Recipe for AdaptRecipe {
    type Architecture = RendererArchitecture;
    const NEED: Need = Need::Pictures;
    const BUILT_IN: &[(&str, &str)] = &[("adapt", include_str!("recipes/adapt.toml"))];
    const USUAL: &str = "adapt";
    const KIND: &str = "renderer adapter";
    const CONSULTS_INITIAL: bool = true;

    fn architecture(&self) -> &RendererArchitecture {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut RendererArchitecture {
        &mut self.generator
    }

    fn architecture_from(&self, initial: &RendererArchitecture) -> RendererArchitecture {
        self.generator.continuing(initial)
    }

    fn validate(settings: &Settings<Self>) -> Result<()> {
        let Self { layouts, discriminator, losses, .. } = &settings.recipe;
        ensure((0.0..=1.0).contains(&layouts.share), "layouts.share", "from 0 to 1")?;
        discriminator.validate()?;
        ensure_weights(&[losses.adversarial, losses.drift, losses.burn])
    }

    fn prepare(
        settings: &Settings<Self>,
        gpu: &Gpu,
        data: &mut Dataset,
        progress: Progress,
    ) -> Result<()> {
        let Self { layouts, generator, .. } = &settings.recipe;
        data.ensure(Need::Scenes)?;
        // Drawing takes a while, so a missing file is reported first.
        settings.recipe.frozen_weights()?;
        let mut sampler = LayoutSampler::new(gpu, LayoutModel::open(&layouts.model)?)?;
        let graph = |index| {
            let scene = scene(data, index, generator.size, sampler.vocabulary());
            Ok((index, scene.map_err(Error::in_file(&layouts.model))?.0))
        };
        let graphs = (0..data.len()).map(graph).collect::<Result<Vec<_>>>()?;

        // Steps number the seed's children from 0 up.
        let key = NoiseKey::new(settings.schedule.seed).child(u64::MAX);
        for chunk in graphs.chunks(CHUNK) {
            progress("drawing layouts", chunk[0].0, graphs.len());
            let requests = chunk.iter().map(|(index, graph)| (graph, key.child(*index as u64)));
            for (drawn, &(index, _)) in sampler.sample(&Vec::from_iter(requests))?.iter().zip(chunk)
            {
                data.set_stand_in(index, drawn);
            }
        }
        progress("drawing layouts", graphs.len(), graphs.len());
        Ok(())
    }

    fn files(&mut self) -> Vec<&mut PathBuf> {
        let is_file = !LayoutModel::is_bundled(&self.layouts.model);
        let vgg = vgg_for(&self.discriminator, false).map(|_| &mut self.losses.vgg);
        is_file.then_some(&mut self.layouts.model).into_iter().chain(vgg).collect()
    }

    fn frozen_weights(&self) -> Result<BTreeMap<String, Array>> {
        let vgg = vgg_for(&self.discriminator, false);
        vgg.map_or(Ok(BTreeMap::new()), |vgg| vgg.load(&self.losses.vgg))
    }

    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t> {
        let Self { generator, discriminator, losses: weight, .. } = &settings.recipe;
        let (tape, batch) = (networks.generator.tape(), settings.schedule.batch);
        let [painted, truth] =
            [(); 2].map(|()| PictureInputs::new(tape, batch, classes, generator));
        let photos = tape.indices(batch, generator.size, generator.size);

        let logits = generator.logits(&networks.generator, &painted);
        let fake = logits.tanh();
        let before = generator.logits(&networks.initial, &painted).tanh();
        let vgg = vgg_for(discriminator, false);
        let judgements =
            [(photos.colors(), &truth), (fake, &painted)].map(|(pictures, layouts)| {
                let maps = perceive(vgg.as_ref(), networks, pictures);
                discriminator.judge(&networks.discriminator, pictures, &maps, layouts)
            });

        let others = [
            ("drift", weight.drift, Some(drift_loss(fake, before))),
            ("burn", weight.burn, Some(burn_loss(logits))),
        ];
        Objective {
            inputs: painted.ports().and(truth.ports().within("truth")).with("photos", photos),
            losses: adversarial_losses(&judgements, [weight.adversarial, 0.0], 1.0, others),
        }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        ensure(data.has_stand_ins(), "the training data", "prepared, by `Recipe::prepare`")?;
        let (Self { layouts, generator, .. }, mut rng) = (&settings.recipe, key.rng());
        let (mut painted, mut pictures) = (Vec::new(), Vec::new());
        for _ in 0..settings.schedule.batch {
            let (picture, drawn) =
                data.sample_with_stand_in(&mut rng, generator.size, &settings.augment)?;
            let drawn = drawn.filter(|_| rng.random::<f32>() < layouts.share);
            painted.push(drawn.unwrap_or_else(|| picture.layout.clone()));
            pictures.push(picture);
        }
        let truth = pictures.iter().map(|picture| &picture.layout);
        let truth = layout_arrays(truth, key, data, generator).within("truth");
        Ok(layout_arrays(&painted, key, data, generator)
            .and(truth)
            .with("photos", photo_words(&pictures)))
    }

    fn review(
        gpu: &Gpu,
        model: RendererModel,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        review_renderer(gpu, model.into(), data)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_share_of_painted_layouts_is_drawn_from_the_photos_own_classes() -> Result<()> {
        let mut settings = Settings::<AdaptRecipe>::open("adapt")?;
        (settings.schedule.batch, settings.recipe.generator.size) = (200, 32);
        settings.recipe.discriminator.deep_heads = None;
        settings.recipe.layouts.model = "tests/fixtures/layout.safetensors".into();
        let mut data = Dataset::procedural("val", 32, &settings.data)?;
        assert!(settings.batch(&data, 0).is_err_and(|error| error.to_string().contains("prepare")));
        AdaptRecipe::prepare(&settings, &Gpu::new()?, &mut data, &|_, _, _| ())?;

        for (share, expected) in [(0.0, 0..=0), (0.5, 80..=120), (1.0, 200..=200)] {
            settings.recipe.layouts.share = share;
            let batch = settings.batch(&data, 0)?;
            let [painted, truth] =
                ["tokens.2", "truth.tokens.2"].map(|name| batch.get(name).unwrap().chunks(32 * 32));
            let drawn: Vec<_> = painted.zip(truth).filter(|(a, b)| a != b).collect();
            assert!(expected.contains(&drawn.len()), "{} at {share}", drawn.len());
            let classes = |tokens: &[u32]| BTreeSet::from_iter(tokens.iter().map(|t| t / 2));
            assert!(drawn.iter().all(|(a, b)| classes(a).is_subset(&classes(b))));
        }
        Ok(())
    }
}
