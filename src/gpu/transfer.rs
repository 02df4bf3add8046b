//! Making buffers, and moving their contents to and from the host.

use wgpu::{Buffer, BufferUsages as Usage, CommandEncoder};

use super::held::{Fate, Receipt};
use super::tally::Tally;
use super::{Error, Gpu, Result};

/// A device keeps this many staging buffers for later reads, of up to this size each.
const KEPT_BUFFERS: usize = 16;
const KEPT_BYTES: u64 = 4 << 20;

/// Some bytes of a buffer.
#[derive(Clone)]
pub(crate) struct Span {
    pub(super) buffer: Buffer,
    pub(super) offset: u64,
    pub(super) bytes: u64,
}

impl Span {
    pub(super) fn whole(buffer: Buffer) -> Self {
        Self { offset: 0, bytes: buffer.size(), buffer }
    }

    pub(super) fn first(&self, bytes: usize) -> Self {
        Self { bytes: self.bytes.min(bytes as u64), ..self.clone() }
    }

    pub(super) fn copy_to(&self, encoder: &mut CommandEncoder, buffer: &Buffer, offset: u64) {
        encoder.copy_buffer_to_buffer(&self.buffer, self.offset, buffer, offset, self.bytes);
    }
}

/// Bytes on their way to the host.
pub(crate) struct Download {
    gpu: Gpu,
    staging: Buffer,
    bytes: usize,
    /// If the last word is the device's [tally](super::tally), the least that it should be. A
    /// buffer that is used again thus holds an older count there, should the copy fail.
    due: Option<u32>,
    mapped: Receipt<bool>,
}

impl Download {
    /// The values, if they have arrived. This does not block.
    pub fn poll<T: bytemuck::Pod>(&self) -> Result<Option<Vec<T>>> {
        self.gpu.poll(wgpu::PollType::Poll)?;
        match self.mapped.fate() {
            Fate::Pending => Ok(None),
            Fate::Dropped => {
                Err(Error::invalid("read", "its encoder was dropped without being submitted"))
            }
            Fate::Done(_) => {
                let view = self.staging.get_mapped_range(..).map_err(Error::device)?;
                if let Some((due, &found)) = self.due.zip(view.last_chunk()) {
                    self.gpu.check_tally(u32::from_ne_bytes(found), due)?;
                }
                Ok(Some(bytemuck::pod_collect_to_vec(&view[..self.bytes])))
            }
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        let unmap = || {
            self.staging.unmap();
            Ok(())
        };
        let worth_keeping =
            matches!(self.mapped.fate(), Fate::Done(true)) && self.staging.size() <= KEPT_BYTES;
        if worth_keeping && self.gpu.checked(unmap).is_ok() {
            let mut kept = self.gpu.0.staging.borrow_mut();
            kept.truncate(KEPT_BUFFERS - 1);
            kept.push_front(self.staging.clone());
        }
    }
}

impl Gpu {
    pub(super) fn buffer(&self, bytes: u64, usage: Usage) -> Buffer {
        self.0.device.create_buffer(&descriptor(bytes, usage))
    }

    pub(super) fn storage_buffer(&self, bytes: u64) -> Result<Buffer> {
        let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | Usage::VERTEX;
        self.checked(|| Ok(self.buffer(bytes, usage)))
    }

    /// Submits what `record` encodes.
    pub(super) fn submit<T>(
        &self,
        record: impl FnOnce(&mut CommandEncoder) -> Result<T>,
    ) -> Result<(T, wgpu::SubmissionIndex)> {
        self.checked(|| {
            let mut encoder = self.0.device.create_command_encoder(&Default::default());
            Ok((record(&mut encoder)?, self.0.queue.submit([encoder.finish()])))
        })
    }

    /// Writes to a buffer ahead of the whole of the next submission.
    pub(super) fn upload(&self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        self.checked(|| {
            self.0.queue.write_buffer(buffer, offset, bytes);
            Ok(())
        })
    }

    /// A buffer that holds these bytes, to be copied from at some point of an encoder.
    pub(super) fn stage(&self, bytes: &[u8]) -> Result<Span> {
        let unmapped = descriptor(bytes.len() as u64, Usage::COPY_SRC | Usage::MAP_WRITE);
        let mapped = wgpu::BufferDescriptor { mapped_at_creation: true, ..unmapped };
        self.checked(|| {
            let buffer = self.0.device.create_buffer(&mapped);
            buffer.get_mapped_range_mut(..).map_err(Error::device)?.copy_from_slice(bytes);
            buffer.unmap();
            Ok(Span::whole(buffer))
        })
    }

    /// Records a copy to the host, with the `tally` if it is given.
    pub(super) fn encode_download(
        &self,
        encoder: &mut CommandEncoder,
        source: &Span,
        tally: Option<&Tally>,
    ) -> Result<Download> {
        let staging = self.staging_buffer(source.bytes + tally.map_or(0, |t| t.counter.bytes))?;
        source.copy_to(encoder, &staging, 0);
        if let Some(Tally { counter, .. }) = tally {
            counter.copy_to(encoder, &staging, staging.size() - counter.bytes);
        }
        let mapped = Receipt::default();
        let sign = mapped.callback();
        encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, .., |r| sign(r.is_ok()));
        let (bytes, due) = (source.bytes as usize, tally.map(Tally::next));
        Ok(Download { gpu: self.clone(), staging, bytes, due, mapped })
    }

    /// Submits a copy to the host.
    pub(super) fn submit_download(&self, source: &Span) -> Result<Download> {
        // A buffer of the largest size leaves no room for the tally.
        let has_room = source.bytes + 4 <= self.0.device.limits().max_buffer_size;
        let tally = has_room.then_some(self.tally()?);
        let copy = |encoder: &mut CommandEncoder| self.encode_download(encoder, source, tally);
        Ok(self.submit_tallied(|_| {}, copy)?.0)
    }

    /// Copies to the host, once the work submitted so far is done.
    pub(super) fn download<T: bytemuck::Pod>(&self, source: &Span) -> Result<Vec<T>> {
        let download = self.submit_download(source)?;
        loop {
            self.wait()?;
            // Another thread's poll may have taken the callback, and not yet run it.
            if let Some(values) = download.poll()? {
                return Ok(values);
            }
        }
    }

    fn staging_buffer(&self, bytes: u64) -> Result<Buffer> {
        let size = if bytes <= KEPT_BYTES { bytes.max(256).next_power_of_two() } else { bytes };
        let mut kept = self.0.staging.borrow_mut();
        match kept.iter().position(|buffer| buffer.size() == size).and_then(|at| kept.remove(at)) {
            Some(buffer) => Ok(buffer),
            None => self.checked(|| Ok(self.buffer(size, Usage::MAP_READ | Usage::COPY_DST))),
        }
    }
}

fn descriptor(size: u64, usage: Usage) -> wgpu::BufferDescriptor<'static> {
    wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false }
}
