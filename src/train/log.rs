//! A run's losses and scores.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::events::{self, Events};
use crate::error::{Error, Result};
use crate::figure::{Series, plot};
use crate::output::Claim;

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
    path: PathBuf,
    file: File,
    records: Vec<Record>,
    /// The steps done when this stretch of the run began.
    start: usize,
    /// It is made for the stretch's first record.
    events: Option<Events>,
}

impl Log {
    /// The log of a run that has done `steps`.
    pub fn open(claim: &Claim, steps: usize) -> Result<Self> {
        let path = claim.path().join(METRICS);
        let open =
            |path| File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = claim.add(METRICS).and_then(open).map_err(Error::in_file(&path))?;
        let mut log = Self { path, file, records: Vec::new(), start: steps, events: None };
        log.rewind(steps).map(|()| log)
    }

    /// Whether a file of that name is part of a log.
    pub fn writes(name: &str) -> bool {
        name == METRICS || name.starts_with(events::PREFIX)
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
            self.file.set_len(length)?;
            self.file.seek(io::SeekFrom::End(0)).map(drop)
        };
        truncate().map_err(Error::in_file(&self.path))
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Adds a record, unless it is the last one over again. TensorBoard shows it under `group`.
    pub fn add(
        &mut self,
        claim: &Claim,
        step: usize,
        group: &str,
        values: &[(String, f64)],
    ) -> Result<()> {
        let named = values.iter().map(|(name, value)| (name.clone(), Some(*value))).collect();
        let record = Record { step, values: named };
        let repeats =
            |last: &Record| last.step == step && last.values.keys().eq(record.values.keys());
        if values.is_empty() || self.records.last().is_some_and(repeats) {
            return Ok(());
        }
        let logged = self.events(claim).and_then(|events| events.log(step, group, values));
        logged.map_err(Error::in_file(claim.path()))?;
        let line = serde_json::to_string(&record).map_err(Error::in_file(METRICS))? + "\n";
        self.records.push(record);
        self.file.write_all(line.as_bytes()).map_err(Error::in_file(&self.path))
    }

    fn events(&mut self, claim: &Claim) -> io::Result<&mut Events> {
        Ok(match &mut self.events {
            Some(events) => events,
            none => none.insert(Events::create(claim, self.start + 1)?),
        })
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
