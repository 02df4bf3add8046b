//! Training a layout model.

mod settings;
mod shape_loss;

use image::RgbImage;
use serde::{Deserialize, Serialize};

pub use self::settings::{EdgeCounts, LayoutLosses};
use self::shape_loss::shape_loss;
use super::{Batch, Game, Networks, PairDiscriminator, Recipe, Settings};
use crate::autograd::Verdict::{Fake, Real};
use crate::data::{Dataset, Need};
use crate::error::{Result, ensure};
use crate::eval::{evaluate_layouts, scene};
use crate::figure::{Tile, sheet};
use crate::gpu::Gpu;
use crate::models::pair_discriminator::Pairs;
use crate::models::{
    Capacity, GraphBatch, GraphInputs, LayoutArchitecture, LayoutModel, LayoutSampler, NoiseKey,
    Norms,
};
use crate::scene::Layout;

/// The networks and losses that train a layout model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutRecipe {
    /// The network to train.
    pub generator: LayoutArchitecture,
    /// Its adversary.
    pub discriminator: PairDiscriminator,
    /// What both descend.
    pub losses: LayoutLosses,
    /// How many edges the training graphs have.
    pub edges: EdgeCounts,
}

impl LayoutRecipe {
    /// The generator as the losses see it. Its weights are the same, since smoothing has none.
    fn trained(&self) -> LayoutArchitecture {
        let mut generator = self.generator.clone();
        if self.losses.before_smoothing {
            (generator.size, generator.smooth_doublings) = (generator.unsmoothed_size(), 0);
        }
        generator
    }
}

/// The paper's lambda.
const OVERLAP_WEIGHT: f32 = 0.4;
const REVIEWED_SCENES: usize = 256;
const PREVIEWED_SCENES: usize = 12;
const PREVIEW_SIDE: usize = 128;

impl Recipe for LayoutRecipe {
    type Architecture = LayoutArchitecture;
    const NEED: Need = Need::Scenes;
    const BUILT_IN: &[(&str, &str)] = &[
        ("default", include_str!("../recipes/layout-default.toml")),
        ("paper", include_str!("../recipes/layout-paper.toml")),
        ("coco", include_str!("../recipes/layout-coco.toml")),
        ("no-discriminator", include_str!("../recipes/layout-no-discriminator.toml")),
        ("no-l1", include_str!("../recipes/layout-no-l1.toml")),
    ];

    fn architecture(&self) -> &LayoutArchitecture {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut LayoutArchitecture {
        &mut self.generator
    }

    fn trains(architecture: &LayoutArchitecture) -> bool {
        architecture.sketch_steps.is_none()
    }

    fn validate(settings: &Settings<Self>) -> Result<()> {
        let Self { generator, discriminator, losses, edges } = &settings.recipe;
        ensure(
            Self::trains(generator),
            "the recipe",
            "based on `sketch`, for a model with `sketch_steps`",
        )?;
        discriminator.validate()?;
        losses.validate()?;
        edges.validate(&settings.data)?;
        ensure(
            settings.schedule.batch.is_multiple_of(losses.draws()),
            "batch",
            "even, with the `shape` loss",
        )?;
        let trained_size = settings.recipe.trained().size;
        ensure(
            trained_size >= 32,
            "smooth_doublings",
            "few enough to leave a side of 32 for `before_smoothing`",
        )
    }

    fn record<'t>(settings: &Settings<Self>, networks: &Networks<'t>, classes: usize) -> Game<'t> {
        let Self { discriminator, losses: weight, edges, .. } = &settings.recipe;
        let generator = &settings.recipe.trained();
        let (tape, size, graphs) =
            (networks.generator.tape(), generator.size, settings.schedule.batch);
        let objects = graphs * settings.data.max_objects;
        let capacity = Capacity { graphs, objects, edges: objects * edges.rounds() };
        let graph = GraphInputs::new(tape, capacity, generator);
        let (objects, edges) = (graph.object_nodes.shape().rows, tape.rows(capacity.edges));
        let (owners, selectors) =
            (tape.indices(graphs, size, size / 4), tape.indices(objects, 1, 2));
        let pairs = Pairs {
            object_classes: tape.indices(objects, 1, 1),
            classes,
            ends: tape.indices(edges, 1, 2),
        };
        let relations = tape.indices(edges, 1, 1);
        let twins = tape.indices(objects, 1, 1);

        let real = owners.masks(selectors);
        let fake = generator.layouts(&networks.generator, &graph, classes, Norms::Layers);
        let [on_real, on_fake] = discriminator.judge(&networks.discriminator, [real, fake], pairs);
        let fake_relation = on_fake.relation.cross_entropy(relations);
        let boxes = [real, fake].map(|layouts| layouts.soft_box());
        let strongest = ((weight.visible_share * (size * size) as f32) as usize).max(1);

