//! A run's losses and scores.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::events::Events;
use crate::error::{Error, Result};
use crate::figure::{Series, plot};

pub(super) const METRICS: &str = "metrics.jsonl";

/// One line of `metrics.jsonl`.
#[derive(Serialize, Deserialize)]
struct Record {
    step: usize,
    #[serde(flatten)]
    values: BTreeMap<String, Option<f64>>,
}

/// `metrics.jsonl`, and the same for TensorBoard.
pub(super) struct Log {
    folder: PathBuf,
    /// Locked for as long as the run lasts.
    file: File,
    records: Vec<Record>,
    /// The steps done when this stretch of the run began.
    start: usize,
    /// It is made for the stretch's first record.
    events: Option<Events>,
}

impl Log {
    /// Takes the log of a run that has done `steps`, unless another process has it.
    pub fn open(folder: &Path, steps: usize) -> Result<Self> {
        let path = folder.join(METRICS);
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.map_err(Error::in_file(&path))?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::in_file(folder)("another process is training into it"));
        }
        let mut log =
            Self { folder: folder.into(), file, records: Vec::new(), start: steps, events: None };
        log.rewind(steps).map(|()| log)
    }

    /// Forgets what came after `steps`, which is about to be made again.
    pub fn rewind(&mut self, steps: usize) -> Result<()> {
        (self.records, self.start, self.events) = (Vec::new(), steps, None);
        let mut truncate = || -> io::Result<()> {
            let (mut text, mut length) = (Vec::new(), 0);
            self.file.rewind()?;
            self.file.read_to_end(&mut text)?;
            // The last line may be cut short.
            for line in text.split_inclusive(|&byte| byte == b'\n').filter(|l| l.ends_with(b"\n")) {
                match serde_json::from_slice::<Record>(line) {
                    Ok(record) if record.step <= steps => self.records.push(record),
                    _ => break,
                }
                length += line.len() as u64;
            }
            self.file.set_len(length)
        };
        truncate().map_err(Error::in_file(self.folder.join(METRICS)))
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Adds a record, unless it is the last one over again. TensorBoard shows it under `group`.
    pub fn add(&mut self, step: usize, group: &str, values: &[(String, f64)]) -> Result<()> {
        let named = values.iter().map(|(name, value)| (name.clone(), Some(*value))).collect();
        let record = Record { step, values: named };
        let repeats =
            |last: &Record| last.step == step && last.values.keys().eq(record.values.keys());
        if values.is_empty() || self.records.last().is_some_and(repeats) {
            return Ok(());
        }
        self.add_events(step, group, values).map_err(Error::in_file(&self.folder))?;
        let line = serde_json::to_string(&record).map_err(Error::in_file(METRICS))? + "\n";
        self.records.push(record);
        self.file.write_all(line.as_bytes()).map_err(Error::in_file(self.folder.join(METRICS)))
    }

    fn add_events(&mut self, step: usize, group: &str, values: &[(String, f64)]) -> io::Result<()> {
        let events = match &mut self.events {
            Some(events) => events,
            none => none.insert(Events::create(&self.folder, self.start + 1)?),
        };
        events.log(step, group, values)
    }

    /// Draws everything logged so far.
    pub fn plot(&self) -> RgbImage {
        let mut curves: BTreeMap<&str, Vec<(f64, f64)>> = BTreeMap::new();
        for Record { step, values } in &self.records {
            for (name, value) in values {
                curves.entry(name).or_default().extend(value.map(|value| (*step as f64, value)));
            }
        }
        let series: Vec<_> =
            curves.into_iter().map(|(name, points)| Series { name: name.into(), points }).collect();
        plot(&series)
    }
}
