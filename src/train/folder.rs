//! A run's files.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::log::{Log, METRICS};
use crate::error::{Error, Result};
use crate::output::{Claim, Destination, Durability, Kind, encode_png};

pub(super) const MODEL: &str = "model.safetensors";
pub(super) const CHECKPOINT: &str = "checkpoint.safetensors";
pub(super) const PREVIOUS_CHECKPOINT: &str = "checkpoint.previous.safetensors";
pub(super) const BEST_MODEL: &str = "best.safetensors";
const BEST: &str = "best.json";
const PLOT: &str = "metrics.png";
const PREVIEWS: &str = "previews";

/// What `best.json` says of the best model.
#[derive(Serialize, Deserialize)]
struct Best {
    step: usize,
    merit: f64,
}

/// A folder that this process alone trains into.
pub(super) struct Folder {
    log: Log,
    claim: Claim,
    /// If not, the last checkpoint must not take the place of the one before it.
    pub last_is_whole: bool,
}

impl Folder {
    /// Takes the folder for a run that has done `steps`, which is 0 for a new one.
    pub fn claim(destination: &Destination, steps: usize) -> Result<Self> {
        let claim = Self::reserve(destination, steps)?;
        if steps == 0 {
            claim.clear()?;
        }
        Ok(Self { log: Log::open(&claim, steps)?, claim, last_is_whole: steps > 0 })
    }

    /// Fails as [`claim`](Self::claim) would, but changes nothing.
    pub fn reserve(destination: &Destination, steps: usize) -> Result<Claim> {
        let claim = Claim::take(&destination.path, Kind::Run)?;
        if steps > 0 {
            claim.adopt();
        } else if destination.overwrite {
            claim.ensure_spared(&destination.inputs)?;
        } else if !claim.files().iter().all(|name| Log::writes(name)) {
            // A log alone is of a run that was killed before it could save.
            return Err(Error::in_file(claim.path())(
                "it already holds a run; continue it with --resume, replace it with --overwrite, \
                 or choose another --out",
            ));
        }
        let previews = claim.path().join(PREVIEWS).read_dir().into_iter().flatten().flatten();
        let steps = previews.filter_map(|file| file.path().file_stem()?.to_str()?.parse().ok());
        let names = [MODEL, CHECKPOINT, PREVIOUS_CHECKPOINT, BEST_MODEL, BEST, METRICS, PLOT];
        claim.ensure_free(names.into_iter().map(Into::into).chain(steps.map(preview)))?;
        Ok(claim)
    }

    pub fn path(&self) -> &Path {
        self.claim.path()
    }

    /// Adds a record to the log. TensorBoard shows it under `group`.
    pub fn log(&mut self, step: usize, group: &str, values: &[(String, f64)]) -> Result<()> {
        self.log.add(&self.claim, step, group, values)
    }

    /// Forgets what was logged after `steps`.
    pub fn rewind(&mut self, steps: usize) -> Result<()> {
        self.log.rewind(steps)
    }

    /// Writes the checkpoint of `step`, and keeps the one before it.
    pub fn write_checkpoint(&mut self, step: usize, bytes: &[u8]) -> Result<()> {
        // A run that has gone back may have been here before.
        if self.claim.files().contains(&preview(step)) {
            let _ = fs::remove_file(self.path().join(preview(step)));
        }
        self.replace(CHECKPOINT, bytes, self.last_is_whole.then_some(PREVIOUS_CHECKPOINT))?;
        self.last_is_whole = true;
        Ok(())
    }

    /// Keeps the model of `step` if it is the best so far. A tie goes to the longer trained.
    pub fn offer_best(&self, step: usize, merit: f64, model: &[u8]) -> Result<()> {
        let text = fs::read(self.path().join(BEST)).unwrap_or_default();
        let best = serde_json::from_slice::<Best>(&text).ok();
        // Reading JSON can move a number by its last bit.
        let beaten = best.is_some_and(|best| best.merit > merit + 1e-12);
        if !merit.is_finite() || (beaten && self.path().join(BEST_MODEL).exists()) {
            return Ok(());
        }
        let text = serde_json::to_string(&Best { step, merit }).map_err(Error::in_file(BEST))?;
        self.write(BEST_MODEL, model)?;
        self.write(BEST, (text + "\n").as_bytes())
    }

    /// Writes the plot, and then the preview, which is the last file of a checkpoint.
    pub fn write_figures(&self, step: usize, sheet: &RgbImage) -> Result<()> {
        self.write_image(PLOT, &self.log.plot())?;
        self.write_image(&preview(step), sheet)
    }

    fn write_image(&self, name: &str, image: &RgbImage) -> Result<()> {
        self.write(name, &encode_png(image).map_err(Error::in_file(name))?)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace(name, bytes, None)
    }

    fn replace(&self, name: &str, bytes: &[u8], keep_as: Option<&str>) -> Result<()> {
        self.claim.write(name, bytes, Durability::Power, keep_as).map_err(|error| {
            let remedy = match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded if self.last_is_whole => {
                    "; the earlier files are whole, so make room and go on with --resume"
                }
                _ => "",
            };
            Error::in_file(self.path().join(name))(format!("{error}{remedy}"))
        })
    }
}

impl Drop for Folder {
    /// A run that wrote nothing leaves nothing.
    fn drop(&mut self) {
        if self.log.is_empty() && !self.path().join(CHECKPOINT).exists() {
            let _ = fs::remove_file(self.path().join(METRICS));
        }
    }
}

/// Whether all that follows the checkpoint of `step` is in the folder.
pub(super) fn is_published(folder: &Path, step: usize) -> bool {
    folder.join(MODEL).exists() && folder.join(preview(step)).exists()
}

fn preview(step: usize) -> String {
    format!("{PREVIEWS}/{step:06}.png")
}