        let generator_losses = vec![
            ("adversarial", weight.adversarial, on_fake.real.logistic_loss(Real)),
            ("relation", weight.relation, fake_relation),
            (
                "regularizer",
                weight.regularizer,
                fake.coverage_loss(graph.scenes, graphs.into(), OVERLAP_WEIGHT),
            ),
            ("l1", weight.l1, fake.l1_loss_per(real, (graphs * size * size).into())),
            ("shape", weight.shape, shape_loss(boxes, twins)),
            (
                "geometry",
                weight.geometry,
                boxes[1].gather(pairs.ends).relation_loss(relations, weight.margin),
            ),
            ("invisibility", weight.visibility, fake.top_mean(strongest).hinge_loss(Real)),
        ];
        let on_generated = if weight.relation_on_generated { weight.relation } else { 0.0 };
        let discriminator_losses = vec![
            ("judge_real", weight.adversarial, on_real.real.logistic_loss(Real)),
            ("judge_fake", weight.adversarial, on_fake.real.logistic_loss(Fake)),
            ("judge_real_relation", weight.relation, on_real.relation.cross_entropy(relations)),
            ("judge_fake_relation", on_generated, fake_relation),
        ];
        let own_inputs = [owners, selectors, pairs.object_classes, pairs.ends, relations];
        let inputs = own_inputs
            .map(|indices| indices.port())
            .into_iter()
            .chain(graph.ports())
            .chain((weight.draws() == 2).then(|| twins.port()))
            .collect();
        Game { inputs, losses: [generator_losses, discriminator_losses] }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        let (generator, draws) = (&settings.recipe.trained(), settings.recipe.losses.draws());
        data.ensure(Need::Scenes)?;
        let mut rng = key.rng();
        let (mut scenes, mut twins) = (Vec::new(), Vec::new());
        for _ in 0..settings.schedule.batch / draws {
            let layout = data.sample_layout(&mut rng, generator.size, &settings.augment);
            let graph = settings.recipe.edges.graph(&layout, &mut rng);
            let (first, count) = (twins.len() as u32, layout.classes.len() as u32);
            twins.extend((first + count..first + 2 * count).chain(first..first + count));
            scenes.extend(std::iter::repeat_n((layout, graph), draws));
        }
        let keyed: Vec<_> =
            scenes.iter().zip(0..).map(|((_, graph), index)| (graph, key.child(index))).collect();
        let batch = GraphBatch::new(&keyed, data.vocabulary().len(), generator);
        let [owners, selectors] = mask_arrays(scenes.iter().map(|(layout, _)| layout));
        let (classes, [ends, relations]) =
            (batch.object_classes().to_vec(), batch.edges().map(<[u32]>::to_vec));
        Ok(Batch(
            [owners, selectors, classes, ends, relations]
                .into_iter()
                .chain(batch.into_arrays())
                .chain((draws == 2).then_some(twins))
                .collect(),
        ))
    }

    fn review(
        gpu: &Gpu,
        model: LayoutModel,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        let scores = evaluate_layouts(gpu, model.clone(), data, None, REVIEWED_SCENES)?.model;
        let (vocabulary, side) =
            (model.vocabulary.clone(), model.architecture.size.max(PREVIEW_SIDE));
        let mut sampler = LayoutSampler::new(gpu, model)?;
        let count = PREVIEWED_SCENES.min(data.len());
        let tiles = (0..count).map(|nth| {
            let (graph, truth) = scene(data, nth * data.len() / count, side, &vocabulary)?;
            let drawn = sampler.sample(&[0, 1].map(|seed| (&graph, NoiseKey::new(seed))))?;
            let drawn = drawn.iter().map(|soft| soft.enlarged(side).harden(&graph.objects));
            let images =
                [truth].into_iter().chain(drawn).map(|layout| layout.color_image(&vocabulary));
            Ok(Tile { images: images.collect(), caption: graph.describe(&vocabulary) })
        });
        Ok((sheet(&tiles.collect::<Result<Vec<_>>>()?, 3), scores.named()))
    }
}

/// The maps and selectors from which [`masks`](crate::autograd::Indices::masks) makes each object's plane.
pub(super) fn mask_arrays<'a>(layouts: impl Iterator<Item = &'a Layout>) -> [Vec<u32>; 2] {
    let [mut owners, mut selectors] = [Vec::new(), Vec::new()];
    for (map, layout) in (0..).zip(layouts) {
        owners.extend(layout.owners.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        selectors.extend((1..=layout.classes.len() as u32).flat_map(|owner| [map, owner]));
    }
    [owners, selectors]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Options, Precision, Tape};
    use crate::nn::{Adam, AdamSettings, Mode, Weights};

    #[test]
    fn the_paper_recipe_plans_at_every_size_with_all_or_sampled_partners() {
        let options = Options::new(&Gpu::new().unwrap(), Precision::Full);
        let mut settings = Settings::<LayoutRecipe>::open("paper").unwrap();
        let data = Dataset::procedural("val", 32, &settings.data).unwrap();
        for (size, partners) in
            [32, 64, 128, 256].into_iter().flat_map(|s| [(s, None), (s, Some(2))])
        {
            (settings.recipe.generator.size, settings.recipe.generator.partners) = (size, partners);
            let (tape, weights) = (Tape::new(), [0, 1].map(Weights::random));
            let nets = weights.each_ref().map(|weights| weights.scope(&tape, Mode::Training));
            let [generator, discriminator] = nets.clone();
            let [frozen, initial] = nets.clone();
            let networks = Networks { generator, discriminator, frozen, initial };
            let game = LayoutRecipe::record(&settings, &networks, data.vocabulary().len());
            for (net, terms) in nets.iter().zip(game.losses) {
                let loss = terms.iter().map(|term| term.2).reduce(|a, b| a + b).unwrap();
                let rate = tape.input(loss.shape());
                Adam::backward(net, loss, AdamSettings::default()).update(net, rate);
            }
            assert_eq!(tape.plan(options).err().map(|error| error.to_string()), None, "{size}");

            let batch = settings.batch(&data, 0).unwrap();
            assert_eq!(batch.arrays().len(), game.inputs.len());
            for (array, port) in batch.arrays().iter().zip(game.inputs) {
                assert!((1..=port.shape().values().capacity()).contains(&array.len()), "{size}");
            }
        }
    }
}
