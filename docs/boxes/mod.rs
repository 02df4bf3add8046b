//! A toy family: each class has one learned box, whatever the graph says.

use image::RgbImage;
use serde::{Deserialize, Serialize};

use crate::autograd::{Indices, Tape, Tensor};
use crate::data::{Dataset, Need};
use crate::error::Result;
use crate::family::{Architecture, DrawLayouts, Family, Model, NoiseKey, ensure_size};
use crate::gpu::Gpu;
use crate::nn::{Inputs, Mode, Runner, Scope, Weights};
use crate::scene::{Graph, SoftLayout};
use crate::train::{Batch, Networks, Objective, Recipe, Settings, review_layouts};

/// The `[generator]` of its recipes, which its files keep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Boxes {
    size: usize,
}

/// The network: the left, top, right and bottom of each object, as shares of the side.
fn corners<'t>(net: &Scope<'t>, objects: Indices<'t>, classes: usize) -> Tensor<'t> {
    net.at("corners").embedding(objects, classes, 4).sigmoid()
}

impl Architecture for Boxes {
    const KIND: &str = "box model";

    fn size(&self) -> usize {
        self.size
    }

    fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    fn validate(&self) -> Result<()> {
        ensure_size(self.size)
    }

    fn declare_weights(&self, net: &Scope, classes: usize) {
        corners(net, net.tape().indices(1, 1, 1), classes);
    }
}

struct Sampler {
    size: usize,
    runner: Runner,
}

impl Family for Boxes {
    type Role = dyn DrawLayouts;

    fn load(gpu: &Gpu, model: Model<Self>) -> Result<Box<dyn DrawLayouts>> {
        let (tape, weights) = (Tape::new(), Weights::loaded(model.arrays));
        let objects = tape.indices(tape.rows(Graph::MAX_OBJECTS), 1, 1);
        let net = weights.scope(&tape, Mode::Inference);
        let corners = corners(&net, objects, model.vocabulary.len());
        let runner = Runner::new(gpu, Inputs::new([("objects", objects)]), [corners])?;
        Ok(Box::new(Sampler { size: model.architecture.size, runner }))
    }
}

impl DrawLayouts for Sampler {
    fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>> {
        let size = self.size;
        let plane = |&[left, top, right, bottom]: &[f32; 4]| {
            (0..size * size).map(move |pixel| {
                let [x, y] = [pixel % size, pixel / size].map(|at| (at as f32 + 0.5) / size as f32);
                f32::from((left..right).contains(&x) && (top..bottom).contains(&y))
            })
        };
        let draw = |(graph, _): &(&Graph, NoiseKey)| {
            let classes: Vec<_> = graph.objects.iter().map(|&class| class as u32).collect();
            let [corners] = self.runner.run(&Batch::new([("objects", classes)]))?;
            let values = corners.as_chunks().0.iter().flat_map(plane).collect();
            Ok(SoftLayout { size, objects: graph.objects.len(), values })
        };
        graphs.iter().map(draw).collect()
    }
}

/// Its own sections of a recipe.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BoxRecipe {
    generator: Boxes,
}

impl Recipe for BoxRecipe {
    type Architecture = Boxes;
    const NEED: Need = Need::Scenes;
    const BUILT_IN: &[(&str, &str)] = &[("boxes", include_str!("boxes.toml"))];
    const USUAL: &str = "boxes";

    fn architecture(&self) -> &Boxes {
        &self.generator
    }

    fn architecture_mut(&mut self) -> &mut Boxes {
        &mut self.generator
    }

    fn validate(_: &Settings<Self>) -> Result<()> {
        Ok(())
    }

    fn record<'t>(
        settings: &Settings<Self>,
        networks: &Networks<'t>,
        classes: usize,
    ) -> Objective<'t> {
        let tape = networks.generator.tape();
        let rows = tape.rows(settings.schedule.batch * settings.data.max_objects);
        let (objects, truth) = (tape.indices(rows, 1, 1), tape.indices(rows, 1, 4));
        let loss = corners(&networks.generator, objects, classes).l1_loss(truth.floats());
        // It has no discriminator, so the second list of losses is empty.
        let losses = [vec![("corners", 1.0, loss)], Vec::new()];
        Objective { inputs: Inputs::new([("objects", objects), ("truth", truth)]), losses }
    }

    fn sample(settings: &Settings<Self>, data: &Dataset, key: NoiseKey) -> Result<Batch> {
        let (size, mut rng) = (settings.recipe.generator.size, key.rng());
        let (mut objects, mut truth) = (Vec::new(), Vec::new());
        for _ in 0..settings.schedule.batch {
            let layout = data.sample_layout(&mut rng, size, &settings.augment);
            for (&class, region) in layout.classes.iter().zip(layout.regions()) {
                let Some(region) = region else { continue };
                let edges = [region.left, region.top, region.right, region.bottom];
                objects.push(class as u32);
                truth.extend(edges.map(|edge| (edge as f32 / size as f32).to_bits()));
            }
        }
        Ok(Batch::new([("objects", objects), ("truth", truth)]))
    }

    fn review(
        gpu: &Gpu,
        model: Model<Boxes>,
        data: &Dataset,
    ) -> Result<(RgbImage, Vec<(String, f64)>)> {
        review_layouts(gpu, model.into(), data)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;
    use crate::Generator;
    use crate::eval::evaluate_layouts;
    use crate::family::LayoutModel;
    use crate::train::{Run, Splits, Start};

    #[test]
    fn it_trains_generates_and_is_scored() -> Result<()> {
        let (gpu, folder) = (Gpu::new()?, tempfile::tempdir().unwrap());
        let settings = Settings::<BoxRecipe>::open("boxes")?;
        let split = |name| Dataset::procedural(name, 32, &settings.data);
        let data = Splits { folder: None, training: split("train")?, validation: split("val")? };
        let mut run = Run::new(&gpu, Start::Fresh(settings), &data, folder.path())?;
        run.train(&data, |_| ControlFlow::Continue(()))?;

        let model = LayoutModel::open(folder.path().join("model.safetensors"))?;
        let graph = Graph::parse("sky above sea", model.vocabulary())?;
        let mut generator = Generator::new(&gpu, model.clone(), None)?;
        assert_eq!(
            generator.generate(&[(&graph, NoiseKey::new(0))])?[0].layout.holds(&graph),
            [true]
        );
        let scores = evaluate_layouts(&gpu, model, &data.validation, None, usize::MAX)?.model;
        assert!(scores.coverage > 0.8, "{scores:?}");
        Ok(())
    }
}
