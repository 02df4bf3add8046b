//! Inputs that travel in a host's encoder, and are sent again if it is dropped.

use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, OnceLock};

use super::{Program, Result, Slot};

/// Whether the work in an encoder was done. A callback holds the only other reference, until it
/// runs or is dropped with its encoder.
#[derive(Default)]
pub(super) struct Receipt<T>(Arc<OnceLock<T>>);

pub(super) enum Fate<T> {
    Pending,
    Dropped,
    Done(T),
}

impl<T: Copy> Receipt<T> {
    pub fn callback(&self) -> impl FnOnce(T) + use<T> {
        let outcome = self.0.clone();
        move |value| _ = outcome.set(value)
    }

    pub fn fate(&self) -> Fate<T> {
        let pending = Arc::strong_count(&self.0) > 1;
        fence(Ordering::Acquire);
        match self.0.get() {
            Some(&value) => Fate::Done(value),
            None if pending => Fate::Pending,
            None => Fate::Dropped,
        }
    }
}

/// The first bytes of a slot, which the device may not have yet.
pub(super) struct Held {
    slot: Slot,
    bytes: Vec<u8>,
    /// One for each encoder that carries them.
    receipts: Vec<Receipt<()>>,
}

impl Program {
    /// Sets the first bytes of a slot, for the runs that follow.
    pub(crate) fn upload(&mut self, slot: Slot, bytes: &[u8]) -> Result<()> {
        let target = self.span(slot, bytes.len(), wgpu::BufferUsages::COPY_DST)?;
        match &mut self.held {
            _ if bytes.is_empty() => {}
            None => self.gpu.upload(&target.buffer, target.offset, bytes)?,
            Some(held) => {
                // Whichever of them is sent, and in whatever order, the latest bytes then win.
                held.retain(|older| older.slot != slot || older.bytes.len() > bytes.len());
                for older in held.iter_mut().filter(|older| older.slot == slot) {
                    older.bytes[..bytes.len()].copy_from_slice(bytes);
                }
                held.push(Held { slot, bytes: bytes.to_vec(), receipts: Vec::new() });
            }
        }
        Ok(())
    }

    /// Records the writes that the next run needs, and holds back later ones.
    pub(super) fn encode_writes(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let mut held = self.held.take().unwrap_or_default();
        held.retain_mut(Held::is_outstanding);
        let recorded = held.iter_mut().filter(|write| self.is_due(write)).try_for_each(|write| {
            let target = &self.memory.region(write.slot).span;
            self.gpu.stage(&write.bytes)?.copy_to(encoder, &target.buffer, target.offset);
            let receipt = Receipt::default();
            let sign = receipt.callback();
            encoder.on_submitted_work_done(|| sign(()));
            write.receipts.push(receipt);
            Ok(())
        });
        self.held = Some(held);
        recorded
    }

    /// Sends them by the queue, and later ones too.
    pub(super) fn send_writes(&mut self) -> Result<()> {
        for mut write in self.held.take().into_iter().flatten() {
            if write.is_outstanding() && self.is_due(&write) {
                self.upload(write.slot, &write.bytes)?;
            }
        }
        Ok(())
    }

    /// An encoder that is pending may yet be dropped. So its writes are repeated, unless that could
    /// undo a later change.
    fn is_due(&self, write: &Held) -> bool {
        write.receipts.is_empty() || !self.has_other_writers.borrow()[write.slot.0]
    }
}

impl Held {
    /// Whether no encoder has delivered it. It forgets those that were dropped.
    fn is_outstanding(&mut self) -> bool {
        self.receipts.retain(|receipt| !matches!(receipt.fate(), Fate::Dropped));
        !self.receipts.iter().any(|receipt| matches!(receipt.fate(), Fate::Done(())))
    }
}
