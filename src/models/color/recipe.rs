//! Training COLoR.

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::discriminator::Pairs;
use super::{LayoutArchitecture, Norms, PairDiscriminator};
use crate::autograd::Verdict::{Fake, Real};
use crate::data::{Dataset, Need};
use crate::error::{Result, ensure};
use crate::family::{Model, NoiseKey};
use crate::gpu::Gpu;
use crate::models::shared::graph_batch::{Capacity, GraphBatch, GraphInputs};
use crate::models::shared::training_graphs::{EdgeCounts, mask_arrays};
use crate::nn::Inputs;
use crate::train::{Batch, Networks, Objective, Recipe, Settings, ensure_weights, review_layouts};

/// The networks and losses that train a layout model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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

/// The weights of a layout model's losses. Zero leaves one out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayoutLosses {
    /// The discriminator's verdict on each edge's pair of layouts.
    pub adversarial: f32,
    /// The cross-entropy of the relation that it sees in them.
    pub relation: f32,
    /// Whether it learns relations from generated pairs too, whose label may be untrue.
    pub relation_on_generated: bool,
    /// Coverage and overlap.
    pub regularizer: f32,
    /// The distance to the true layouts.
    pub l1: f32,
    /// Files of 0.6.0 name it.
    #[serde(default, skip_serializing)]
    shape: f32,
    /// The relation rule, made differentiable.
    pub geometry: f32,
    /// By how much of the layout's side a relation should hold.
    pub margin: f32,
    /// How far each object's strongest pixels are from belonging to it wholly.
    pub visibility: f32,
    /// The share of the pixels that count as its strongest.
    pub visible_share: f32,
    /// Whether the losses see the layouts before their smooth doublings, which is much cheaper.
    #[serde(default)]
    pub before_smoothing: bool,
}

impl LayoutLosses {
    fn validate(&self) -> Result<()> {
        let Self { adversarial, relation, regularizer, l1, geometry, visibility, .. } = *self;
        ensure_weights(&[adversarial, relation, regularizer, l1, geometry, visibility])?;
        ensure((0.0..1.0).contains(&self.margin), "margin", "from 0 to below 1")?;
        ensure((0.0..=1.0).contains(&self.visible_share), "visible_share", "from 0 to 1")
    }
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

impl Recipe for LayoutRecipe {
    type Architecture = LayoutArchitecture;
    const NEED: Need = Need::Scenes;
    const BUILT_IN: &[(&str, &str)] = &[
        ("default", include_str!("recipes/default.toml")),
        ("paper", include_str!("recipes/paper.toml")),
        ("coco", include_str!("recipes/coco.toml")),
        ("no-discriminator", include_str!("recipes/no-discriminator.toml")),
        ("no-l1", include_str!("recipes/no-l1.toml")),
    ];

    fn architecture(&self) -> &LayoutArchitecture {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut LayoutArchitecture {
        &mut self.generator
    }

    fn validate(settings: &Settings<Self>) -> Result<()> {
        let Self { discriminator, losses, edges, .. } = &settings.recipe;
        discriminator.validate()?;
        losses.validate()?;
        edges.validate(&settings.data)?;
        let trained_size = settings.recipe.trained().size;
        ensure(
            trained_size >= 32,
            "smooth_doublings",
            "few enough to leave a side of 32 for `before_smoothing`",
        )
    }

    fn notice(&self) -> Option<String> {
        (self.losses.shape > 0.0 || self.discriminator.classes_at_every_layer).then(|| {
            "warning: `shape` and `classes_at_every_layer` no longer have any effect".into()
        })
    }

    fn migrate(name: String) -> String {
        PairDiscriminator::migrate(name)
    }

    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t> {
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

        let real = owners.masks(selectors);
        let fake = generator.layouts(&networks.generator, &graph, classes, Norms::Layers);
        let [on_real, on_fake] = discriminator.judge(&networks.discriminator, [real, fake], pairs);
        let fake_relation = on_fake.relation.cross_entropy(relations);
        let boxes = fake.soft_box();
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
            (
                "geometry",
                weight.geometry,
                boxes.gather(pairs.ends).relation_loss(relations, weight.margin),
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
        let inputs = Inputs::new([
            ("owners", owners),
            ("selectors", selectors),
            ("classes", pairs.object_classes),
            ("ends", pairs.ends),
            ("relations", relations),
        ])
        .and(graph.ports());
        Objective { inputs, losses: [generator_losses, discriminator_losses] }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        data.ensure(Need::Scenes)?;
        let (generator, mut rng) = (&settings.recipe.trained(), key.rng());
        let scene = |_| {
            let layout = data.sample_layout(&mut rng, generator.size, &settings.augment);
            let graph = settings.recipe.edges.graph(&layout, &mut rng);
            (layout, graph)
        };
        let scenes: Vec<_> = (0..settings.schedule.batch).map(scene).collect();
        let keyed: Vec<_> =
            scenes.iter().zip(0..).map(|((_, graph), index)| (graph, key.child(index))).collect();
        let batch = GraphBatch::new(&keyed, data.vocabulary().len(), generator);
        let [ends, relations] = batch.edges();
        let pairs = [("classes", batch.object_classes()), ("ends", ends), ("relations", relations)];
        let truth = mask_arrays(scenes.iter().map(|(layout, _)| layout)).and(Batch::new(pairs));
        Ok(truth.and(batch.into_arrays()))
    }

    fn review(
        gpu: &Gpu,
        model: Model<LayoutArchitecture>,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        review_layouts(gpu, model.into(), data)
    }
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
            let objective = LayoutRecipe::record(&settings, &networks, data.vocabulary().len());
            for (net, terms) in nets.iter().zip(objective.losses) {
                let loss = terms.iter().map(|term| term.2).reduce(|a, b| a + b).unwrap();
                let rate = tape.input(loss.shape());
                Adam::backward(net, loss, AdamSettings::default()).update(net, rate);
            }
            assert_eq!(tape.plan(options).err().map(|error| error.to_string()), None, "{size}");

            let batch = settings.batch(&data, 0).unwrap();
            assert_eq!(batch.iter().len(), objective.inputs.iter().len());
            for (name, port) in objective.inputs.iter() {
                let array = batch.get(name).unwrap();
                assert!((1..=port.shape().values().capacity()).contains(&array.len()), "{size}");
            }
        }
    }
}
