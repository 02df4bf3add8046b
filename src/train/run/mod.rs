//! The training loop.

mod save;
mod start;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::start::Start;
use super::fingerprint::Fingerprint;
use super::folder::{CHECKPOINT, Folder, is_published};
use super::prefetch::prefetch;
use super::{Checkpoint, Recipe, Settings, Team, Trainer};
use crate::autograd::Options;
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::gpu::{self, Gpu};
use crate::nn::Array;
use crate::output::Destination;

/// The data of a run.
pub struct Splits {
    /// Where it came from, for a resumed run to find it again. None for the built-in scenes.
    pub folder: Option<PathBuf>,
    /// What to learn from.
    pub training: Dataset,
    /// What previews and scores are made of.
    pub validation: Dataset,
}

/// How far a run has come.
#[non_exhaustive]
pub struct StepReport<'a> {
    /// The steps submitted. They fall back to the last checkpoint when a lost device is rebuilt.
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
    team: Team,
    trainer: Trainer<R>,
    /// Only the team's leader has one.
    folder: Option<Folder>,
    /// Of what the run began with, so that small changes cannot add up.
    fingerprint: Fingerprint,
    step: usize,
    /// Whether there is a checkpoint to go back to.
    is_saved: bool,
    /// Until there is, the generator's first weights, if they are not the seed's.
    initial: Option<Arrays>,
    /// How often the device was lost since the last checkpoint.
    rebuilds: usize,
}

type Arrays = BTreeMap<String, Array>;

/// Reading losses makes the host wait for the device, so it happens only this often.
const LOG_EVERY: usize = 50;
/// A device that is lost more often between two checkpoints would never reach the second.
const MOST_REBUILDS: usize = 3;
const SECONDS_TO_RETURN: usize = 60;

impl<R: Recipe> Run<R> {
    /// Builds the training step, and takes `folder`. A new run never replaces one that is there.
    pub fn new(gpu: &Gpu, start: Start<R>, data: &Splits, folder: &Path) -> Result<Self> {
        Self::in_team(gpu, Team::ALONE, start, data, folder)
    }

    /// As [`new`](Self::new), for each process of `team`. They share out the batches that a step
    /// [accumulates](super::Schedule::accumulate), and the leader alone writes.
    pub fn in_team(
        gpu: &Gpu,
        team: Team,
        start: Start<R>,
        data: &Splits,
        folder: impl Into<Destination>,
    ) -> Result<Self> {
        let folder = &folder.into();
        start.check(team, data, folder.clone())?;
        let step = start.step();
        let (settings, initial, checkpoint) = match start {
            Start::Fresh(settings) => (settings, None, None),
            Start::From(settings, model) => {
                let initial = settings.starting_weights(model, data.training.vocabulary())?;
                (settings, Some(initial), None)
            }
            Start::Resume(checkpoint) => (checkpoint.settings.clone(), None, Some(checkpoint)),
        };
        // Data that cannot make a batch is refused before the slow work of compiling.
        settings.batch(&data.training, 0)?;

        let recorded = checkpoint.as_ref().map(|checkpoint| checkpoint.fingerprint.clone());
        let fingerprint = (recorded.filter(Fingerprint::has_content))
            .unwrap_or_else(|| Fingerprint::of(&settings, &data.training));
        let checkpoint_every = settings.schedule.steps.div_ceil(10).clamp(100, 5000);
        let mut trainer = build(gpu, settings, data, initial.clone())?;
        trainer.share_with(team);
        let mut run = Self {
            checkpoint_every,
            gpu: gpu.clone(),
            team,
            trainer,
            folder: team.leads().then(|| Folder::claim(folder, step)).transpose()?,
            fingerprint,
            step,
            is_saved: false,
            initial,
            rebuilds: 0,
        };
        if let Some(checkpoint) = checkpoint {
            run.restore(&checkpoint).map_err(Error::in_file(folder.path.join(CHECKPOINT)))?;
        }
        Ok(run)
    }

    /// The steps done so far, and the number to reach.
    pub fn steps(&self) -> (usize, usize) {
        (self.step, self.trainer.settings().schedule.steps)
    }

    /// Trains to the end of the schedule, telling `watch` of every step. If it breaks, in any
    /// process of the team, the run saves a checkpoint and returns early.
    ///
    /// A process by itself that loses its device opens it again, and goes back to its last
    /// checkpoint.
    pub fn train(
        &mut self,
        data: &Splits,
        mut watch: impl FnMut(StepReport) -> ControlFlow<()>,
    ) -> Result<()> {
        let (settings, content) =
            (self.trainer.settings().without_paths(), data.training.digests());
        let plan =
            (settings, &self.fingerprint, content.checksum(), self.step, self.checkpoint_every);
        let plan = serde_json::to_string(&plan);
        self.ensure_agreement(plan.ok(), "settings, data or checkpoint")?;

        let mut outcome = self.advance(data, &mut watch);
        while let Err(Error::Engine(gpu::Error::DeviceLost)) = outcome
            && self.team.size() == 1
            && self.rebuilds < MOST_REBUILDS
        {
            self.rebuilds += 1;
            outcome = self.rebuild(data).and_then(|()| self.advance(data, &mut watch));
        }
        outcome
    }

