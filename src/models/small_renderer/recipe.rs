//! Training a renderer.

use std::collections::BTreeMap;
use std::path::PathBuf;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::colors::{burn_loss, rare_thing_areas, rare_thing_loss};
use super::discriminator::SHALLOW_MAPS;
use super::inputs::{PictureInputs, picture_arrays};
use super::{PatchDiscriminator, RendererArchitecture, RendererModel};
use crate::autograd::Tensor;
use crate::data::{Dataset, Need, Picture};
use crate::error::Result;
use crate::family::NoiseKey;
use crate::gpu::Gpu;
use crate::models::shared::adversarial::{
    adversarial_losses, distance, draw_pictures, photo_words,
};
use crate::nn::{Array, Inputs};
use crate::pretrained::vgg::{Depth, Vgg};
use crate::scene::Layout;
use crate::train::{Batch, Networks, Objective, Recipe, Settings, ensure_weights, review_renderer};

/// The networks and losses that train a renderer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RendererRecipe {
    /// The network to train.
    pub generator: RendererArchitecture,
    /// Its adversary.
    pub discriminator: PatchDiscriminator,
    /// What both descend.
    pub losses: RendererLosses,
}

/// The weights of a renderer's losses. Zero leaves one out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RendererLosses {
    /// The discriminator's scores, under a hinge.
    pub adversarial: f32,
    /// The distance between its maps of the picture and of the photo.
    pub feature_matching: f32,
    /// The distance between the mean colours of their 8x8 blocks.
    pub color: f32,
    /// The distance between VGG-16's maps of them.
    pub perceptual: f32,
    /// How far colours overshoot black or white, where no other loss can reach them.
    #[serde(default)]
    pub burn: f32,
    /// The distance between the mean colours of a thing, if its class is rare enough to be
    /// [oversampled](crate::data::Augment::oversample_below).
    #[serde(default)]
    pub rare_things: f32,
    /// The file of VGG-16's weights. It is read only if that loss or the discriminator needs it.
    pub vgg: PathBuf,
}

const COLOR_BLOCK: usize = 8;

const VGG_TAPS: &[(usize, usize)] = &[(2, 2), (3, 3), (4, 1), (4, 3), (5, 3)];

/// As much of VGG-16 as `discriminator` and any perceptual loss need.
pub(super) fn vgg_for(
    discriminator: &PatchDiscriminator,
    has_perceptual_loss: bool,
) -> Option<Vgg> {
    let [vgg_heads, deep_heads] = discriminator.heads();
    let taps = if deep_heads.is_some() { VGG_TAPS } else { &VGG_TAPS[..SHALLOW_MAPS] };
    let is_needed = has_perceptual_loss || vgg_heads.or(deep_heads).is_some();
    is_needed.then_some(Vgg { taps, normalizes: true, depths: &[Depth::Sixteen] })
}

/// The maps that `vgg` has of `pictures`, or none without it.
pub(super) fn perceive<'t>(
    vgg: Option<&Vgg>,
    networks: &Networks<'t>,
    pictures: Tensor<'t>,
) -> Vec<Tensor<'t>> {
    vgg.map(|vgg| vgg.features(&networks.frozen, pictures)).unwrap_or_default()
}

impl RendererRecipe {
    fn vgg(&self) -> Option<Vgg> {
        vgg_for(&self.discriminator, self.losses.perceptual > 0.0)
    }
}

