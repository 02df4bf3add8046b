//! Training steps, through the interface that users call.

use super::{Fixture, Prepared, Timed, Work, Workload};
use crate::autograd::Options;
use crate::data::Dataset;
use crate::error::Result;
use crate::family::Architecture;
use crate::gpu::{Gpu, Program};
use crate::nn::Array;
use crate::train::{Batch, LayoutRecipe, Recipe, RendererRecipe, Settings, SketchRecipe, Trainer};

pub(super) fn workloads() -> Vec<Workload> {
    vec![
        training::<LayoutRecipe>("layout-step-32", "default", 32),
        training::<LayoutRecipe>("layout-step-128", "default", 128),
        training::<LayoutRecipe>("layout-paper-step-32", "paper", 32),
        training::<SketchRecipe>("sketch-step-128", "sketch", 128),
        training::<RendererRecipe>("renderer-step-128", "default", 128),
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

impl<R: Recipe> Timed for Steps<R> {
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
            fixture.add_words(&format!("batch/{index}"), batch.iter().map(|array| array.1));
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
