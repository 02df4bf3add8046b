//! A run's files.

use std::fs::{self, File};
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};

use image::{ImageFormat, RgbImage};
use serde::{Deserialize, Serialize};

use super::log::{Log, METRICS};
use crate::error::{Error, Result};

pub(super) const MODEL: &str = "model.safetensors";
pub(super) const CHECKPOINT: &str = "checkpoint.safetensors";
pub(super) const PREVIOUS_CHECKPOINT: &str = "checkpoint.previous.safetensors";
const BEST_MODEL: &str = "best.safetensors";
const BEST: &str = "best.json";

/// What `best.json` says of the best model.
#[derive(Serialize, Deserialize)]
struct Best {
    step: usize,
    merit: f64,
}

/// A folder that this process alone trains into.
pub(super) struct Folder {
    pub path: PathBuf,
    pub log: Log,
    /// If not, the last checkpoint must not take the place of the one before it.
    pub last_is_whole: bool,
    /// The folders that did not exist before, innermost first.
    made: Vec<PathBuf>,
}

impl Folder {
    /// Takes the folder for a run that has done `steps`, which is 0 for a new one.
    pub fn claim(path: &Path, steps: usize) -> Result<Self> {
        let refuse = |problem: &str| Error::in_file(path)(problem);
        if steps == 0 && holds_run(path) {
            return Err(refuse(
                "it already holds a run; continue it with --resume, or choose another --out",
            ));
        }
        let made = path.ancestors().take_while(|folder| !folder.exists()).map(Into::into).collect();
        fs::create_dir_all(path)
            .map_err(|error| refuse(&format!("{error}; choose another --out")))?;
        Ok(Self { path: path.into(), log: Log::open(path, steps)?, last_is_whole: steps > 0, made })
    }

    /// Writes the checkpoint of `step`, and keeps the one before it.
    pub fn write_checkpoint(&mut self, step: usize, bytes: &[u8]) -> Result<()> {
        // A run that has gone back may have been here before.
        let _ = fs::remove_file(self.path.join(preview(step)));
        self.replace(CHECKPOINT, bytes, self.last_is_whole.then_some(PREVIOUS_CHECKPOINT))?;
        self.last_is_whole = true;
        Ok(())
    }

    /// Keeps the model of `step` if it is the best so far.
    pub fn offer_best(&self, step: usize, merit: f64, model: &[u8]) -> Result<()> {
        let text = fs::read(self.path.join(BEST)).unwrap_or_default();
        let best = serde_json::from_slice::<Best>(&text).ok();
        let beaten = best.is_some_and(|best| best.merit >= merit);
        if !merit.is_finite() || (beaten && self.path.join(BEST_MODEL).exists()) {
            return Ok(());
        }
        let text = serde_json::to_string(&Best { step, merit }).map_err(Error::in_file(BEST))?;
        self.write(BEST_MODEL, model)?;
        self.write(BEST, (text + "\n").as_bytes())
    }

    /// Writes the plot, and then the preview, which is the last file of a checkpoint.
    pub fn write_figures(&self, step: usize, sheet: &RgbImage) -> Result<()> {
        self.write_image("metrics.png", &self.log.plot())?;
        self.write_image(&preview(step), sheet)
    }

    /// Whether all that follows the checkpoint of `step` was written.
    pub fn has_figures(&self, step: usize) -> bool {
        self.path.join(preview(step)).exists()
    }

    fn write_image(&self, name: &str, image: &RgbImage) -> Result<()> {
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, ImageFormat::Png).map_err(Error::in_file(name))?;
        self.write(name, bytes.get_ref())
    }

    /// Replaces a file in one step, so that a crash or a full disk leaves the old one whole.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace(name, bytes, None)
    }

    fn replace(&self, name: &str, bytes: &[u8], keep_as: Option<&str>) -> Result<()> {
        let path = self.path.join(name);
        let partial = path.with_added_extension("partial");
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
            let mut file = File::create(&partial)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            if let Some(old) = keep_as.filter(|_| path.exists()) {
                fs::rename(&path, self.path.join(old))?;
            }
            fs::rename(&partial, &path)
        };
        write().map_err(|error: io::Error| {
            // On a full disk, it holds the last of the room.
            let _ = fs::remove_file(&partial);
            let remedy = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
                    if holds_run(&self.path) =>
                {
                    "; the earlier files are whole, so make room and go on with --resume"
                }
                _ => "",
            };
            Error::in_file(&path)(format!("{error}{remedy}"))
        })
    }
}

impl Drop for Folder {
    /// A run that wrote nothing leaves nothing.
    fn drop(&mut self) {
        if self.log.is_empty() && !holds_run(&self.path) {
            let _ = fs::remove_file(self.path.join(METRICS));
            let _ = self.made.iter().try_for_each(fs::remove_dir);
        }
    }
}

fn preview(step: usize) -> String {
    format!("previews/{step:06}.png")
}

fn holds_run(path: &Path) -> bool {
    [MODEL, BEST_MODEL, CHECKPOINT, PREVIOUS_CHECKPOINT].iter().any(|name| path.join(name).exists())
}
