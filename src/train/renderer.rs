//! Training a renderer.

use std::collections::BTreeMap;
use std::path::PathBuf;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::recipe::ensure_weights;
use super::trainer::{Batch, Game, Networks};
use super::{PatchDiscriminator, Recipe, Settings};
use crate::autograd::Verdict::{Fake, Real};
use crate::data::{Dataset, Picture};
use crate::error::Result;
use crate::figure::{Tile, sheet};
use crate::gpu::Gpu;
use crate::models::patch_discriminator::distance;
use crate::models::vgg::{Depth, Vgg};
use crate::models::{
    NoiseKey, Painter, PictureInputs, RendererArchitecture, RendererModel, picture_arrays,
};
use crate::nn::Array;

/// The networks and losses that train a renderer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
pub struct RendererLosses {
    /// The discriminator's scores, under a hinge.
    pub adversarial: f32,
    /// The distance between its maps of the picture and of the photo.
    pub feature_matching: f32,
    /// The distance between the mean colours of their 8x8 blocks.
    pub color: f32,
    /// The distance between VGG-16's maps of them.
    pub perceptual: f32,
    /// The file of VGG-16's weights. It is read only if that loss or the discriminator needs it.
    pub vgg: PathBuf,
}

const COLOR_BLOCK: usize = 8;
const PREVIEWED_PICTURES: usize = 12;

const VGG: Vgg =
    Vgg { taps: &[(2, 2), (3, 3), (4, 1)], normalizes: true, depths: &[Depth::Sixteen] };

impl RendererRecipe {
    fn uses_vgg(&self) -> bool {
        self.losses.perceptual > 0.0 || self.discriminator.vgg_heads.is_some()
    }
}

impl Recipe for RendererRecipe {
    type Architecture = RendererArchitecture;
    const BUILT_IN: &[(&str, &str)] = &[
        ("default", include_str!("recipes/renderer-default.toml")),
        ("outdoor", include_str!("recipes/renderer-outdoor.toml")),
    ];

    fn architecture(&self) -> &RendererArchitecture {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut RendererArchitecture {
        &mut self.generator
    }

    fn validate(settings: &Settings<Self>) -> Result<()> {
        let Self { discriminator, losses, .. } = &settings.recipe;
        discriminator.validate()?;
        ensure_weights(&[
            losses.adversarial,
            losses.feature_matching,
            losses.color,
            losses.perceptual,
        ])
    }

    fn frozen_weights(&self) -> Result<BTreeMap<String, Array>> {
        if self.uses_vgg() { VGG.load(&self.losses.vgg) } else { Ok(BTreeMap::new()) }
    }

    fn record<'t>(settings: &Settings<Self>, networks: &Networks<'t>, classes: usize) -> Game<'t> {
        let Self { generator, discriminator, losses: weight } = &settings.recipe;
        let (tape, batch) = (networks.generator.tape(), settings.schedule.batch);
        let inputs = PictureInputs::new(tape, batch, classes, generator);
        let photos = tape.indices(batch, generator.size, generator.size);

        let (real, fake) = (photos.colors(), generator.pictures(&networks.generator, &inputs));
        let perceive = |x| settings.recipe.uses_vgg().then(|| VGG.features(&networks.frozen, x));
        let [real_maps, fake_maps] = [real, fake].map(|x| perceive(x).unwrap_or_default());
        let on_real = discriminator.judge(&networks.discriminator, real, &real_maps, &inputs);
        let on_fake = discriminator.judge(&networks.discriminator, fake, &fake_maps, &inputs);
        let color = fake.average_pool(COLOR_BLOCK).l1_loss(real.average_pool(COLOR_BLOCK));

        let generator_losses = vec![
            ("adversarial", weight.adversarial, on_fake.loss(|s| s.linear_loss(Real))),
            (
                "feature_matching",
                weight.feature_matching,
                distance(&on_fake.features, &on_real.features),
            ),
            ("perceptual", weight.perceptual, distance(&fake_maps, &real_maps)),
            ("color", weight.color, Some(color)),
        ];
        let discriminator_losses = vec![
            ("judge_real", 1.0, on_real.loss(|s| s.hinge_loss(Real))),
            ("judge_fake", 1.0, on_fake.loss(|s| s.hinge_loss(Fake))),
        ];
        let losses = [generator_losses, discriminator_losses].map(|terms| {
            terms
                .into_iter()
                .filter_map(|(name, weight, loss)| Some((name, weight, loss?)))
                .collect()
        });
        Game { inputs: inputs.ports().into_iter().chain([photos.port()]).collect(), losses }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        let (generator, mut rng) = (&settings.recipe.generator, key.rng());
        let pictures = (0..settings.schedule.batch)
            .map(|_| data.sample_picture(&mut rng, generator.size, &settings.augment))
            .collect::<Result<Vec<_>, _>>()?;
        let layouts: Vec<_> =
            pictures.iter().zip(0..).map(|(picture, i)| (&picture.layout, key.child(i))).collect();
        let mut arrays = picture_arrays(&layouts, data.vocabulary().len(), generator);
        let pixels = pictures.iter().flat_map(|picture| picture.photo.pixels());
        arrays.push(
            pixels.map(|pixel| u32::from_le_bytes([pixel[0], pixel[1], pixel[2], 0])).collect(),
        );
        Ok(Batch(arrays))
    }

    fn review(
        gpu: &Gpu,
        model: RendererModel,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        let mut painter = Painter::new(gpu, model)?;
        let count = PREVIEWED_PICTURES.min(data.picture_count());
        let tiles = (0..count).map(|nth| {
            let Picture { layout, photo } =
                data.picture(nth * data.picture_count() / count, painter.size())?;
            let layout = layout.fill_void();
            let mut images = vec![photo, layout.color_image(data.vocabulary())];
            for sample in 0..2 {
                images.push(painter.paint(
                    &layout,
                    data.vocabulary(),
                    NoiseKey::new(nth as u64).child(sample),
                )?);
            }
            Ok(Tile { images, caption: "photo, layout, and two seeds".into() })
        });
        Ok((sheet(&tiles.collect::<Result<Vec<_>>>()?, 2), Vec::new()))
    }
}