    fn advance(
        &mut self,
        data: &Splits,
        watch: &mut impl FnMut(StepReport) -> ControlFlow<()>,
    ) -> Result<()> {
        if self.is_saved && self.folder.as_ref().is_some_and(|f| !is_published(f.path(), self.step))
        {
            self.publish(data)?;
        }
        let settings = self.trainer.settings().clone();
        let (steps, own) =
            (settings.schedule.steps, self.team.batches(settings.schedule.accumulate)?);
        let each = own.len();
        let make_batch =
            |nth| settings.nth_batch(&data.training, nth / each, own.start + nth % each);
        let batches = self.step.saturating_mul(each)..steps.saturating_mul(each);

        let (mut losses, mut skipped) = (Vec::new(), self.trainer.skipped_by_side()?);
        let (mut stops, mut is_due) = (false, false);
        std::thread::scope(|scope| {
            for (nth, batch) in prefetch(scope, batches, &make_batch) {
                self.trainer.step(nth / each, &batch?)?;
                if !(nth + 1).is_multiple_of(each) {
                    continue;
                }
                self.step += 1;
                if self.step == steps || self.step.is_multiple_of(LOG_EVERY) {
                    losses = self.log(&mut skipped)?;
                }
                let mut tell = |run: &Self, scores: Option<&[(String, f64)]>| {
                    run.team.any(
                        watch(StepReport { step: run.step, losses: &losses, scores }).is_break(),
                    )
                };
                stops |= tell(self, None);
                is_due |= stops || self.step.is_multiple_of(self.checkpoint_every);
                // A diverged run must not replace its good checkpoints, so saving waits for a good step.
                if self.step == steps || (is_due && !self.trainer.skipped_last_step()?) {
                    is_due = false;
                    let scores = self.save(data)?;
                    if tell(self, Some(&scores)) || stops {
                        break;
                    }
                }
            }
            Ok(())
        })
    }

    /// Logs the losses and gives them. `skipped` is each side's count at the call before.
    fn log(&mut self, skipped: &mut [usize; 2]) -> Result<Vec<(String, f64)>> {
        let before = std::mem::replace(skipped, self.trainer.skipped_by_side()?);
        if skipped.iter().zip(before).any(|(now, before)| now.saturating_sub(before) >= LOG_EVERY) {
            return Err(Error::Diverged(self.step));
        }
        let mut losses = self.trainer.losses()?;
        let counts = ["skipped", "judge_skipped"].into_iter().zip(*skipped).filter(|c| c.1 > 0);
        losses.extend(counts.map(|(name, count)| (name.to_owned(), count as f64)));
        let exchange = self.trainer.take_exchange_time();
        losses.extend(exchange.map(|time| ("exchange_ms".into(), 1e3 * time.as_secs_f64())));
        if let Some(folder) = &mut self.folder {
            folder.log(self.step, "training", &losses)?;
        }
        Ok(losses)
    }

    /// Opens the device again, and goes back to the last checkpoint or else to the start.
    fn rebuild(&mut self, data: &Splits) -> Result<()> {
        self.gpu = reopen(&self.gpu)?;
        self.trainer =
            build(&self.gpu, self.trainer.settings().clone(), data, self.initial.clone())?;
        self.step = 0;
        if let Some(folder) = self.folder.as_ref().filter(|_| self.is_saved) {
            self.restore(&Checkpoint::open(folder.path())?)?;
        }
        self.folder.iter_mut().try_for_each(|folder| folder.rewind(self.step))
    }

    fn restore(&mut self, checkpoint: &Checkpoint<R>) -> Result<()> {
        (self.step, self.is_saved) = (checkpoint.step, true);
        if let Some(folder) = &mut self.folder {
            folder.last_is_whole = checkpoint.passed_over.is_none();
        }
        self.trainer.restore(&checkpoint.arrays)
    }
}

/// A driver that is restarting, or a laptop that is waking, takes a while to offer its adapter.
fn reopen(gpu: &Gpu) -> gpu::Result<Gpu> {
    for _ in 0..SECONDS_TO_RETURN {
        match gpu.reopen() {
            Err(gpu::Error::DeviceLost) => std::thread::sleep(Duration::from_secs(1)),
            outcome => return outcome,
        }
    }
    Err(gpu::Error::DeviceLost)
}

fn build<R: Recipe>(
    gpu: &Gpu,
    settings: Settings<R>,
    data: &Splits,
    initial: Option<Arrays>,
) -> Result<Trainer<R>> {
    let options = Options::new(gpu, settings.schedule.precision);
    Trainer::new(gpu, options, settings, data.training.vocabulary().len(), initial)
}
