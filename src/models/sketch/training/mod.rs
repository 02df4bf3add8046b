//! Training a sketching layout model.
//!
//! The sketcher learns to undo noise on true sketches, and the inker to draw true layouts from them.
//! A tracer learns to redraw the borders of blurred true layouts. None sees another's work, so all
//! learn from the first step.

mod batch;
mod discriminator;
mod examples;
mod tracing;

use image::RgbImage;
use serde::{Deserialize, Serialize};

pub use self::discriminator::SceneDiscriminator;
use super::{FINAL_SHARPNESS, InkerInputs, Sketch, SketchArchitecture, SketcherInputs};
use crate::autograd::Verdict::{self, Fake, Real};
use crate::autograd::{Convolution, Shape, Tensor};
use crate::data::{Dataset, Need};
use crate::error::{Result, ensure};
use crate::family::{Model, NoiseKey};
use crate::gpu::Gpu;
use crate::models::shared::graph_batch::Capacity;
use crate::models::shared::training_graphs::EdgeCounts;
use crate::nn::{Inputs, Scope};
use crate::train::{
    Batch, Networks, Objective, Recipe, Settings, Term, ensure_weights, review_layouts,
};

/// The networks and losses that train a sketching model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SketchRecipe {
    /// The network to train.
    pub generator: SketchArchitecture,
    /// The inker's adversary.
    pub discriminator: SceneDiscriminator,
    /// What they descend.
    pub losses: SketchLosses,
    /// How many edges the training graphs have.
    pub edges: EdgeCounts,
    /// The scenes that the sketcher learns from.
    pub sketches: SketchExamples,
}

/// The weights of a sketching model's losses. Zero leaves one out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SketchLosses {
    /// The sketcher's squared error, on boxes and on masks.
    pub flow: f32,
    /// The relation rule, made differentiable, on the sketches that it expects.
    pub geometry: f32,
    /// By how much of the layout's side a relation should hold.
    pub margin: f32,
    /// The inker's squared error on each pixel's owner.
    pub owners: f32,
    /// Its error in centroids, areas and boxes.
    pub placement: f32,
    /// Its error in the lengths of outlines, without which it draws them too smooth.
    pub outline: f32,
    /// The discriminator's verdict on its layouts.
    pub adversarial: f32,
}

/// How scenes become a sketcher's examples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SketchExamples {
    /// How many scenes are sketched for each one of the batch, which is also inked.
    pub per_layout: usize,
    /// The share of scenes in which two pieces of one stuff become two objects, as in
    /// `tree#1 left of tree#2`.
    pub split_share: f32,
}

/// The discriminator sees logits this much steeper, so that borders are as sharp as pooled true ones.
const SHARPNESS: f32 = 3.0;

impl Recipe for SketchRecipe {
    type Architecture = SketchArchitecture;
    const NEED: Need = Need::Scenes;
    const KIND: &str = "sketching layout model";
    const BUILT_IN: &[(&str, &str)] = &[
        ("sketch", include_str!("../recipes/sketch.toml")),
        ("outdoor", include_str!("../recipes/outdoor.toml")),
    ];
    const USUAL: &str = "sketch";

    fn architecture(&self) -> &SketchArchitecture {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut SketchArchitecture {
        &mut self.generator
    }

    /// The model gains this recipe's tracer, or just its temperatures if it has one already.
    fn architecture_from(&self, initial: &SketchArchitecture) -> SketchArchitecture {
        let mut architecture = initial.clone();
        if let Some(own) = &self.generator.tracer {
            architecture.tracer.get_or_insert_with(|| own.clone()).temperatures =
                own.temperatures.clone();
        }
        architecture
    }

    fn validate(settings: &Settings<Self>) -> Result<()> {
        let Self { discriminator, losses, edges, sketches, .. } = &settings.recipe;
        let SketchLosses { flow, geometry, margin, owners, placement, outline, adversarial } =
            *losses;
        discriminator.validate()?;
        edges.validate(&settings.data)?;
        ensure_weights(&[flow, geometry, owners, placement, outline, adversarial])?;
        ensure((0.0..1.0).contains(&margin), "margin", "from 0 to below 1")?;
        ensure((1..=256).contains(&sketches.per_layout), "per_layout", "from 1 to 256")?;
        ensure((0.0..=1.0).contains(&sketches.split_share), "split_share", "from 0 to 1")
    }

    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t> {
        let (recipe, batch) = (&settings.recipe, settings.schedule.batch);
        let capacity = |graphs| {
            let objects = graphs * settings.data.max_objects;
            Capacity { graphs, objects, edges: objects * recipe.edges.rounds() }
        };
        let mut objective = recipe.inking(networks, capacity(batch), classes);
        let sketched = capacity(batch * recipe.sketches.per_layout);
        let (inputs, losses) = recipe.sketching(&networks.generator, sketched, classes);
        objective.inputs = objective.inputs.and(inputs.within("sketcher"));
        objective.losses[0].extend(losses);
        if let Some(tracer) = &recipe.generator.tracer {
            let (inputs, loss) = tracing::record(tracer, &networks.generator, batch, classes);
            objective.inputs = objective.inputs.and(inputs);
            objective.losses[0].push(loss);
        }
        objective
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        batch::sample(settings, data, key)
    }

    fn review(
        gpu: &Gpu,
        model: Model<SketchArchitecture>,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        review_layouts(gpu, model.into(), data)
    }
}

impl SketchRecipe {
    fn sketching<'t>(
        &self,
        net: &Scope<'t>,
        capacity: Capacity,
        classes: usize,
    ) -> (Inputs, Vec<Term<'t>>) {
        let (inputs, weight) = (SketcherInputs::new(net.tape(), capacity), &self.losses);
        let codes = inputs.objects.codes;
        let [wanted, time_left] =
            [(); 2].map(|()| net.tape().indices(codes.shape().rows, 1, Sketch::VALUES));

        let velocities = self.generator.velocities(net, &inputs, classes);
        let error = |range: std::ops::Range<usize>| {
            let part = |codes| Sketch::part(codes, range.clone(), |_| 1.0);
            part(velocities).squared_loss(part(wanted.floats()))
        };
        let expected = velocities * time_left.floats() + codes.floats();
        let pairs = Sketch::decoded(expected, Sketch::BOX).relu().gather(inputs.ends);
        let losses = vec![
            ("boxes", weight.flow, error(Sketch::BOX)),
            ("masks", weight.flow, error(Sketch::BOX.end..Sketch::VALUES)),
            ("geometry", weight.geometry, pairs.relation_loss(inputs.relations, weight.margin)),
        ];
        (inputs.ports().with("velocities", wanted).with("time_left", time_left), losses)
    }

