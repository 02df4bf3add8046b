//! How a run begins.

use std::path::Path;

use super::Splits;
use crate::error::{Result, ensure};
use crate::family::Model;
use crate::output::Destination;
use crate::train::folder::{Folder, is_published};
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

    /// The same, to change them.
    pub fn settings_mut(&mut self) -> &mut Settings<R> {
        match self {
            Self::Fresh(settings) | Self::From(settings, _) => settings,
            Self::Resume(checkpoint) => &mut checkpoint.settings,
        }
    }

    /// Whether the run in `folder` has nothing left to do.
    pub fn is_finished(&self, folder: &Path) -> bool {
        self.step() == self.settings().schedule.steps && is_published(folder, self.step())
    }

    /// The steps done already.
    pub(super) fn step(&self) -> usize {
        if let Self::Resume(checkpoint) = self { checkpoint.step } else { 0 }
    }

    /// Checks quickly that a run can begin so. [`Run`](super::Run) does too, so this is for callers
    /// who have slow work to do first, such as [preparing](Recipe::prepare) the data. It may give a
    /// warning.
    pub fn check(
        &self,
        team: Team,
        data: &Splits,
        folder: impl Into<Destination>,
    ) -> Result<Option<String>> {
        // The folder is not kept through compiling, which users may cut short.
        drop(team.leads().then(|| Folder::reserve(&folder.into(), self.step())).transpose()?);
        let (settings, mut warning) = (self.settings(), None);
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
                warning = fingerprint.admits(settings, &data.training)?;
                let has_room = settings.schedule.steps >= *step;
                ensure(has_room, "steps", &format!("at least the {step} done"))?;
            }
        }
        settings.validate()?;
        let mut classes = data.validation.summary().classes.keys();
        if let Some(class) = classes.find(|class| data.training.vocabulary().find(class).is_err()) {
            let rule = format!("a set whose training split knows every class of val, as `{class}`");
            ensure(false, "DATA", &rule)?;
        }
        team.batches(settings.schedule.accumulate).map(|_| warning)
    }
}
