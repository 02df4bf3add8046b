//! The device, owned or borrowed.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};

use wgpu::{CooperativeScalarType, Features};

use super::adapter::{self, AdapterId};
use super::pipeline::Pipeline;
use super::tally::Tally;
use super::{AdapterSummary, Error, Result, SyncCell, Variant, wide};

const MATRIX_FEATURES: Features =
    Features::EXPERIMENTAL_COOPERATIVE_MATRIX.union(Features::SHADER_F16).union(Features::SUBGROUP);

/// What kernels need to know about a device. It is plain data, so a plan can be made for a device
/// that is not present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Whether the CPU does the work, which changes what is fast.
    pub software: bool,
    /// Whether each shader takes long to compile, at every start. That is so on DX12.
    pub slow_compiler: bool,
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
    /// Whether the driver may give a kernel smaller subgroups than that.
    pub subgroup_varies: bool,
    /// The bytes of workgroup memory that a kernel may use.
    pub workgroup_bytes: usize,
}

impl Matrices {
    /// Whether kernels that were planned for these run on a device that has the `offered` ones.
    pub(crate) fn run_on(self, offered: Self) -> bool {
        let has_spares = self.subgroup_varies && self.subgroup >= offered.subgroup;
        self == offered
            || has_spares
                && (self.side, self.workgroup_bytes) == (offered.side, offered.workgroup_bytes)
    }
}

/// A device and its queue, with the pipelines compiled so far. Clones share them.
#[derive(Clone)]
pub struct Gpu(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub pipelines: SyncCell<HashMap<Variant, Arc<Pipeline>>>,
    /// Buffers that reads have finished with, the latest first.
    pub staging: SyncCell<VecDeque<wgpu::Buffer>>,
    /// The first error that no call could return.
    pub fault: Arc<OnceLock<Error>>,
    /// Made by the first submission.
    pub tally: OnceLock<Result<Tally>>,
    pub discrete: bool,
    capabilities: Capabilities,
    /// A borrowed device has none.
    id: Option<AdapterId>,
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
        Self::open_nth(wanted, 0)
    }

    /// As [`open`](Self::open), but takes the `nth` of the equally good adapters, so that each
    /// process on a machine can have its own. The count wraps around.
    pub fn open_nth(wanted: Option<&str>, nth: usize) -> Result<Self> {
        let (adapter, id) = adapter::choose(wanted, nth)?;
        Self::own(&adapter, id)
    }

    /// A fresh device on the same adapter, to go on with after [`Error::DeviceLost`]. It shares
    /// nothing with this one.
    ///
    /// # Errors
    /// If the device is borrowed, or with [`Error::DeviceLost`] while the adapter is not back.
    pub fn reopen(&self) -> Result<Self> {
        let id = self.0.id.clone();
        let id = id.ok_or_else(|| Error::invalid("reopen", "only its host can reopen it"))?;
        Self::own(&id.adapter()?, id)
    }

    /// The features and limits with which the engine is fastest on `adapter`, for a host to add
    /// to its own. None is required.
    ///
    /// They are cooperative matrices (with `f16` and subgroups) where the adapter has a shape that
    /// the kernels can use, 64-bit integers on a software driver, timestamps for
    /// [profiles](super::Program::profile), and all of the adapter's limits.
    pub fn preferred(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let mut features = adapter.features() & Features::TIMESTAMP_QUERY;
        let usable = matrices(adapter, adapter.features(), &adapter.limits()).is_some();
        features.set(MATRIX_FEATURES, usable);
        features.set(Features::SHADER_INT64, wide::suits(&adapter.get_info(), adapter.features()));
        wgpu::DeviceDescriptor {
            label: Some("sceneloom"),
            required_features: features,
            required_limits: adapter.limits(),
            // SAFETY: the one experimental feature is cooperative matrices. We use only a shape
            // that the adapter lists, and compare it with the plain kernels before relying on it.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        }
    }

    /// Works on a host program's device, within its limits. The host's error handlers stay.
    pub fn borrowed(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self::assemble(None, device, queue, None)
    }

    /// As [`borrowed`](Self::borrowed), and uses tensor cores if the device has the
    /// [`preferred`](Self::preferred) features and limits. Only its adapter knows their shapes.
    pub fn borrowed_with_adapter(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
    ) -> Self {
        let is_its_own = adapter.get_info() == device.adapter_info();
        Self::assemble(is_its_own.then_some(adapter), device, queue, None)
    }

    fn own(adapter: &wgpu::Adapter, id: AdapterId) -> Result<Self> {
        let opened = pollster::block_on(adapter.request_device(&Self::preferred(adapter)));
        let (device, queue) = opened.map_err(Error::device)?;
        let gpu = Self::assemble(Some(adapter), &device, &queue, Some(id));
        let fault = gpu.0.fault.clone();
        device.on_uncaptured_error(Arc::new(move |error| {
            fault.get_or_init(|| Error::reported(error));
        }));
        Ok(gpu)
    }

    fn assemble(
        adapter: Option<&wgpu::Adapter>,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        id: Option<AdapterId>,
    ) -> Self {
        let wgpu::AdapterInfo { device_type: kind, backend, .. } = device.adapter_info();
        let matrices = adapter.and_then(|a| matrices(a, device.features(), &device.limits()));
        Self(Arc::new(Shared {
            device: device.clone(),
            queue: queue.clone(),
            pipelines: SyncCell::default(),
            staging: SyncCell::default(),
            fault: Arc::default(),
            tally: OnceLock::new(),
            discrete: kind == wgpu::DeviceType::DiscreteGpu,
            capabilities: Capabilities {
                software: kind == wgpu::DeviceType::Cpu,
                slow_compiler: backend == wgpu::Backend::Dx12,
                matrices,
            },
            id,
            matrices_agree: OnceLock::new(),
        }))
    }

    /// The device, for making buffers, textures and encoders that programs can use.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    /// The adapter behind the device.
    pub fn adapter(&self) -> AdapterSummary {
        self.0.device.adapter_info().into()
    }

    /// What the device offers to kernels.
    pub fn capabilities(&self) -> Capabilities {
        self.0.capabilities
    }

    /// The verdict of `check` on this device's cooperative matrices, which is reached only once.
    pub(crate) fn matrices_agree(&self, check: impl FnOnce() -> bool) -> bool {
        *self.0.matrices_agree.get_or_init(check)
    }
}

