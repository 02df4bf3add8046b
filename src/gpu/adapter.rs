//! Finding and choosing adapters.

use serde::Serialize;
use wgpu::DeviceType;

use super::{Error, Result};

/// An adapter, as a person would want it described.
#[derive(Clone, Debug, Serialize)]
pub struct AdapterSummary {
    /// The name that its driver gives it.
    pub name: String,
    /// Vulkan, Metal or DX12.
    pub backend: String,
    /// The driver and its version.
    pub driver: String,
    /// Whether the CPU does the work.
    pub software: bool,
}

impl From<wgpu::AdapterInfo> for AdapterSummary {
    fn from(info: wgpu::AdapterInfo) -> Self {
        Self {
            name: info.name,
            backend: format!("{:?}", info.backend),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            software: info.device_type == DeviceType::Cpu,
        }
    }
}

impl std::fmt::Display for AdapterSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = if self.software { "software driver" } else { "GPU" };
        write!(f, "{} ({kind}, {}, {})", self.name, self.backend, self.driver)
    }
}

/// This machine's adapters, the default one first.
///
/// # Errors
/// If there is none.
pub fn adapters() -> Result<Vec<AdapterSummary>> {
    Ok(ranked()?.iter().map(|adapter| adapter.get_info().into()).collect())
}

/// The adapter with this number in [`adapters`] or this text in its name, or else the default.
pub(super) fn choose(wanted: Option<&str>) -> Result<wgpu::Adapter> {
    let mut adapters = ranked()?;
    let from_environment = std::env::var("WGPU_ADAPTER_NAME").ok();
    let Some(wanted) = wanted.or(from_environment.as_deref()) else {
        return Ok(adapters.swap_remove(0));
    };
    let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    let by_number = wanted.parse().ok().filter(|&number: &usize| number < names.len());
    let by_name =
        || names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()));
    match by_number.or_else(by_name) {
        Some(index) => Ok(adapters.swap_remove(index)),
        None => Err(Error::UnknownAdapter { wanted: wanted.to_owned(), available: names }),
    }
}

fn ranked() -> Result<Vec<wgpu::Adapter>> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let backends = descriptor.backends;
    let mut adapters =
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    let low_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        let kind = match info.device_type {
            DeviceType::IntegratedGpu if low_power => 0,
            DeviceType::DiscreteGpu => 1,
            DeviceType::IntegratedGpu => 2,
            DeviceType::VirtualGpu | DeviceType::Other => 3,
            DeviceType::Cpu => 4,
        };
        // Of one card's back ends, DX12 is the one without tensor cores.
        (kind, info.backend == wgpu::Backend::Dx12)
    });
    if adapters.is_empty() { Err(Error::NoAdapter) } else { Ok(adapters) }
}
