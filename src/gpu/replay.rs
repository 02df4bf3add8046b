//! Running a program, in submissions of its own or in a host's encoder.

use std::ops::Range;

use super::{Gpu, Plan, Program, Result};

/// The arithmetic that one submission may hold. Windows resets a GPU that stays busy for two
/// seconds, and a slow integrated one, at 50 GFLOP/s, needs half a second for this.
const SUBMISSION_FLOPS: f64 = 25e9;
/// The same for a discrete GPU, of which even a slow one is four times as fast.
pub(crate) const DISCRETE_FLOPS: f64 = 4.0 * SUBMISSION_FLOPS;
/// The arithmetic that such GPUs do in the time that they take to move a byte.
const FLOPS_PER_BYTE: f64 = 4.0;
/// How much faster again any GPU with cooperative matrices is. The largest need all of a launch's
/// workgroups at once to be busy, so a launch is cut only where it must be.
const RECENT_SPEEDUP: f64 = 10.0;
/// An audit cuts every launch that can be cut, so that the tests cover it.
const AUDITED_PIECES: usize = 3;

impl Gpu {
    fn submission_flops(&self) -> f64 {
        if self.0.discrete { DISCRETE_FLOPS } else { SUBMISSION_FLOPS }
    }
}

impl Plan {
    /// Cuts each launch that would by itself keep the device busy for too long.
    pub(super) fn cut_long_launches(&mut self, gpu: &Gpu, audit: bool) {
        let device = gpu.capabilities();
        let is_recent = device.matrices.is_some() && !device.software;
        let budget = gpu.submission_flops() * if is_recent { RECENT_SPEEDUP } else { 1.0 };
        let least = if audit { AUDITED_PIECES } else { 1 };
        let pieces = self.launches.drain(..).flat_map(|launch| {
            let needed = (launch.flops / budget).ceil() as usize;
            launch.cut(needed.max(least))
        });
        self.launches = pieces.collect();
    }
}

impl Program {
    /// Submits one run. It returns once the run before has finished, so the host prepares the next
    /// batch while the device works, and never gets further ahead than that.
    pub fn run(&mut self) -> Result<()> {
        self.run_times(1)
    }

    /// As [`run`](Self::run), with several runs on the same inputs.
    pub fn run_times(&mut self, times: usize) -> Result<()> {
        self.catch_up()?;
        let previous = self.previous_run.take();
        for part in self.parts(times) {
            let ((), submission) =
                self.gpu.submit_tallied(|pass| self.record(pass, part), |_| Ok(()))?;
            self.previous_run = Some(submission);
        }
        previous.map_or(Ok(()), |previous| self.gpu.wait_for(Some(previous)))
    }

    /// Into how many submissions [`run`](Self::run) cuts a run, so that none keeps a slow GPU
    /// busy for long enough to be reset.
    pub fn submissions(&self) -> usize {
        self.parts(1).len()
    }

    /// Records one run into a host's encoder, without submitting or blocking.
    ///
    /// The run has the inputs and row counts that were set before this call, so one encoder can
    /// hold several runs that differ. Submit encoders in the order that they were recorded, and
    /// before the next [`run`](Self::run) or [`read`](Self::read). One that is dropped loses
    /// only its runs: the next has the inputs too.
    pub fn encode(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.encode_writes(encoder)?;
        if !self.counts.is_empty() && !self.parameters.is_empty() {
            self.gpu.stage(&self.uniform_bytes())?.copy_to(encoder, &self.uniforms, 0);
            // The encoder may never be submitted.
            self.stale = true;
        }
        self.record(&mut encoder.begin_compute_pass(&Default::default()), 0..self.dispatches());
        Ok(())
    }

    /// Sends, by the queue, the inputs and row counts that the device does not have yet.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.send_writes()?;
        if self.stale {
            self.gpu.upload(&self.uniforms, 0, &self.uniform_bytes())?;
            self.stale = false;
        }
        Ok(())
    }

    /// The dispatches of each submission, numbered on through all the runs.
    fn parts(&self, times: usize) -> Vec<Range<usize>> {
        let budget = self.gpu.submission_flops();
        let costs = self.plan.launches.iter().map(|launch| {
            let bytes: u64 =
                launch.bindings.values().map(|slot| self.plan.slots[slot.0].bytes).sum();
            launch.flops + FLOPS_PER_BYTE * bytes as f64
        });
        split(std::iter::repeat_n(&costs.collect::<Vec<_>>(), times).flatten().copied(), budget)
    }

    fn record(&self, pass: &mut wgpu::ComputePass, dispatches: Range<usize>) {
        for number in dispatches {
            self.dispatch(pass, number % self.dispatches());
        }
    }
}

/// Cuts a list into the fewest parts that are within the budget or have only one item.
fn split(costs: impl Iterator<Item = f64>, budget: f64) -> Vec<Range<usize>> {
    let (mut parts, mut part, mut spent) = (Vec::new(), 0..0, 0.0);
    for (index, cost) in costs.enumerate() {
        if spent + cost > budget && !part.is_empty() {
            parts.push(std::mem::replace(&mut part, index..index));
            spent = 0.0;
        }
        part.end += 1;
        spent += cost;
    }
    parts.push(part);
    parts
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn parts_are_full_and_only_a_lone_item_exceeds_the_budget() {
        let costs = [12.0, 4.0, 6.0, 1.0, 30.0, 9.0, 1.0];
        assert_eq!(split(costs.into_iter(), 10.0), [0..1, 1..3, 3..4, 4..5, 5..7]);
    }
}
