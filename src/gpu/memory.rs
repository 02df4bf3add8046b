//! The buffer pool: giving each slot of a plan its memory.
//!
//! Slots share whole buffers by lifetime. One arena would be simpler, but wgpu tracks usage by
//! buffer, so a dispatch could then not read one part of it while writing another.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::{Error, Gpu, Home, Plan, Result, Slot};

/// A NaN, so that reading a word that nothing wrote spoils the result.
const POISON: u32 = 0x7fc0_dead;
const SENTINEL_BYTES: u64 = 4096;

#[derive(Clone)]
pub(super) struct Region {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub bytes: u64,
    /// Poisoned bytes after the slot, which are bound with it so that a stray write would land.
    sentinel: u64,
}

impl Region {
    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.buffer,
            offset: self.offset,
            size: wgpu::BufferSize::new(self.bytes + self.sentinel),
        })
    }
}

pub(super) struct Memory {
    regions: Vec<Region>,
    /// The size of the buffers made for the plan, without its storages.
    pub bytes: u64,
}

impl Memory {
    /// Fails if a slot is too large for the device to bind.
    pub fn check_sizes(gpu: &Gpu, plan: &Plan) -> Result<()> {
        let limits = gpu.0.device.limits();
        plan.check_sizes(limits.max_storage_buffer_binding_size.min(limits.max_buffer_size))
    }

    /// With `audit`, nothing is shared, and every buffer is poisoned and ends in a sentinel.
    pub fn allocate(gpu: &Gpu, plan: &Plan, audit: bool) -> Result<Self> {
        let sentinel = if audit { SENTINEL_BYTES } else { 0 };
        let (sizes, assignment) = share(plan, audit);
        let buffers: Vec<_> = gpu.checked(|| {
            Ok(sizes.iter().map(|size| gpu.storage_buffer(size + sentinel)).collect())
        })?;
        for buffer in buffers.iter().filter(|_| audit) {
            let poison = vec![POISON; buffer.size() as usize / 4];
            gpu.0.queue.write_buffer(buffer, 0, bytemuck::cast_slice(&poison));
        }

        let regions = plan.slots.iter().zip(assignment).map(|(slot, assigned)| {
            let (buffer, offset, sentinel) = match &slot.home {
                Home::Stored(storage, word) => (storage.buffer(gpu)?, 4 * *word as u64, 0),
                _ => (buffers[assigned].clone(), 0, sentinel),
            };
            Ok(Region { buffer, offset, bytes: slot.bytes, sentinel })
        });
        Ok(Self { regions: regions.collect::<Result<_>>()?, bytes: sizes.iter().sum() })
    }

    pub fn region(&self, slot: Slot) -> &Region {
        &self.regions[slot.0]
    }

    /// Fails if anything wrote past the end of a slot.
    pub fn check_sentinels(&self, gpu: &Gpu, plan: &Plan) -> Result<()> {
        for (region, slot) in self.regions.iter().zip(&plan.slots) {
            let sentinel: Vec<u32> = gpu.download(&region.buffer, region.bytes, region.sentinel)?;
            if sentinel.iter().any(|&word| word != POISON) {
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