fn matrices(
    adapter: &wgpu::Adapter,
    features: Features,
    limits: &wgpu::Limits,
) -> Option<Matrices> {
    let [narrowest, widest] = subgroup_widths(&adapter.get_info());
    let invocations =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    // The kernels' tiles outgrow WebGPU's default workgroup memory.
    let workgroup_bytes = adapter.limits().max_compute_workgroup_storage_size;
    let usable = features.contains(MATRIX_FEATURES)
        && limits.max_compute_workgroup_storage_size == workgroup_bytes
        && invocations >= 8 * widest;
    let side = (adapter.cooperative_matrix_properties().iter())
        .filter(|shape| usable && shape.m_size == shape.n_size && shape.m_size == shape.k_size)
        .filter(|shape| shape.ab_type == CooperativeScalarType::F16)
        .filter(|shape| shape.cr_type == CooperativeScalarType::F32)
        .map(|shape| shape.m_size as usize)
        .max()?;
    Some(Matrices {
        side,
        subgroup: widest as usize,
        subgroup_varies: narrowest < widest,
        workgroup_bytes: workgroup_bytes as usize,
    })
}

/// The fewest and the most invocations in a subgroup. On Metal, wgpu gives the range of all the
/// GPUs that Macs have had, and Apple's own always have 32.
fn subgroup_widths(info: &wgpu::AdapterInfo) -> [u32; 2] {
    match info.backend {
        wgpu::Backend::Metal if info.name.starts_with("Apple") => [32; 2],
        _ => [info.subgroup_min_size, info.subgroup_max_size],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_apples_own_gpus_have_one_subgroup_width_on_metal() {
        let widths = |name: &str| {
            subgroup_widths(&wgpu::AdapterInfo {
                name: name.into(),
                subgroup_min_size: 4,
                subgroup_max_size: 64,
                ..wgpu::AdapterInfo::new(wgpu::DeviceType::IntegratedGpu, wgpu::Backend::Metal)
            })
        };
        assert_eq!(["Apple M2 Pro", "AMD Radeon Pro 5500M"].map(widths), [[32, 32], [4, 64]]);
    }
}
