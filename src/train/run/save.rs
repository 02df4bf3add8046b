//! A checkpoint, and the files that follow from it.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Run, Splits};
use crate::error::{Error, Result};
use crate::family::Model;
use crate::train::folder::MODEL;
use crate::train::{Checkpoint, Recipe};

impl<R: Recipe> Run<R> {
    /// Writes a checkpoint and [publishes](Self::publish) it.
    pub(super) fn save(&mut self, data: &Splits) -> Result<Vec<(String, f64)>> {
        let arrays = self.trainer.snapshot()?;
        let values = arrays.values().flat_map(|array| &array.values);
        if !values.clone().all(|value| value.is_finite()) {
            return Err(Error::Diverged(self.step));
        }
        self.ensure_agreement(
            values.map(|value| value.to_bits()),
            "weights; give them GPUs and drivers of one kind, and the same files",
        )?;
        let Some(folder) = &mut self.folder else { return Ok(Vec::new()) };
        let checkpoint = Checkpoint {
            step: self.step,
            settings: self.trainer.settings().clone(),
            data: data.folder.clone(),
            passed_over: None,
            fingerprint: self.fingerprint.clone(),
            held_out: data.training.held_out().cloned(),
            arrays,
        };
        folder.write_checkpoint(self.step, &checkpoint.to_bytes()?)?;
        (self.initial, self.is_saved, self.rebuilds) = (None, true, 0);
        self.publish(data)
    }

    /// Writes the model, reviews it, and gives its validation scores. All of this follows from the
    /// checkpoint, so a run that was cut short here does it again.
    pub(super) fn publish(&mut self, data: &Splits) -> Result<Vec<(String, f64)>> {
        let Some(folder) = &mut self.folder else { return Ok(Vec::new()) };
        let (vocabulary, counts) = (data.training.vocabulary(), &data.training.summary().classes);
        let model = Model {
            architecture: self.trainer.settings().recipe.architecture().clone(),
            vocabulary: vocabulary.clone(),
            class_counts: (vocabulary.classes().iter())
                .map(|class| counts.get(&class.name).copied().unwrap_or(0))
                .collect(),
            held_out: data.training.held_out().cloned(),
            arrays: R::saved_weights(self.trainer.average()?),
        };
        let bytes = model.to_bytes()?;
        folder.write(MODEL, &bytes)?;

        let (preview, scores) =
            R::review(&self.gpu, Model::from_bytes(&bytes, MODEL)?, &data.validation)?;
        folder.log(self.step, "validation", &scores)?;
        if let Some(merit) = R::merit(&scores) {
            folder.offer_best(self.step, merit, &bytes)?;
        }
        folder.write_figures(self.step, &preview)?;
        Ok(scores)
    }

    /// Fails unless all processes have the same `values`, which are their `what`.
    pub(super) fn ensure_agreement(
        &self,
        values: impl IntoIterator<Item = impl Hash>,
        what: &str,
    ) -> Result<()> {
        let agrees = self.team.size() == 1 || {
            let mut hasher = DefaultHasher::new();
            values.into_iter().for_each(|value| value.hash(&mut hasher));
            self.team.agrees_on(hasher.finish() as u32)
        };
        let differ =
            || Error::Team(format!("at step {}, the processes differ in their {what}", self.step));
        agrees.then_some(()).ok_or_else(differ)
    }
}
