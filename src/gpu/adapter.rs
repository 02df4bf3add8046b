//! Finding and choosing adapters.

use serde::Serialize;
use wgpu::DeviceType;

use super::{Error, Result, visible};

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

/// What tells an adapter from the others, in any later listing.
#[derive(Clone)]
pub(super) struct AdapterId {
    info: wgpu::AdapterInfo,
    /// How many adapters before it look just the same.
    twins: usize,
}

impl AdapterId {
    /// Its adapter, from a new listing: the old one's handles do not survive a driver's reset.
    pub fn adapter(&self) -> Result<wgpu::Adapter> {
        let mut twins = ranked()?.into_iter().filter(|adapter| adapter.get_info() == self.info);
        twins.nth(self.twins).ok_or(Error::DeviceLost)
    }
}

/// The `nth` of the best adapters that have this number in [`adapters`] or this text in their name.
pub(super) fn choose(wanted: Option<&str>, nth: usize) -> Result<(wgpu::Adapter, AdapterId)> {
    let mut adapters = ranked()?;
    let infos: Vec<_> = adapters.iter().map(wgpu::Adapter::get_info).collect();
    let from_environment = std::env::var("WGPU_ADAPTER_NAME").ok();
    let index = position(&infos, wanted.or(from_environment.as_deref()).unwrap_or_default(), nth)?;
    let twins = infos[..index].iter().filter(|&info| *info == infos[index]).count();
    Ok((adapters.swap_remove(index), AdapterId { info: infos[index].clone(), twins }))
}

fn position(ranked: &[wgpu::AdapterInfo], wanted: &str, nth: usize) -> Result<usize> {
    if let Some(number) = wanted.parse().ok().filter(|&number: &usize| number < ranked.len()) {
        return Ok(number);
    }
    let is_named = |&at: &usize| ranked[at].name.to_lowercase().contains(&wanted.to_lowercase());
    let mut named: Vec<usize> = (0..ranked.len()).filter(is_named).collect();
    let Some(&best) = named.first() else {
        let available = ranked.iter().map(|info| info.name.clone()).collect();
        return Err(Error::UnknownAdapter { wanted: wanted.to_owned(), available });
    };
    let kind = |at: usize| (ranked[at].device_type, ranked[at].backend);
    named.retain(|&at| kind(at) == kind(best));
    Ok(named[nth % named.len()])
}

fn ranked() -> Result<Vec<wgpu::Adapter>> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let backends = descriptor.backends;
    let all = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    let mut adapters = visible::retain(all)?;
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

#[cfg(test)]
mod tests {
    use wgpu::Backend::{Dx12, Vulkan};

    use super::*;

    #[test]
    fn processes_share_out_the_best_cards_and_nothing_else() {
        let adapters = [
            ("Big", DeviceType::DiscreteGpu, Vulkan),
            ("Other", DeviceType::DiscreteGpu, Vulkan),
            ("Big", DeviceType::DiscreteGpu, Vulkan),
            ("Big", DeviceType::DiscreteGpu, Dx12),
            ("Soft", DeviceType::Cpu, Vulkan),
        ]
        .map(|(name, kind, backend)| wgpu::AdapterInfo {
            name: name.into(),
            ..wgpu::AdapterInfo::new(kind, backend)
        });
        let positions = |wanted| [0, 1, 2, 3].map(|nth| position(&adapters, wanted, nth).unwrap());
        assert_eq!(positions(""), [0, 1, 2, 0]);
        assert_eq!(positions("big"), [0, 2, 0, 2]);
        assert_eq!(positions("1"), [1; 4]);
        assert_eq!(positions("soft"), [4; 4]);
    }
}
