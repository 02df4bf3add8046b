//! Noticing work that a device has dropped.
//!
//! On Metal, wgpu takes a command buffer that failed for one that completed. So each of our
//! submissions ends its pass by advancing a counter on the device, and each read brings the counter
//! back with its values. If it is behind the host's, the device counts as lost.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};

use super::pipeline::Pipeline;
use super::{Error, Gpu, Launch, Result, Span, Variant};

pub(super) static KERNEL: LazyLock<Variant> =
    LazyLock::new(|| Launch::new("tally", "main").variant);

pub(super) struct Tally {
    pipeline: Arc<Pipeline>,
    bind_group: wgpu::BindGroup,
    /// The device's count.
    pub counter: Span,
    /// The host's, which moves only after a submission, and so is never ahead of the queue.
    submitted: AtomicU32,
}

impl Tally {
    fn new(gpu: &Gpu) -> Result<Self> {
        let pipeline = gpu.pipeline(&KERNEL)?;
        let buffer = gpu.storage_buffer(4)?;
        let bind_group = gpu.checked(|| {
            Ok(gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some("tally"),
                layout: &pipeline.layout,
                entries: &[wgpu::BindGroupEntry {
                    binding: 0,
                    resource: buffer.as_entire_binding(),
                }],
            }))
        })?;
        Ok(Self { pipeline, bind_group, counter: Span::whole(buffer), submitted: 0.into() })
    }

    /// The least that the counter should be by the end of the next submission's pass.
    pub fn next(&self) -> u32 {
        self.submitted.load(Ordering::SeqCst).wrapping_add(1)
    }
}

impl Gpu {
    pub(super) fn tally(&self) -> Result<&Tally> {
        self.0.tally.get_or_init(|| Tally::new(self)).as_ref().map_err(Error::clone)
    }

    /// Submits one pass, and what `then` encodes after it. The tally moves in that same pass, since
    /// Metal gives each a command buffer of its own.
    pub(super) fn submit_tallied<T>(
        &self,
        record: impl FnOnce(&mut wgpu::ComputePass),
        then: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<T>,
    ) -> Result<(T, wgpu::SubmissionIndex)> {
        let tally = self.tally()?;
        let submitted = self.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            record(&mut pass);
            pass.set_pipeline(&tally.pipeline.pipeline);
            pass.set_bind_group(0, &tally.bind_group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
            drop(pass);
            then(encoder)
        })?;
        tally.submitted.fetch_add(1, Ordering::SeqCst);
        Ok(submitted)
    }

    /// Fails, now and in every later call, if the counter was `found` behind what was `due`.
    pub(super) fn check_tally(&self, found: u32, due: u32) -> Result<()> {
        match found.wrapping_sub(due).cast_signed() {
            0.. => Ok(()),
            _ => Err(self.0.fault.get_or_init(|| Error::DeviceLost).clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submission_that_the_device_drops_is_a_lost_device() -> Result<()> {
        let gpu = Gpu::new()?;
        let values = Span::whole(gpu.storage_buffer(16)?);
        for _ in 0..3 {
            gpu.submit_tallied(|_| {}, |_| Ok(()))?;
            assert_eq!(gpu.download::<u32>(&values)?, [0; 4]);
        }
        // As if one had been submitted, and never run.
        gpu.tally()?.submitted.fetch_add(1, Ordering::SeqCst);
        assert!(matches!(gpu.download::<u32>(&values), Err(Error::DeviceLost)));
        assert!(matches!(gpu.wait(), Err(Error::DeviceLost)));
        gpu.reopen()?.wait()
    }
}