impl Recipe for RendererRecipe {
    type Architecture = RendererArchitecture;
    const NEED: Need = Need::Pictures;
    const BUILT_IN: &[(&str, &str)] = &[
        ("default", include_str!("recipes/default.toml")),
        ("outdoor", include_str!("recipes/outdoor.toml")),
        ("polish", include_str!("recipes/polish.toml")),
    ];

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
        let Self { discriminator, losses, .. } = &settings.recipe;
        discriminator.validate()?;
        ensure_weights(&[
            losses.adversarial,
            losses.feature_matching,
            losses.color,
            losses.perceptual,
            losses.burn,
            losses.rare_things,
        ])
    }

    fn files(&mut self) -> Vec<&mut PathBuf> {
        Vec::from_iter(self.vgg().map(|_| &mut self.losses.vgg))
    }

    fn frozen_weights(&self) -> Result<BTreeMap<String, Array>> {
        self.vgg().map_or(Ok(BTreeMap::new()), |vgg| vgg.load(&self.losses.vgg))
    }

    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t> {
        let Self { generator, discriminator, losses: weight } = &settings.recipe;
        let (tape, batch) = (networks.generator.tape(), settings.schedule.batch);
        let inputs = PictureInputs::new(tape, batch, classes, generator);
        let photos = tape.indices(batch, generator.size, generator.size);
        let areas =
            (weight.rare_things > 0.0).then(|| tape.indices(batch, generator.size, generator.size));

        let (real, logits) = (photos.colors(), generator.logits(&networks.generator, &inputs));
        let fake = logits.tanh();
        let vgg = settings.recipe.vgg();
        let [real_maps, fake_maps] = [real, fake].map(|x| perceive(vgg.as_ref(), networks, x));
        let on_real = discriminator.judge(&networks.discriminator, real, &real_maps, &inputs);
        let on_fake = discriminator.judge(&networks.discriminator, fake, &fake_maps, &inputs);
        let color = fake.average_pool(COLOR_BLOCK).l1_loss(real.average_pool(COLOR_BLOCK));
        let shallow = real_maps.len().min(SHALLOW_MAPS);

        let losses = adversarial_losses(
            &[on_real, on_fake],
            [weight.adversarial, weight.feature_matching],
            1.0,
            [
                ("perceptual", weight.perceptual, distance(&fake_maps[..shallow], &real_maps)),
                ("color", weight.color, Some(color)),
                ("burn", weight.burn, (weight.burn > 0.0).then(|| burn_loss(logits))),
                (
                    "rare_things",
                    weight.rare_things,
                    areas.map(|at| rare_thing_loss(fake, real, at)),
                ),
            ],
        );
        let areas = Inputs::new(areas.map(|areas| ("areas", areas)));
        Objective { inputs: inputs.ports().with("photos", photos).and(areas), losses }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        let pictures = draw_pictures(settings, data, key)?;
        let layouts = pictures.iter().map(|picture| &picture.layout);
        let mut arrays = layout_arrays(layouts, key, data, &settings.recipe.generator)
            .with("photos", photo_words(&pictures));
        if settings.recipe.losses.rare_things > 0.0 {
            let below = settings.augment.oversample_below;
            let areas = |picture: &Picture| rare_thing_areas(&picture.layout, data, below);
            arrays = arrays.with("areas", Vec::from_iter(pictures.iter().flat_map(areas)));
        }
        Ok(arrays)
    }

    fn review(
        gpu: &Gpu,
        model: RendererModel,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        review_renderer(gpu, model.into(), data)
    }
}

/// The values of [`PictureInputs`] for a batch of `layouts`, each with its own child of `key`.
pub(super) fn layout_arrays<'a>(
    layouts: impl IntoIterator<Item = &'a Layout>,
    key: NoiseKey,
    data: &Dataset,
    generator: &RendererArchitecture,
) -> Batch {
    let keyed = layouts.into_iter().zip(0..).map(|(layout, row)| (layout, key.child(row)));
    picture_arrays(&Vec::from_iter(keyed), data.vocabulary().len(), generator)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::Weights;
    use crate::train::step::Step;

    #[test]
    fn polishing_has_a_head_on_every_map_and_a_batch_for_every_input() -> Result<()> {
        let settings = Settings::<RendererRecipe>::open("polish")?;
        let data = Dataset::procedural("val", 128, &settings.data)?;
        let [weights, fixed] = [[0, 1], [2, 3]].map(|seeds| seeds.map(Weights::random));
        let step = Step::record(&settings, &weights, &fixed, data.vocabulary().len());
        step.tape.check()?;
        let batch = settings.batch(&data, 0)?;
        let words = step.inputs.iter().map(|(name, port)| (name, port.shape().pixels().capacity()));
        assert!(words.eq(batch.iter().map(|(name, array)| (name, array.len()))));

        let judge = weights[1].arrays()?;
        let inputs = |head| judge[&format!("deep{head}.linear.weight")].values.len();
        assert_eq!([0, 1, 2, 3, 4].map(inputs), [128, 256, 512, 512, 512]);
        Ok(())
    }

    #[test]
    fn vgg_goes_no_deeper_than_a_recipe_needs() -> Result<()> {
        let last_tap = |name| -> Result<_> {
            let vgg = Settings::<RendererRecipe>::open(name)?.recipe.vgg();
            Ok(vgg.and_then(|vgg| vgg.taps.last().copied()))
        };
        assert_eq!(last_tap("default")?, None);
        assert_eq!(last_tap("outdoor")?, Some((4, 1)));
        assert_eq!(last_tap("polish")?, Some((5, 3)));
        Ok(())
    }
}
