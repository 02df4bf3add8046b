//! All that a run needs to go on exactly where it stopped.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::CHECKPOINT;
use super::{Recipe, Settings};
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::models::{Architecture, decode, encode};
use crate::nn::Array;
use crate::scene::Vocabulary;

/// A run's state after some step. Batches and noise follow from the seed and the step, so there is
/// no random state to keep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint<R> {
    /// The steps done.
    pub step: usize,
    /// The run's settings.
    pub settings: Settings<R>,
    /// The data's folder, or none for the built-in scenes.
    pub data: Option<PathBuf>,
    pub(super) fingerprint: Fingerprint,
    #[serde(skip)]
    pub(super) arrays: BTreeMap<String, Array>,
}

/// Enough of a data set to notice that it is another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    vocabulary: Vocabulary,
    objects_by_class: BTreeMap<String, usize>,
    scenes: usize,
    pictures: usize,
}

impl Fingerprint {
    pub fn of(data: &Dataset) -> Self {
        let objects_by_class = data.summary().classes.clone();
        Self {
            vocabulary: data.vocabulary().clone(),
            objects_by_class,
            scenes: data.len(),
            pictures: data.picture_count(),
        }
    }
}

impl<R: Recipe> Checkpoint<R> {
    /// The latest checkpoint of the run in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(CHECKPOINT);
        let bytes =
            std::fs::read(&path).map_err(|error| format!("{error}; there is no run to resume"));
        let bytes = bytes.map_err(Error::in_file(&path))?;
        let (checkpoint, arrays) =
            decode::<Self>(&bytes, &Self::kind()).map_err(Error::in_file(&path))?;
        checkpoint.settings.validate().map_err(Error::in_file(&path))?;
        Ok(Self { arrays, ..checkpoint })
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(self, &Self::kind(), self.arrays.clone(), false)
    }

    fn kind() -> String {
        format!("{}'s checkpoint", R::Architecture::KIND)
    }
}
