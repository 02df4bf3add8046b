//! Workloads of whole models, through the interfaces that users call.

use super::{Prepared, Runner, Work, Workload};
use crate::autograd::Options;
use crate::data::Dataset;
use crate::error::Result;
use crate::gpu::{Gpu, Program};
use crate::models::Architecture;
use crate::train::{Batch, LayoutRecipe, Recipe, RendererRecipe, Settings, Trainer};

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        training::<LayoutRecipe>("layout-step-32", "default", 32),
        training::<LayoutRecipe>("layout-step-128", "default", 128),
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
}

#[cfg(feature = "bundled")]
mod generation {
    use super::*;
    use crate::Generator;
    use crate::models::{Model, NoiseKey};
    use crate::scene::Graph;

    /// One graph to one picture on the host, with the bundled models and one try.
    struct Generation(Generator, Graph);

    pub(super) fn prepare(gpu: &Gpu, _: Options) -> Result<Prepared> {
        let mut generator =
            Generator::new(gpu, Model::open("outdoor")?, Some(Model::open("outdoor")?))?;
        generator.tries = 1;
        let text = "sky above mountain, mountain above field, tree left of mountain";
        let graph = Graph::parse(text, generator.vocabulary())?;
        Ok(Prepared::new(gpu, Generation(generator, graph), Work::default()))
    }

    impl Runner for Generation {
        fn run(&mut self, times: usize) -> Result<()> {
            (0..times as u64)
                .try_for_each(|seed| self.0.generate(&[(&self.1, NoiseKey::new(seed))]).map(drop))
        }

        fn program(&mut self) -> Option<&mut Program> {
            None
        }
    }
}
