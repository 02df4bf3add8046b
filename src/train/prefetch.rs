//! Making batches ahead of the device, on several threads, in a fixed order.

use std::ops::Range;
use std::sync::mpsc::sync_channel;
use std::thread::Scope;

/// More threads than this only wait for the device.
const MOST_THREADS: usize = 6;

/// `make` of each step, in order. The threads end when the iterator is dropped.
pub(super) fn prefetch<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    steps: Range<usize>,
    make: &'scope (impl Fn(usize) -> T + Sync),
) -> impl Iterator<Item = (usize, T)> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = (cores / 2).clamp(1, MOST_THREADS);
    let queues: Vec<_> = (0..threads)
        .map(|thread| {
            let (sender, queue) = sync_channel(2);
            let mut own = steps.clone().skip(thread).step_by(threads);
            scope.spawn(move || own.try_for_each(|step| sender.send((step, make(step))).ok()));
            queue
        })
        .collect();
    (0..steps.len()).map_while(move |nth| queues[nth % threads].recv().ok())
}