    fn inking<'t>(
        &self,
        networks: &Networks<'t>,
        capacity: Capacity,
        classes: usize,
    ) -> Objective<'t> {
        let (tape, generator, weight) = (networks.generator.tape(), &self.generator, &self.losses);
        let inputs = InkerInputs::new(tape, capacity);
        let (objects, size) = (inputs.objects, generator.size);
        let rows = objects.classes.shape().rows;
        let (owners, selectors) =
            (tape.indices(capacity.graphs, size, size / 4), tape.indices(rows, 1, 2));

        let truth = owners.masks(selectors).to_images();
        let real = truth.average_pool(1 << generator.smooth_doublings).to_planes();
        let logits = generator.ink(&networks.generator, &inputs, classes).to_planes();
        let [likely, fake, final_layouts] = [1.0, SHARPNESS, FINAL_SHARPNESS]
            .map(|sharpness| (logits * sharpness).softmax_across(objects.scenes));
        // Soft ripples would pass for outline, and pooling shortens the true one.
        let outline_error = outlines(final_layouts.to_images()).l1_loss_per(outlines(truth), rows);
        let [on_real, on_fake] = [real, fake].map(|planes| {
            let (net, scenes) = (&networks.discriminator, (objects.scenes, capacity.graphs));
            self.discriminator.judge(net, planes, (objects.classes, classes), scenes)
        });
        let verdict = |maps: &[Tensor<'t>], verdict: Verdict| {
            let first = maps[0].logistic_loss(verdict);
            maps[1..].iter().fold(first, |sum, map| sum + map.logistic_loss(verdict))
                * (maps.len() as f32).recip()
        };
        let generator_losses = vec![
            ("owners", weight.owners, likely.squared_loss(real)),
            ("placement", weight.placement, fake.soft_box().l1_loss_per(real.soft_box(), rows)),
            ("outline", weight.outline, outline_error),
            ("adversarial", weight.adversarial, verdict(&on_fake, Real)),
        ];
        let discriminator_losses = vec![
            ("judge_real", weight.adversarial, verdict(&on_real, Real)),
            ("judge_fake", weight.adversarial, verdict(&on_fake, Fake)),
        ];
        Objective {
            inputs: inputs.ports().with("owners", owners).with("selectors", selectors),
            losses: [generator_losses, discriminator_losses],
        }
    }
}

/// For each mask, the lengths of its left, right, upper and lower edges, as shares of the side.
fn outlines(masks: Tensor<'_>) -> Tensor<'_> {
    #[rustfmt::skip]
    let rises = [
        -1.0,  1.0, -1.0,  1.0,    1.0, -1.0, 0.0, 0.0,
         0.0,  0.0,  1.0, -1.0,    0.0,  0.0, 0.0, 0.0,
    ];
    let filter = masks.tape().constant(Shape::new(2, 2, 1, 4), &rises);
    let edges = masks.conv(filter, Convolution { kernel: 2, stride: 1, padding: 0 });
    edges.relu().global_average() * edges.shape().width as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Precision, Tape};

    #[test]
    fn outlines_of_a_bar_that_comes_in_from_the_left() {
        let tape = Tape::new();
        let bar = [[0.0; 4], [1.0, 1.0, 0.0, 0.0], [0.0; 4], [0.0; 4]].concat();
        let lengths = outlines(tape.constant(Shape::new(1, 4, 4, 1), &bar)).port();
        let mut program = tape.compile(&Gpu::new().unwrap(), Precision::Full).unwrap();
        program.run().unwrap();
        let thirds = program.read(lengths).unwrap().into_iter().map(|share| (3.0 * share).round());
        assert_eq!(thirds.collect::<Vec<_>>(), [0.0, 1.0, 2.0, 2.0]);
    }
}
