//! TensorBoard's event files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use crc::{CRC_32_ISCSI, Crc};
use prost::Message;

use crate::output::Claim;

pub(super) const PREFIX: &str = "events.out.tfevents.";

/// These messages are the parts of TensorFlow's `event.proto` and `summary.proto` that scalars need.
#[derive(Message)]
struct Event {
    #[prost(double, tag = 1)]
    wall_time: f64,
    #[prost(int64, tag = 2)]
    step: i64,
    #[prost(string, tag = 3)]
    file_version: String,
    #[prost(message, tag = 5)]
    summary: Option<Summary>,
    #[prost(message, tag = 7)]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = 1)]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = 1)]
    tag: String,
    #[prost(float, optional, tag = 2)]
    value: Option<f32>,
}

#[derive(Message)]
struct SessionLog {
    #[prost(int32, tag = 1)]
    status: i32,
}

/// The file of one stretch of a run: from its start, or from a checkpoint.
pub(super) struct Events(File);

impl Events {
    /// Starts the folder's next file, which supersedes what earlier ones say of `first_step` on.
    pub fn create(claim: &Claim, first_step: usize) -> io::Result<Self> {
        const START: SessionLog = SessionLog { status: 1 };
        let files = fs::read_dir(claim.path())?;
        let names = files.filter_map(|file| file.ok()?.file_name().into_string().ok());
        let last = names.filter_map(|name| name.strip_prefix(PREFIX)?.parse::<u32>().ok()).max();
        // TensorBoard reads files in the order of their names.
        let name = format!("{PREFIX}{:06}", last.map_or(0, |last| last.saturating_add(1)));
        let mut events = Self(File::create(claim.add(&name)?)?);
        events.write(
            first_step,
            Event { file_version: "brain.Event:2".into(), ..Event::default() },
        )?;
        events.write(first_step, Event { session_log: Some(START), ..Event::default() })?;
        Ok(events)
    }

    /// Adds a point to a curve for each value. TensorBoard shows a `group`'s curves together.
    pub fn log(&mut self, step: usize, group: &str, values: &[(String, f64)]) -> io::Result<()> {
        let scalar = |(name, value): &(String, f64)| Scalar {
            tag: format!("{group}/{name}"),
            value: Some(*value as f32),
        };
        let summary = Some(Summary { values: values.iter().map(scalar).collect() });
        self.write(step, Event { summary, ..Event::default() })
    }

    /// A record is its length and its bytes, each with a masked CRC-32C.
    fn write(&mut self, step: usize, event: Event) -> io::Result<()> {
        const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);
        let checked = |bytes: &[u8]| {
            let masked = CRC.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8);
            [bytes, &masked.to_le_bytes()].concat()
        };
        let wall_time = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let bytes = Event { wall_time, step: step as i64, ..event }.encode_to_vec();
        self.0.write_all(&[checked(&(bytes.len() as u64).to_le_bytes()), checked(&bytes)].concat())
    }
}
