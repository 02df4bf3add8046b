//! The buffer pool: giving each slot of a plan its memory.
//!
//! Slots share whole buffers by lifetime. One arena would be simpler, but wgpu tracks usage by
//! buffer, so a dispatch could then not read one part of it while writing another.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::plan::check_size;
use super::{Error, Gpu, Home, Plan, Program, Result, Slot, Span, Storage, schedule};

const SENTINEL_BYTES: u64 = 4096;

#[derive(Clone)]
pub(super) struct Region {
    pub span: Span,
    /// Poisoned bytes after the slot, which are bound with it so that a stray write would land.
    sentinel: u64,
}

impl Region {
    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.span.buffer,
            offset: self.span.offset,
            size: wgpu::BufferSize::new(self.span.bytes + self.sentinel),
        })
    }
}

pub(super) struct Memory {
    regions: Vec<Region>,
    /// The size of the buffers made for the plan, without its storages.
    pub bytes: u64,
}

impl Plan {
    /// Fails with [`Error::TooLarge`] or [`Error::OutOfMemory`] if `gpu` has no room for the plan.
    ///
    /// It compiles nothing. wgpu cannot tell how much memory is free, so this makes the buffers and
    /// lets them go. A program orders its launches anew, and may need a little more or less.
    pub fn fits(mut self, gpu: &Gpu) -> Result<()> {
        self.prepare(gpu)?;
        let unplaced = self.storages().filter_map(Storage::bytes_to_place);
        let sizes = share(&self, false).0.into_iter().chain(unplaced);
        sizes.map(|bytes| gpu.storage_buffer(bytes)).collect::<Result<Vec<_>>>().map(drop)
    }

    /// Settles which slots share memory, and fails if one is past the device's limits.
    pub(super) fn prepare(&mut self, gpu: &Gpu) -> Result<()> {
        if self.overlaps {
            schedule::isolate_small_results(self);
        }
        let limits = gpu.0.device.limits();
        self.check_sizes(limits.max_storage_buffer_binding_size.min(limits.max_buffer_size))?;
        (self.storages().filter_map(Storage::bytes_to_place))
            .try_for_each(|bytes| check_size("a set of weights", bytes, limits.max_buffer_size))
    }

    fn storages(&self) -> impl Iterator<Item = &Storage> {
        let storages = self.slots.iter().filter_map(|slot| match &slot.home {
            Home::Stored(storage, _) => Some((storage.identity(), storage)),
            _ => None,
        });
        storages.collect::<BTreeMap<_, _>>().into_values()
    }
}

impl Memory {
    /// With `audit`, nothing is shared, and every buffer is poisoned and ends in a sentinel.
    pub fn allocate(gpu: &Gpu, plan: &Plan, audit: bool) -> Result<Self> {
        let sentinel = if audit { SENTINEL_BYTES } else { 0 };
        let (sizes, assignment) = share(plan, audit);
        let buffers = sizes.iter().map(|size| gpu.storage_buffer(size + sentinel));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        for buffer in buffers.iter().filter(|_| audit) {
            let poison = vec![Program::POISON; buffer.size() as usize / 4];
            gpu.upload(buffer, 0, bytemuck::cast_slice(&poison))?;
        }

        let regions = plan.slots.iter().zip(assignment).map(|(slot, assigned)| {
            let (buffer, offset, sentinel) = match &slot.home {
                Home::Stored(storage, word) => (storage.buffer(gpu)?, 4 * *word as u64, 0),
                _ => (buffers[assigned].clone(), 0, sentinel),
            };
            Ok(Region { span: Span { buffer, offset, bytes: slot.bytes }, sentinel })
        });
        Ok(Self { regions: regions.collect::<Result<_>>()?, bytes: sizes.iter().sum() })
    }

    pub fn region(&self, slot: Slot) -> &Region {
        &self.regions[slot.0]
    }

    /// Fails if anything wrote past the end of a slot.
    pub fn check_sentinels(&self, gpu: &Gpu, plan: &Plan) -> Result<()> {
        let guarded =
            self.regions.iter().zip(&plan.slots).filter(|(region, _)| region.sentinel > 0);
        for (Region { span, sentinel }, slot) in guarded {
            let after = Span { offset: span.bytes, bytes: *sentinel, ..span.clone() };
            let sentinel: Vec<u32> = gpu.download(&after)?;
            if sentinel.iter().any(|&word| word != Program::POISON) {
                return Err(Error::invalid("audit", format!("a write went past {}", slot.name)));
            }
        }
        Ok(())
    }
}

/// The sizes of the buffers to make, and each slot's buffer. Slots go, largest first, into the
/// first buffer that is free for all their life.
fn share(plan: &Plan, never: bool) -> (Vec<u64>, Vec<usize>) {
    let mut lifetimes: Vec<Option<RangeInclusive<usize>>> = vec![None; plan.slots.len()];
    for (time, launch) in plan.launches.iter().enumerate() {
        for slot in launch.bindings.values() {
            let birth = lifetimes[slot.0].as_ref().map_or(time, |life| *life.start());
            lifetimes[slot.0] = Some(birth..=time);
        }
    }

    let mut order: Vec<usize> = (0..plan.slots.len()).collect();
    order.sort_by_key(|&slot| Reverse(plan.slots[slot].bytes));
    let mut sizes = Vec::new();
    let mut bookings: Vec<Vec<RangeInclusive<usize>>> = Vec::new();
    let mut assignment = vec![0; plan.slots.len()];
    for slot in order {
        let life = match (&plan.slots[slot].home, &lifetimes[slot]) {
            (Home::Stored(..), _) => continue,
            (Home::Shared, life) if !never => life.clone().unwrap_or(0..=0),
            _ => 0..=usize::MAX,
        };
        let apart =
            |other: &RangeInclusive<_>| other.end() < life.start() || life.end() < other.start();
        assignment[slot] =
            bookings.iter().position(|booked| booked.iter().all(apart)).unwrap_or_else(|| {
                sizes.push(plan.slots[slot].bytes);
                bookings.push(Vec::new());
                sizes.len() - 1
            });
        bookings[assignment[slot]].push(life);
    }
    (sizes, assignment)
}
