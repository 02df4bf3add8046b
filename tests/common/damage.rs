//! Damaging files at random, and watching what reading them allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// The files are below 100 KiB.
const HUGE: usize = 16 << 20;
/// Lengths and counts that tend to break arithmetic.
pub const EXTREMES: [u64; 9] = [0, 1, 3, 256, 4096, 1 << 27, 1 << 32, 1 << 62, u64::MAX];

/// `count` seeded copies of `whole`, each of which differs from it.
pub fn mutations(whole: &[u8], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut rng = ChaCha8Rng::seed_from_u64(whole.len() as u64);
    let mutate = move || {
        let mut bytes = whole.to_vec();
        // Lengths and descriptions are at the front.
        let reach = *[16, 2048, usize::MAX].choose(&mut rng).unwrap();
        let at = rng.random_range(0..reach.min(whole.len()));
        let span = at..whole.len().min(at + 8);
        match rng.random_range(0..6) {
            0 => bytes[at] ^= 1 << rng.random_range(0..8),
            1 => bytes[at] = rng.random_range(b'0'..=b'9'),
            2 => bytes.truncate(at),
            3 => bytes.insert(at, rng.random()),
            4 => drop(bytes.drain(span)),
            _ => drop(bytes.splice(span, EXTREMES.choose(&mut rng).unwrap().to_le_bytes())),
        }
        bytes
    };
    std::iter::repeat_with(mutate).filter(move |bytes| bytes != whole).take(count)
}

/// Runs `work`, which must ask for no huge block on this thread.
#[track_caller]
pub fn frugally<T>(work: impl FnOnce() -> T) -> T {
    LARGEST.set(0);
    let outcome = work();
    assert!(LARGEST.get() < HUGE, "it asked for {} bytes at once", LARGEST.get());
    outcome
}

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
