//! Turning what goes wrong on a device into error values, without touching its handlers.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Error, Gpu, Result};

impl Gpu {
    /// Blocks until all submitted work is done.
    pub fn wait(&self) -> Result<()> {
        self.wait_for(None)
    }

    pub(super) fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.poll(wgpu::PollType::Wait { submission_index, timeout: None })
    }

    pub(super) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        // wgpu panics if it is the poll that finds the device lost.
        let polled = catch_unwind(AssertUnwindSafe(|| self.0.device.poll(how)));
        if self.is_lost() {
            return Err(Error::DeviceLost);
        }
        let polled = polled.unwrap_or_else(|panic| resume_unwind(panic));
        match self.0.fault.get() {
            Some(fault) => Err(fault.clone()),
            None => polled.map(drop).map_err(Error::device),
        }
    }

    /// Runs `work`, turning what wgpu reports meanwhile on this thread into an error.
    pub(super) fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|f| self.0.device.push_error_scope(f));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match errors.into_iter().next().map(Error::reported) {
            // Some allocations take the device with them when they fail.
            Some(Error::OutOfMemory) => Err(Error::OutOfMemory),
            _ if self.is_lost() => Err(Error::DeviceLost),
            Some(error) => Err(error),
            None => result,
        }
    }

    /// Only a lost device lets a mistake pass without a word. The callback that wgpu offers for
    /// this comes late, and on a borrowed device it is the host's.
    fn is_lost(&self) -> bool {
        let scope = self.0.device.push_error_scope(wgpu::ErrorFilter::Validation);
        drop(self.buffer(0, wgpu::BufferUsages::empty()));
        pollster::block_on(scope.pop()).is_none()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_full_device_is_named_and_stays_usable() -> Result<()> {
        let gpu = Gpu::new()?;
        // A software driver grants any number of buffers, but not one thing larger than the machine.
        let terabyte = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 8192, height: 8192, depth_or_array_layers: 1024 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba32Float,
            usage: wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
        };
        let made = gpu.checked(|| Ok(gpu.device().create_texture(&terabyte)));
        assert!(matches!(made, Err(Error::OutOfMemory)), "{made:?}");
        gpu.storage_buffer(16).and_then(|_| gpu.wait())
    }
}
