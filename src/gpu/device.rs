//! The device, owned or borrowed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use wgpu::{CooperativeScalarType, Features};

use super::pipeline::Pipeline;
use super::{AdapterSummary, Error, Result, Variant, adapter};

const MATRIX_FEATURES: Features =
    Features::EXPERIMENTAL_COOPERATIVE_MATRIX.union(Features::SHADER_F16).union(Features::SUBGROUP);

/// What kernels need to know about a device. It is plain data, so a plan can be made for a device
/// that is not present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Whether the CPU does the work, which changes what is fast.
    pub software: bool,
    /// Cooperative matrices with f16 operands and f32 sums.
    pub matrices: Option<Matrices>,
}

/// A device's cooperative matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrices {
    /// The side of one matrix: 8 or 16.
    pub side: usize,
    /// The most invocations that a subgroup can have.
    pub subgroup: usize,
    /// The bytes of workgroup memory that a kernel may use.
    pub workgroup_bytes: usize,
}

/// A device and its queue, with the pipelines compiled so far. Clones share them.
#[derive(Clone)]
pub struct Gpu(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub pipelines: Mutex<HashMap<Variant, Arc<Pipeline>>>,
    capabilities: Capabilities,
    /// The first error that a device of our own reported outside any call.
    fault: Arc<OnceLock<String>>,
    matrices_agree: OnceLock<bool>,
}

impl Gpu {
    /// Opens the adapter that `WGPU_ADAPTER_NAME` names, or else the best one. A GPU always comes
    /// before a software driver.
    pub fn new() -> Result<Self> {
        Self::open(None)
    }

    /// Opens an adapter by its number in [`adapters`](super::adapters) or by part of its name.
    pub fn open(wanted: Option<&str>) -> Result<Self> {
        let adapter = adapter::choose(wanted)?;
        let matrices = matrices(&adapter);
        let mut features = adapter.features() & Features::TIMESTAMP_QUERY;
        features.set(MATRIX_FEATURES, matrices.is_some());
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("sceneloom"),
            required_features: features,
            required_limits: adapter.limits(),
            // SAFETY: the one experimental feature is cooperative matrices. We use only a shape
            // that the adapter lists, and compare it with the plain kernels before relying on it.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        }))
        .map_err(Error::device)?;

        let gpu = Self::assemble(device, queue, matrices);
        let (on_error, on_loss) = (gpu.0.fault.clone(), gpu.0.fault.clone());
        gpu.0.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        gpu.0.device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("it was lost ({message})"));
        });
        Ok(gpu)
    }

    /// Works on a host program's device, within its limits. The host's error handlers stay.
    pub fn borrowed(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self::assemble(device.clone(), queue.clone(), None)
    }

    fn assemble(device: wgpu::Device, queue: wgpu::Queue, matrices: Option<Matrices>) -> Self {
        let software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        Self(Arc::new(Shared {
            device,
            queue,
            pipelines: Mutex::default(),
            capabilities: Capabilities { software, matrices },
            fault: Arc::default(),
            matrices_agree: OnceLock::new(),
        }))
    }

    /// The adapter behind the device.
    pub fn adapter(&self) -> AdapterSummary {
        self.0.device.adapter_info().into()
    }

    /// What the device offers to kernels.
    pub fn capabilities(&self) -> Capabilities {
        self.0.capabilities
    }

    /// Blocks until all submitted work is done.
    pub fn wait(&self) -> Result<()> {
        self.wait_for(None)
    }

    /// The verdict of `check` on this device's cooperative matrices, which is reached only once.
    pub(crate) fn matrices_agree(&self, check: impl FnOnce() -> bool) -> bool {
        *self.0.matrices_agree.get_or_init(check)
    }

    pub(super) fn wait_for(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let waited = self.0.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        match self.0.fault.get() {
            Some(fault) => Err(Error::device(fault)),
            None => waited.map(drop).map_err(Error::device),
        }
    }

    /// Runs `work`, turning what wgpu reports meanwhile on this thread into an error.
    pub(super) fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|f| self.0.device.push_error_scope(f));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match errors.first() {
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Error::device("it is out of memory; use a smaller batch or size"))
            }
            Some(error) => Err(Error::device(error)),
            None => result,
        }
    }

    pub(super) fn buffer(&self, bytes: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.0.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(super) fn storage_buffer(&self, bytes: u64) -> wgpu::Buffer {
        use wgpu::BufferUsages as Usage;
        self.buffer(bytes, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    /// Copies part of a buffer to the host, once the work submitted so far is done.
    pub(super) fn download<T: bytemuck::Pod>(
        &self,
        buffer: &wgpu::Buffer,
        offset: u64,
        bytes: u64,
    ) -> Result<Vec<T>> {
        if bytes == 0 {
            return Ok(Vec::new());
        }
        let (mapped, outcome) = std::sync::mpsc::channel();
        let staging = self.checked(|| {
            let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
            let staging = self.buffer(bytes, usage);
            let mut encoder = self.0.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, bytes);
            self.0.queue.submit([encoder.finish()]);
            staging.map_async(wgpu::MapMode::Read, .., move |result| drop(mapped.send(result)));
            Ok(staging)
        })?;
        self.wait()?;
        // Another thread's poll may be the one that runs the callback.
        outcome.recv().map_err(Error::device)?.map_err(Error::device)?;
        Ok(bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..).map_err(Error::device)?))
    }
}

fn matrices(adapter: &wgpu::Adapter) -> Option<Matrices> {
    let info = adapter.get_info();
    let usable = adapter.features().contains(MATRIX_FEATURES)
        && adapter.limits().max_compute_invocations_per_workgroup >= 8 * info.subgroup_max_size;
    let side = (adapter.cooperative_matrix_properties().iter())
        .filter(|shape| usable && shape.m_size == shape.n_size && shape.m_size == shape.k_size)
        .filter(|shape| shape.ab_type == CooperativeScalarType::F16)
        .filter(|shape| shape.cr_type == CooperativeScalarType::F32)
        .map(|shape| shape.m_size as usize)
        .max()?;
    Some(Matrices {
        side,
        subgroup: info.subgroup_max_size as usize,
        workgroup_bytes: adapter.limits().max_compute_workgroup_storage_size as usize,
    })
}
