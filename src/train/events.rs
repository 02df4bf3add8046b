//! TensorBoard's event files.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::time::UNIX_EPOCH;

use protobuf::Message;
use tensorboard_proto::event::{Event, SessionLog_SessionStatus};
use tensorboard_rs::record_writer::RecordWriter;
use tensorboard_rs::summary::scalar;

use crate::output::Claim;

pub(super) const PREFIX: &str = "events.out.tfevents.";

/// The file of one stretch of a run: from its start, or from a checkpoint.
pub(super) struct Events(RecordWriter<BufWriter<File>>);

impl Events {
    /// Starts the folder's next file, which supersedes what earlier ones say of `first_step` on.
    pub fn create(claim: &Claim, first_step: usize) -> io::Result<Self> {
        let names = fs::read_dir(claim.path())?
            .filter_map(|file| file.ok()?.file_name().into_string().ok());
        let last = names.filter_map(|name| name.strip_prefix(PREFIX)?.parse::<u32>().ok()).max();
        // TensorBoard reads files in the order of their names.
        let name = format!("{PREFIX}{:06}", last.map_or(0, |last| last.saturating_add(1)));
        let mut events = Self(RecordWriter::new(BufWriter::new(File::create(claim.add(&name)?)?)));
        events.write(first_step, |event| event.set_file_version("brain.Event:2".into()))?;
        events.write(first_step, |event| {
            event.mut_session_log().set_status(SessionLog_SessionStatus::START);
        })?;
        Ok(events)
    }

    /// Adds a point to a curve for each value. TensorBoard shows a `group`'s curves together.
    pub fn log(&mut self, step: usize, group: &str, values: &[(String, f64)]) -> io::Result<()> {
        for (name, value) in values {
            let summary = scalar(&format!("{group}/{name}"), *value as f32);
            self.write(step, |event| event.set_summary(summary))?;
        }
        self.0.flush()
    }

    fn write(&mut self, step: usize, fill: impl FnOnce(&mut Event)) -> io::Result<()> {
        let wall_time = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let mut event = Event { wall_time, step: step as i64, ..Event::default() };
        fill(&mut event);
        self.0.write(&event.write_to_bytes()?)
    }
}
