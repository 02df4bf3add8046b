//! How a run begins.

use std::path::Path;

use super::Splits;
use crate::error::{Result, ensure};
use crate::models::Model;
use crate::train::checkpoint::Fingerprint;
use crate::train::folder::Folder;
use crate::train::{Checkpoint, Recipe, Settings, Team};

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

    /// The steps done already.
    pub(super) fn step(&self) -> usize {
        if let Self::Resume(checkpoint) = self { checkpoint.step } else { 0 }
    }

    /// Checks quickly that a run can begin so. [`Run`](super::Run) does too, so this is for callers
    /// who have slow work to do first, such as [preparing](Recipe::prepare) the data.
    pub fn check(&self, team: Team, data: &Splits, folder: &Path) -> Result<()> {
        // The folder is not kept through compiling, which users may cut short.
        drop(team.leads().then(|| Folder::claim(folder, self.step())).transpose()?);
        let settings = self.settings();
        match self {
            Self::Fresh(_) => {
                ensure(
                    !R::CONSULTS_INITIAL,
                    "--init",
                    "a trained model, for this recipe to adapt",
                )?;
                let measures = !settings.schedule.fixed_statistics;
                ensure(
                    measures,
                    "--init",
                    "a trained model, for a recipe with `fixed_statistics`",
                )?;
            }
            Self::From(_, model) => {
                settings.starting_weights(model.clone(), data.training.vocabulary())?;
            }
            Self::Resume(Checkpoint { fingerprint, step, .. }) => {
                let same_data = *fingerprint == Fingerprint::of(&data.training);
                ensure(same_data, "DATA", "what the run began with")?;
                let has_room = settings.schedule.steps >= *step;
                ensure(has_room, "steps", &format!("at least the {step} done"))?;
            }
        }
        settings.validate()?;
        team.batches(settings.schedule.accumulate).map(drop)
    }
}
