//! Ordering launches so that a GPU can run independent ones side by side.
//!
//! A training step has hundreds of dispatches that are each too small to fill a GPU. wgpu puts a
//! barrier before any dispatch that reads a freshly written buffer, or writes one that its pass has
//! used before. So launches are grouped into waves whose inputs all become readable at one barrier,
//! and small results get buffers of their own. wgpu still guards every hazard: a wave only gives it
//! no cause to.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::pipeline::Pipeline;
use super::reflect::Resource;
use super::{Home, Launch, Plan, Slot};

/// A kernel with a larger result fills the GPU by itself, so that result may as well share memory.
const SMALL_BYTES: u64 = 4 << 20;

/// A launch's place in the new order.
pub(super) struct Turn {
    pub launch: usize,
    /// For the first launch of a wave, the fresh results that the whole wave reads.
    pub reveals: Vec<Slot>,
}

/// The slots that a launch uses, and whether it writes each.
pub(super) fn accesses<'a>(
    launch: &'a Launch,
    pipeline: &'a Pipeline,
) -> impl Iterator<Item = (Slot, bool)> {
    pipeline.resources.iter().filter_map(|(_, resource)| match resource {
        Resource::Buffer { name, read_only } => {
            Some((*launch.bindings.get(name.as_str())?, !read_only))
        }
        Resource::Uniform { .. } => None,
    })
}

/// Gives the plan's small results their own memory.
pub(super) fn isolate_small_results(plan: &mut Plan) {
    for slot in plan.launches.iter().flat_map(|launch| launch.bindings.values()) {
        let reserved = &mut plan.slots[slot.0];
        if matches!(reserved.home, Home::Shared) && reserved.bytes <= SMALL_BYTES {
            reserved.home = Home::Unshared;
        }
    }
}

pub(super) fn in_waves(plan: &Plan, pipelines: &[Arc<Pipeline>]) -> Vec<Turn> {
    let uses: Vec<Vec<(Slot, bool)>> = plan
        .launches
        .iter()
        .zip(pipelines)
        .map(|(launch, p)| accesses(launch, p).collect())
        .collect();
    let mut is_fresh = vec![false; plan.slots.len()];
    for &(slot, _) in uses.iter().flatten().filter(|(_, writes)| *writes) {
        is_fresh[slot.0] = !matches!(plan.slots[slot.0].home, Home::Stored(..));
    }
    let needs_barrier = |launch: &usize| {
        let reused =
            |slot: Slot| matches!(plan.slots[slot.0].home, Home::Shared | Home::Stored(..));
        uses[*launch].iter().any(|&(slot, writes)| writes && reused(slot))
    };

    let followers = followers(plan, &uses);
    let (mut waits, mut depth) = (vec![0; uses.len()], vec![0; uses.len()]);
    for launch in (0..uses.len()).rev() {
        depth[launch] = followers[launch].iter().map(|&next| depth[next] + 1).max().unwrap_or(0);
        followers[launch].iter().for_each(|&next| waits[next] += 1);
    }

    let mut ready: Vec<usize> = (0..uses.len()).filter(|&launch| waits[launch] == 0).collect();
    let mut turns = Vec::new();
    while !ready.is_empty() {
        // The longest chain goes first. A wave has one barrier, so it takes one launch that needs it.
        ready.sort_by_key(|&launch| (std::cmp::Reverse(depth[launch]), launch));
        let (mut waiting, mut wave): (Vec<_>, Vec<_>) = ready.into_iter().partition(needs_barrier);
        wave.splice(..0, waiting.drain(..waiting.len().min(1)));
        let inputs = wave.iter().flat_map(|&launch| &uses[launch]).filter(|(_, writes)| !writes);
        let mut reveals: Vec<Slot> = inputs
            .map(|&(slot, _)| slot)
            .filter(|slot| std::mem::take(&mut is_fresh[slot.0]))
            .collect();
        for launch in wave {
            turns.push(Turn { launch, reveals: std::mem::take(&mut reveals) });
            for &next in &followers[launch] {
                waits[next] -= 1;
                waiting.extend((waits[next] == 0).then_some(next));
            }
        }
        ready = waiting;
    }
    turns
}

/// For each launch, the later ones that must wait for it.
fn followers(plan: &Plan, uses: &[Vec<(Slot, bool)>]) -> Vec<Vec<usize>> {
    #[derive(PartialEq, Eq, Hash)]
    enum Memory {
        Slot(usize),
        Storage(usize),
    }
    let mut history: HashMap<Memory, Vec<(usize, Range<u64>, bool)>> = HashMap::new();
    let mut followers = vec![Vec::new(); uses.len()];
    for (launch, uses) in uses.iter().enumerate() {
        for &(slot, writes) in uses {
            let (memory, start) = match &plan.slots[slot.0].home {
                Home::Stored(storage, word) => {
                    (Memory::Storage(storage.identity()), 4 * *word as u64)
                }
                _ => (Memory::Slot(slot.0), 0),
            };
            let bytes = start..start + plan.slots[slot.0].bytes;
            let earlier = history.entry(memory).or_default();
            for (other, its_bytes, wrote) in earlier.iter() {
                let overlap = its_bytes.start < bytes.end && bytes.start < its_bytes.end;
                if *other != launch && overlap && (writes || *wrote) {
                    followers[*other].push(launch);
                }
            }
            earlier.push((launch, bytes, writes));
        }
    }
    followers
}
