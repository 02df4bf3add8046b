//! A run's files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use image::{ImageFormat, RgbImage};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::figure::{Series, plot};

pub(super) const MODEL: &str = "model.safetensors";
pub(super) const CHECKPOINT: &str = "checkpoint.safetensors";
const METRICS: &str = "metrics.jsonl";

/// One line of `metrics.jsonl`.
#[derive(Serialize, Deserialize)]
struct Record {
    step: usize,
    #[serde(flatten)]
    values: BTreeMap<String, Option<f64>>,
}

/// A folder that this process alone trains into.
pub(super) struct Folder {
    path: PathBuf,
    /// Locked for as long as the run lasts.
    metrics: File,
    records: Vec<Record>,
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
        let log = path.join(METRICS);
        let metrics = File::options().read(true).append(true).create(true).open(&log);
        let metrics = metrics.map_err(Error::in_file(&log))?;
        if matches!(metrics.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(refuse("another process is training into it"));
        }

        // Lines past the checkpoint are about to be made again, and the last may be cut short.
        let text = std::io::read_to_string(&metrics).map_err(Error::in_file(&log))?;
        let (mut records, mut length) = (Vec::new(), 0);
        for line in text.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            let Some(record) = serde_json::from_str(line).ok().filter(|r: &Record| r.step <= steps)
            else {
                break;
            };
            records.push(record);
            length += line.len() as u64;
        }
        metrics.set_len(length).map_err(Error::in_file(&log))?;
        Ok(Self { path: path.into(), metrics, records, made })
    }

    pub fn log(&mut self, step: usize, values: &[(String, f64)]) -> Result<()> {
        let values = values.iter().map(|(name, value)| (name.clone(), Some(*value))).collect();
        let record = Record { step, values };
        let line = serde_json::to_string(&record).map_err(Error::in_file(METRICS))? + "\n";
        self.records.push(record);
        self.metrics.write_all(line.as_bytes()).map_err(Error::in_file(self.path.join(METRICS)))
    }

    /// Draws everything logged so far.
    pub fn write_plot(&self) -> Result<()> {
        let mut curves: BTreeMap<&str, Vec<(f64, f64)>> = BTreeMap::new();
        for Record { step, values } in &self.records {
            for (name, value) in values {
                curves.entry(name).or_default().extend(value.map(|value| (*step as f64, value)));
            }
        }
        let series: Vec<_> =
            curves.into_iter().map(|(name, points)| Series { name: name.into(), points }).collect();
        self.write_image("metrics.png", &plot(&series))
    }

    pub fn write_image(&self, name: &str, image: &RgbImage) -> Result<()> {
        let mut bytes = Cursor::new(Vec::new());
        image.write_to(&mut bytes, ImageFormat::Png).map_err(Error::in_file(name))?;
        self.write(name, bytes.get_ref())
    }

    /// Replaces a file in one step, so that a crash or a full disk leaves the old one whole.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let partial = path.with_added_extension("partial");
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
            let mut file = File::create(&partial)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&partial, &path)
        };
        write().map_err(Error::in_file(&path))
    }
}

impl Drop for Folder {
    /// A run that wrote nothing leaves nothing.
    fn drop(&mut self) {
        if self.records.is_empty() && !holds_run(&self.path) {
            let _ = fs::remove_file(self.path.join(METRICS));
            let _ = self.made.iter().try_for_each(fs::remove_dir);
        }
    }
}

fn holds_run(path: &Path) -> bool {
    [MODEL, CHECKPOINT].iter().any(|name| path.join(name).exists())
}
