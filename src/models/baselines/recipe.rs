//! Training a baseline.

use std::collections::BTreeMap;
use std::path::PathBuf;

use image::RgbImage;
use image::imageops::{self, FilterType};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::inputs::{Canvas, Scene, SceneInputs};
use super::losses::Step;
use super::truth::{Truth, regions};
use super::{
    BaselineArchitecture, BaselineDiscriminators, BaselineLosses, BaselineModel, BaselineSampler,
    Placement,
};
use crate::data::{Dataset, Need, Picture};
use crate::error::{Result, ensure};
use crate::eval::{evaluate_layouts, scene};
use crate::family::NoiseKey;
use crate::figure::{Tile, sheet};
use crate::gpu::Gpu;
use crate::models::shared::graph_batch::Capacity;
use crate::nn::Array;
use crate::pretrained::vgg::Vgg;
use crate::train::{
    Batch, Networks, Objective, PREVIEW_SIDE, PREVIEWED_SCENES, REVIEWED_SCENES, Recipe, Settings,
};

/// The networks and losses that train SG2Im or Grid2Im.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BaselineRecipe {
    /// The network to train.
    pub generator: BaselineArchitecture,
    /// Its adversaries.
    pub discriminator: BaselineDiscriminators,
    /// What both sides descend.
    pub losses: BaselineLosses,
    /// What Grid2Im is told of each object's size and location.
    pub attributes: Attributes,
}

/// How Grid2Im learns to do with and without [placements](Placement).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attributes {
    /// The share of the batches that have none.
    pub dropout: f64,
}

impl Recipe for BaselineRecipe {
    type Architecture = BaselineArchitecture;
    const NEED: Need = Need::Pictures;
    const BUILT_IN: &[(&str, &str)] = &[
        ("default", r#"base = "sg2im""#),
        ("sg2im", include_str!("sg2im/recipes/sg2im.toml")),
        ("grid2im", include_str!("grid2im/recipes/grid2im.toml")),
        ("sg2im-narrow", include_str!("sg2im/recipes/sg2im-narrow.toml")),
        ("grid2im-narrow", include_str!("grid2im/recipes/grid2im-narrow.toml")),
    ];

    fn architecture(&self) -> &BaselineArchitecture {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut BaselineArchitecture {
        &mut self.generator
    }

    fn validate(settings: &Settings<Self>) -> Result<()> {
        let Self { generator, discriminator, losses, attributes } = &settings.recipe;
        settings.data.validate()?;
        discriminator.validate(generator)?;
        losses.validate(generator.kind)?;
        ensure((0.0..=1.0).contains(&attributes.dropout), "dropout", "from 0 to 1")
    }

    fn files(&mut self) -> Vec<&mut PathBuf> {
        Vec::from_iter((self.losses.perceptual > 0.0).then_some(&mut self.losses.vgg))
    }

    fn frozen_weights(&self) -> Result<BTreeMap<String, Array>> {
        let BaselineLosses { perceptual, vgg, .. } = &self.losses;
        if *perceptual > 0.0 { Vgg::PERCEPTUAL.load(vgg) } else { Ok(BTreeMap::new()) }
    }

    fn notice(&self) -> Option<String> {
        (self.losses.perceptual > 0.0).then(|| Vgg::PERCEPTUAL.substitution(&self.losses.vgg))?
    }

    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t> {
        let (recipe, tape) = (&settings.recipe, networks.generator.tape());
        let BaselineArchitecture { size, mask_size, .. } = recipe.generator;
        let graphs = settings.schedule.batch;
        let objects = graphs * settings.data.max_objects;
        let scenes = SceneInputs::new(tape, Capacity { graphs, objects, edges: objects }, classes);
        let canvas = Canvas::new(tape, scenes.rows(), graphs);
        let truth = Truth::new(tape, scenes.rows(), graphs, size, mask_size);
        let inputs = scenes.ports().and(canvas.ports()).and(truth.ports());
        Objective { inputs, losses: Step { recipe, networks, scenes, canvas, truth }.losses() }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        let BaselineArchitecture { size, mask_size, .. } = settings.recipe.generator;
        let mut rng = key.rng();
        let pictures = (0..settings.schedule.batch)
            .map(|_| data.sample_scene(&mut rng, size, &settings.augment))
            .collect::<Result<Vec<_>, _>>()?;
        let is_placed = !rng.random_bool(settings.recipe.attributes.dropout);
        let describe = |Picture { layout, .. }: &Picture| {
            let placements = regions(layout).map(|region| Placement::of(&region, size));
            (layout.random_graph(&mut rng), placements.collect::<Vec<_>>())
        };
        let described: Vec<_> = pictures.iter().map(describe).collect();
        let scenes = described.iter().zip(0..).map(|((graph, placements), index)| Scene {
            graph,
            key: key.child(index),
            placements: is_placed.then_some(placements),
        });
        let scenes: Vec<_> = scenes.collect();
        let truth = Truth::arrays(&pictures, mask_size, &mut rng);
        Ok(SceneInputs::arrays(&scenes, data.vocabulary().len())
            .and(Canvas::arrays(&scenes))
            .and(truth))
    }

    fn review(
        gpu: &Gpu,
        model: BaselineModel,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        let vocabulary = model.vocabulary.clone();
        let scores =
            evaluate_layouts(gpu, model.clone().into(), data, None, REVIEWED_SCENES)?.model;
        let mut sampler = BaselineSampler::new(gpu, model)?;
        let (count, size) = (PREVIEWED_SCENES.min(data.len()), sampler.size());
        let side = PREVIEW_SIDE.max(size) as u32;
        let tiles = (0..count).map(|nth| {
            let (graph, truth) = scene(data, nth * data.len() / count, size, &vocabulary)?;
            let mut images = vec![truth.color_image(&vocabulary)];
            for drawn in sampler.sample(&[(&graph, NoiseKey::new(nth as u64))])? {
                images.extend([drawn.layout.color_image(&vocabulary), drawn.picture()]);
            }
            let enlarged = |image| imageops::resize(image, side, side, FilterType::Nearest);
            let images = images.iter().map(enlarged).collect();
            Ok(Tile { images, caption: graph.describe(&vocabulary) })
        });
        Ok((sheet(&tiles.collect::<Result<Vec<_>>>()?, 3), scores.named()))
    }
}
