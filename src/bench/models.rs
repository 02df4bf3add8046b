//! Workloads of whole models, through the interfaces that users call.

use super::{Fixture, Prepared, Runner, Work, Workload};
use crate::autograd::Options;
use crate::data::Dataset;
use crate::error::Result;
use crate::gpu::{Gpu, Program};
use crate::models::Architecture;
use crate::nn::Array;
use crate::train::{Batch, LayoutRecipe, Recipe, RendererRecipe, Settings, Trainer};

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        training::<LayoutRecipe>("layout-step-32", "default", 32),
        training::<LayoutRecipe>("layout-step-128", "default", 128),
        training::<LayoutRecipe>("layout-paper-step-32", "paper", 32),
        training::<RendererRecipe>("renderer-step-128", "default", 128),
        #[cfg(feature = "bundled")]
        Workload::new("generate", generation::prepare),
    ]
}

/// Steps that each upload a batch of the built-in scenes.
struct Steps<R> {
    trainer: Trainer<R>,
    batches: Vec<Batch>,
}

const BATCHES: usize = 4;

fn training<R: Recipe + 'static>(name: &str, recipe: &'static str, size: usize) -> Workload {
    Workload::new(name, move |gpu: &Gpu, options: Options| {
        let mut settings = Settings::<R>::open(recipe)?;
        settings.recipe.architecture_mut().set_size(size);
        settings.schedule.precision = options.target.precision;
        let data = Dataset::procedural("val", size, &settings.data)?;
        let batches =
            (0..BATCHES).map(|step| settings.batch(&data, step)).collect::<Result<_>>()?;
        let trainer = Trainer::new(gpu, options, settings, data.vocabulary().len(), None)?;
        Ok(Prepared::new(gpu, Steps { trainer, batches }, Work::default()))
    })
}

impl<R: Recipe> Runner for Steps<R> {
    fn run(&mut self, times: usize) -> Result<()> {
        self.batches.iter().cycle().take(times).try_for_each(|batch| self.trainer.step(0, batch))
    }

    fn program(&mut self) -> Option<&mut Program> {
        Some(self.trainer.program())
    }

    fn fixture(&mut self) -> Result<Option<Fixture>> {
        let Self { trainer, batches } = self;
        let mut fixture = Fixture::default();
        fixture.set("settings", trainer.settings())?;
        for (index, batch) in batches.iter().enumerate() {
            fixture.add_words(&format!("batch/{index}"), batch.arrays());
        }
        // Biases and modulations start at zero, where a mistake in their use would not show.
        trainer.step(0, &batches[1])?;
        fixture.add_all("weights", trainer.weights()?);
        trainer.step(0, &batches[0])?;
        fixture.add_all("expected/weights", trainer.weights()?);
        fixture.add_all("expected/gradients", trainer.gradients()?);
        for (name, loss) in trainer.losses()? {
            let loss = Array { dimensions: Vec::new(), values: vec![loss as f32] };
            fixture.add(format!("expected/losses/{name}"), loss);
        }
        Ok(Some(fixture))
    }
}

#[cfg(feature = "bundled")]
mod generation {
    use super::*;
    use crate::Generator;
    use crate::models::{GraphBatch, LayoutModel, LayoutSampler, Model, NoiseKey, RendererModel};
    use crate::scene::Graph;

    /// One graph to one picture on the host, with the bundled models and one try.
    struct Generation {
        gpu: Gpu,
        generator: Generator,
        graph: Graph,
    }

    fn models() -> Result<(LayoutModel, RendererModel)> {
        Ok((Model::open("outdoor")?, Model::open("outdoor")?))
    }

    pub(super) fn prepare(gpu: &Gpu, _: Options) -> Result<Prepared> {
        let (layouts, renderer) = models()?;
        let mut generator = Generator::new(gpu, layouts, Some(renderer.into()))?;
        generator.tries = 1;
        let text = "sky above mountain, mountain above field, tree left of mountain";
        let graph = Graph::parse(text, generator.vocabulary())?;
        Ok(Prepared::new(gpu, Generation { gpu: gpu.clone(), generator, graph }, Work::default()))
    }

    impl Runner for Generation {
        fn run(&mut self, times: usize) -> Result<()> {
            (0..times as u64).try_for_each(|seed| {
                self.generator.generate(&[(&self.graph, NoiseKey::new(seed))]).map(drop)
            })
        }

        fn program(&mut self) -> Option<&mut Program> {
            None
        }

        fn fixture(&mut self) -> Result<Option<Fixture>> {
            let ((layouts, renderer), key) = (models()?, NoiseKey::new(0));
            let mut fixture = Fixture::default();
            fixture.set("layout", &layouts.architecture)?;
            fixture.set("renderer", &renderer.architecture)?;
            fixture.add_all("weights/layout", layouts.arrays.clone());
            fixture.add_all("weights/renderer", renderer.arrays);

            let first_try = [(&self.graph, key.child(0))];
            let graph =
                GraphBatch::new(&first_try, layouts.vocabulary.len(), &layouts.architecture);
            fixture.add_words("graph", &graph.into_arrays());
            for soft in LayoutSampler::new(&self.gpu, layouts)?.sample(&first_try)? {
                let dimensions = vec![soft.objects, soft.size, soft.size];
                fixture.add("expected/layouts", Array { dimensions, values: soft.values });
            }
            for sample in self.generator.generate(&[(&self.graph, key)])? {
                let (size, owners) = (sample.layout.size, sample.layout.owners.into_iter());
                fixture
                    .add_words("picture", &[key.words().into(), owners.map(u32::from).collect()]);
                let values = sample.picture.unwrap_or_default().iter().map(|&v| v.into()).collect();
                fixture.add("expected/picture", Array { dimensions: vec![size, size, 3], values });
            }
            Ok(Some(fixture))
        }
    }
}
