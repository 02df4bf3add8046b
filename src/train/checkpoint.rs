//! All that a run needs to go on exactly where it stopped.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use super::folder::{BEST_MODEL, CHECKPOINT, MODEL, PREVIOUS_CHECKPOINT};
use super::{Recipe, Settings};
use crate::data::Options;
use crate::error::{Error, Result};
use crate::family::{decode, encode, kind_of};
use crate::hold_out::HoldOut;
use crate::nn::Array;
use crate::weights::{FileError, WeightFile};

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
    /// What was wrong with the run's last checkpoint, if this is the one before it.
    #[serde(skip)]
    pub passed_over: Option<String>,
    pub(super) fingerprint: Fingerprint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) held_out: Option<HoldOut>,
    #[serde(skip)]
    pub(super) arrays: BTreeMap<String, Array>,
}

impl<R: Recipe> Checkpoint<R> {
    /// The latest checkpoint of the run in `folder`, or the one before it if that is missing or
    /// damaged.
    pub fn open(folder: &Path) -> Result<Self> {
        let (checkpoint, passed_over) = latest_whole(folder, |bytes| {
            let (mut checkpoint, arrays) = decode::<Self>(bytes, &Self::kind())?;
            checkpoint.settings.data.held_out = checkpoint.held_out.clone();
            checkpoint.settings.validate()?;
            let arrays =
                arrays.into_iter().map(|(name, array)| (R::migrate(name), array)).collect();
            Ok(Self { arrays, ..checkpoint })
        })?;
        Ok(Self { passed_over: passed_over.map(|error| error.to_string()), ..checkpoint })
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        encode(self, &Self::kind(), self.arrays.clone(), false)
    }

    fn kind() -> String {
        format!("{}{KIND_SUFFIX}", R::KIND)
    }
}

const KIND_SUFFIX: &str = "'s checkpoint";

/// The [`KIND`](Recipe::KIND) of network that the run in `folder` trains.
pub fn kind_of_run(folder: &Path) -> Option<String> {
    let kind =
        latest_whole(folder, |bytes| Ok(WeightFile::from_bytes(bytes).map(|_| kind_of(bytes))?));
    kind.ok()?.0?.strip_suffix(KIND_SUFFIX).map(Into::into)
}

/// What the training of the model in `file` held out, by its own `record`. A model of 0.6.0 has none,
/// but the checkpoint beside it has the options.
pub fn held_out_of(file: &Path, record: Option<&HoldOut>) -> Option<HoldOut> {
    record.cloned().or_else(|| {
        file.file_name().filter(|&name| name == MODEL || name == BEST_MODEL)?;
        let read = |bytes: &[u8]| Ok(serde_json::from_str(&WeightFile::description_of(bytes)?)?);
        let (about, _): (serde_json::Value, _) = latest_whole(file.parent()?, read).ok()?;
        let Options { val_share, split_seed, .. } =
            Options::deserialize(&about["content"]["settings"]["data"]).ok()?;
        let fingerprint = Fingerprint::deserialize(&about["content"]["fingerprint"]).ok()?;
        (!fingerprint.has_content()).then(|| HoldOut { val_share, split_seed, last_ranks: vec![] })
    })
}

type Problem = Box<dyn std::error::Error>;

/// What `read` makes of the latest whole checkpoint, and the fault of any that was passed over.
fn latest_whole<T>(
    folder: &Path,
    read: impl Fn(&[u8]) -> Result<T, Problem>,
) -> Result<(T, Option<Error>)> {
    let open = |name| -> Result<T, Problem> { read(&std::fs::read(folder.join(name))?) };
    let problem = match open(CHECKPOINT) {
        Ok(last) => return Ok((last, None)),
        Err(problem) => problem,
    };
    let is_missing = problem.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::NotFound);
    // A file of another kind or a newer format is sound, and must not be trained over.
    let previous =
        (is_missing || problem.is::<FileError>()).then(|| open(PREVIOUS_CHECKPOINT).ok());
    let in_last = Error::in_file(folder.join(CHECKPOINT));
    match previous.flatten() {
        Some(previous) => Ok((previous, Some(in_last(problem.to_string())))),
        None if is_missing => Err(in_last(format!("{problem}; there is no run to resume"))),
        None => Err(in_last(problem.to_string())),
    }
}
