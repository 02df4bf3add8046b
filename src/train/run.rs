//! The training loop.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::checkpoint::Fingerprint;
use super::folder::{CHECKPOINT, Folder, MODEL};
use super::prefetch::prefetch;
use super::{Checkpoint, Recipe, Settings, Trainer};
use crate::autograd::Options;
use crate::data::Dataset;
use crate::error::{Error, Result, ensure};
use crate::gpu::Gpu;
use crate::models::Model;

/// The data of a run.
pub struct Splits {
    /// Where it came from, for a resumed run to find it again. None for the built-in scenes.
    pub folder: Option<PathBuf>,
    /// What to learn from.
    pub training: Dataset,
    /// What previews and scores are made of.
    pub validation: Dataset,
}

/// Where a run's weights come from.
pub enum Start<R: Recipe> {
    /// The seed.
    Fresh(Settings<R>),
    /// A model with the same architecture and classes, against a new discriminator.
    From(Settings<R>, Model<R::Architecture>),
    /// The run's own checkpoint, whose number of steps may have been raised.
    Resume(Checkpoint<R>),
}

impl<R: Recipe> Start<R> {
    /// The settings that the run will have.
    pub fn settings(&self) -> &Settings<R> {
        match self {
            Self::Fresh(settings) | Self::From(settings, _) => settings,
            Self::Resume(checkpoint) => &checkpoint.settings,
        }
    }
}

/// How far a run has come.
pub struct Progress<'a> {
    /// The steps submitted.
    pub step: usize,
    /// The losses of a recent step.
    pub losses: &'a [(String, f64)],
    /// The validation scores, at a step that has just made them.
    pub scores: Option<&'a [(String, f64)]>,
}

/// A training run, and the folder that it writes.
pub struct Run<R> {
    /// How many steps lie between checkpoints, each of which comes with scores and a preview.
    pub checkpoint_every: usize,
    gpu: Gpu,
    trainer: Trainer<R>,
    folder: Folder,
    step: usize,
}

/// Reading losses makes the host wait for the device, so it happens only this often.
const LOG_EVERY: usize = 50;

impl<R: Recipe> Run<R> {
    /// Builds the training step, and takes `folder`. A new run never replaces one that is there.
    pub fn new(gpu: &Gpu, start: Start<R>, data: &Splits, folder: &Path) -> Result<Self> {
        let vocabulary = data.training.vocabulary();
        let build = |settings: Settings<R>, initial| {
            // Data that cannot make a batch is refused before the slow work of compiling.
            settings.validate()?;
            settings.batch(&data.training, 0)?;
            Trainer::new(
                gpu,
                Options::new(gpu, settings.schedule.precision),
                settings,
                vocabulary.len(),
                initial,
            )
        };
        let step = if let Start::Resume(checkpoint) = &start { checkpoint.step } else { 0 };
        // A bad folder is refused now, but none is kept through compiling, which users may cut short.
        drop(Folder::claim(folder, step)?);
        let trainer = match start {
            Start::Fresh(settings) => build(settings, None)?,
            Start::From(settings, model) => {
                let same_shape = model.architecture == *settings.recipe.architecture();
                let initial = R::initial_weights(model, vocabulary)?;
                ensure(same_shape, "--init", "a model of the run's size and architecture")?;
                build(settings, Some(initial))?
            }
            Start::Resume(Checkpoint { settings, fingerprint, arrays, .. }) => {
                ensure(
                    fingerprint == Fingerprint::of(&data.training),
                    "DATA",
                    "what the run began with",
                )?;
                ensure(
                    settings.schedule.steps >= step,
                    "steps",
                    &format!("at least the {step} done"),
                )?;
                let mut trainer = build(settings, None)?;
                trainer.restore(&arrays).map_err(Error::in_file(folder.join(CHECKPOINT)))?;
                trainer
            }
        };
        let folder = Folder::claim(folder, step)?;
        let checkpoint_every = trainer.settings().schedule.steps.div_ceil(10).clamp(100, 5000);
        Ok(Self { checkpoint_every, gpu: gpu.clone(), trainer, folder, step })
    }

    /// The steps done so far, and the number to reach.
    pub fn steps(&self) -> (usize, usize) {
        (self.step, self.trainer.settings().schedule.steps)
    }

    /// Trains to the end of the schedule, telling `watch` of every step. If it breaks, the run
    /// saves a checkpoint and returns early.
    pub fn train(
        &mut self,
        data: &Splits,
        mut watch: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        let settings = self.trainer.settings().clone();
        let make_batch = |step| settings.batch(&data.training, step);
        let (mut losses, mut skipped) = (Vec::new(), self.trainer.skipped_steps()?);
        std::thread::scope(|scope| {
            for (step, batch) in prefetch(scope, self.step..settings.schedule.steps, &make_batch) {
                self.trainer.step(step, &batch?)?;
                self.step = step + 1;
                let is_last = self.step == settings.schedule.steps;
                if is_last || self.step.is_multiple_of(LOG_EVERY) {
                    let before = std::mem::replace(&mut skipped, self.trainer.skipped_steps()?);
                    if skipped - before >= LOG_EVERY {
                        return Err(Error::Diverged(self.step));
                    }
                    losses = self.trainer.losses()?;
                    self.folder.log(self.step, &losses)?;
                }
                let stops =
                    watch(Progress { step: self.step, losses: &losses, scores: None }).is_break();
                if is_last || stops || self.step.is_multiple_of(self.checkpoint_every) {
                    let scores = self.save(data)?;
                    let progress =
                        Progress { step: self.step, losses: &losses, scores: Some(&scores) };
                    if watch(progress).is_break() || stops {
                        break;
                    }
                }
            }
            Ok(())
        })
    }

    /// Writes the model, the checkpoint, a preview and the plot, and gives the validation scores.
    fn save(&mut self, data: &Splits) -> Result<Vec<(String, f64)>> {
        let (settings, arrays) = (self.trainer.settings().clone(), self.trainer.snapshot()?);
        if !arrays.values().flat_map(|array| &array.values).all(|value| value.is_finite()) {
            return Err(Error::Diverged(self.step));
        }
        let (vocabulary, counts) = (data.training.vocabulary(), &data.training.summary().classes);
        let model = Model {
            architecture: settings.recipe.architecture().clone(),
            vocabulary: vocabulary.clone(),
            class_counts: vocabulary
                .classes()
                .iter()
                .map(|c| counts.get(&c.name).copied().unwrap_or(0))
                .collect(),
            arrays: R::saved_weights(self.trainer.average()?),
        };
        let fingerprint = Fingerprint::of(&data.training);
        let checkpoint = Checkpoint {
            step: self.step,
            settings,
            data: data.folder.clone(),
            fingerprint,
            arrays,
        };
        // The model goes first, so that it is never behind a checkpoint that says the run is done.
        let bytes = model.to_bytes()?;
        self.folder.write(MODEL, &bytes)?;
        self.folder.write(CHECKPOINT, &checkpoint.to_bytes()?)?;

        let (preview, scores) =
            R::review(&self.gpu, Model::from_bytes(&bytes, MODEL)?, &data.validation)?;
        self.folder.write_image(&format!("previews/{:06}.png", self.step), &preview)?;
        if !scores.is_empty() {
            self.folder.log(self.step, &scores)?;
        }
        self.folder.write_plot()?;
        Ok(scores)
    }
}
