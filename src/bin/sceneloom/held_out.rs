//! Scoring models on images that none of them was trained on.

use std::path::Path;

use anyhow::ensure;
use sceneloom::data::{Dataset, Options};
use sceneloom::models::{HoldOut, LayoutModel};
use sceneloom::train::held_out_of;

use crate::data_options::DataOptions;

/// What the training of each of some models held out.
pub struct Records<'a>(Vec<(&'a Path, Option<HoldOut>)>);

impl<'a> Records<'a> {
    /// Each model is its name, and its own record.
    pub fn of<'m>(models: impl IntoIterator<Item = (&'a Path, Option<&'m HoldOut>)>) -> Self {
        let files = models.into_iter().filter(|(name, _)| !LayoutModel::is_bundled(name));
        Self(files.map(|(name, record)| (name, held_out_of(name, record))).collect())
    }

    /// `base`, holding out what all of the models did.
    pub fn apply(&self, base: Options) -> Options {
        let records = self.0.iter().filter_map(|(_, record)| record.as_ref());
        let least = records.reduce(|least, next| if next.is_within(least) { next } else { least });
        least.into_iter().fold(base, Options::holding_out)
    }

    /// Warns if a model may have been trained on `data`. Two that held out different images are
    /// refused, unless the command line chooses a split.
    pub fn check(&self, data: &Dataset, options: &DataOptions) -> anyhow::Result<()> {
        let is_training = data.summary().split.to_lowercase().starts_with("train");
        let Some(used) = data.held_out().filter(|_| !is_training) else { return Ok(()) };
        for (name, record) in &self.0 {
            let name = name.display();
            match record {
                Some(record) if used.is_within(record) => {}
                Some(HoldOut { val_share, split_seed, .. }) => {
                    ensure!(
                        options.chooses_split() || *split_seed == used.split_seed,
                        "{name} was trained with --split-seed {split_seed} and the other model with \
                         {}, so each has seen the other's val scenes; train both with one seed",
                        used.split_seed
                    );
                    say!(
                        "warning: these are not the images that {name} held out, by --val-share \
                         {val_share} and --split-seed {split_seed}; if it was trained on this data, \
                         its scores are too good"
                    );
                }
                None if options.chooses_split() => {}
                None => say!(
                    "warning: {name} does not record which images it held out; if it was trained on \
                     this data, give the same --val-share and --split-seed"
                ),
            }
        }
        Ok(())
    }
}
