//! Honouring `CUDA_VISIBLE_DEVICES`, by which a cluster gives a job its cards. Vulkan and DX12
//! ignore it, so without this every job on a machine would take the first.

use super::{Error, Result};

const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
const NVIDIA: u32 = 0x10de;

/// The adapters that this process may use. NVIDIA's come in the variable's order.
pub(super) fn retain(adapters: Vec<wgpu::Adapter>) -> Result<Vec<wgpu::Adapter>> {
    let Ok(list) = std::env::var(VARIABLE) else { return Ok(adapters) };
    let infos: Vec<_> = adapters.iter().map(wgpu::Adapter::get_info).collect();
    let kept = positions(&infos, &list, uuid)?;
    if kept.is_empty() && !adapters.is_empty() {
        return Err(Error::invalid(VARIABLE, format!("`{list}` hides every adapter; unset it")));
    }
    Ok(kept.into_iter().map(|at| adapters[at].clone()).collect())
}

/// wgpu does not give a card's UUID, but NVIDIA's Linux driver does.
fn uuid(card: &wgpu::AdapterInfo) -> Option<String> {
    let path = format!("/proc/driver/nvidia/gpus/{}/information", card.device_pci_bus_id);
    let text = std::fs::read_to_string(path).ok()?;
    Some(text.lines().find_map(|line| line.strip_prefix("GPU UUID:"))?.trim().to_owned())
}

fn positions(
    adapters: &[wgpu::AdapterInfo],
    list: &str,
    uuid: impl Fn(&wgpu::AdapterInfo) -> Option<String>,
) -> Result<Vec<usize>> {
    let (mut cards, others): (Vec<_>, Vec<_>) =
        (0..adapters.len()).partition(|&at| adapters[at].vendor == NVIDIA);
    // Each back end lists the cards anew. Schedulers number them as they lie on the bus.
    cards.sort_by_key(|&at| (adapters[at].backend as u8, &adapters[at].device_pci_bus_id));
    let entries: Vec<&str> = list.split(',').map(str::trim).collect();
    let is_uuid = |entry: &str| entry.starts_with("GPU-") || entry.starts_with("MIG-");
    let mut kept = Vec::new();
    for cards in cards.chunk_by(|&a, &b| adapters[a].backend == adapters[b].backend) {
        for (nth, &entry) in entries.iter().enumerate() {
            let is_named =
                |&&at: &&usize| uuid(&adapters[at]).is_some_and(|id| id.starts_with(entry));
            let card = match entry.parse::<usize>() {
                Ok(number) => cards.get(number),
                // As in CUDA, an entry such as -1 ends the list.
                Err(_) if !is_uuid(entry) => break,
                // Where a container shows only the job's cards, it does not matter which is which.
                Err(_) if entries.len() >= cards.len() => cards.get(nth),
                Err(_) => cards.iter().find(is_named),
            };
            match card {
                Some(card) if kept.contains(card) => {}
                Some(&card) => kept.push(card),
                None if nth > 0 => break,
                // Going on would put the job on another's card, or silently on the CPU.
                None => {
                    let problem = format!(
                        "`{entry}` is none of this machine's {} NVIDIA cards; give their numbers \
                         from 0, or unset it",
                        cards.len()
                    );
                    return Err(Error::invalid(VARIABLE, problem));
                }
            }
        }
    }
    Ok([kept, others].concat())
}

#[cfg(test)]
mod tests {
    use wgpu::Backend::{Dx12, Vulkan};

    use super::*;

    fn visible(list: &str, count: usize) -> Result<Vec<usize>> {
        let adapters = [
            (0x1002, "0000:01:00.0", Vulkan),
            (NVIDIA, "0000:c1:00.0", Vulkan),
            (NVIDIA, "0000:0a:00.0", Vulkan),
            (NVIDIA, "0000:0a:00.0", Dx12),
            (NVIDIA, "0000:c1:00.0", Dx12),
        ]
        .map(|(vendor, bus, backend)| wgpu::AdapterInfo {
            vendor,
            device_pci_bus_id: bus.into(),
            ..wgpu::AdapterInfo::new(wgpu::DeviceType::DiscreteGpu, backend)
        });
        positions(&adapters[..count], list, |card| {
            Some(format!("GPU-{}", &card.device_pci_bus_id[5..]))
        })
    }

    #[test]
    fn a_job_gets_its_own_cards_in_order_and_other_makers_stay() -> Result<()> {
        assert_eq!(visible("0", 5)?, [2, 3, 0]);
        assert_eq!(visible("1, 0", 5)?, [1, 2, 4, 3, 0]);
        assert_eq!(visible("1,1,7,0", 3)?, [1, 0]);
        assert_eq!(visible("GPU-c1", 3)?, [1, 0]);
        assert_eq!(visible("MIG-5b", 2)?, [1, 0]);
        assert_eq!(visible("3", 1)?, [0]);
        for none in ["", "-1", "NoDevFiles"] {
            assert_eq!(visible(none, 5)?, [0]);
        }
        Ok(())
    }

    #[test]
    fn a_card_that_is_not_there_is_refused() {
        for list in ["2", "GPU-ff", "MIG-5b"] {
            let refusal = visible(list, 3).unwrap_err().to_string();
            assert!(refusal.contains("none of this machine's 2 NVIDIA cards"), "{refusal}");
        }
    }
}
