//! sceneloom's benchmark workloads, written with Burn. `compare.py` runs this by the protocol that
//! `worker.py` describes:
//!
//!     burn-peer FIXTURES WORKLOAD:FORM/LAUNCH/PRECISION...
//!
//! Every tensor has sceneloom's four dimensions, with channels last, which is also how Burn's
//! convolutions lay them out.

mod case;
mod fixture;
mod generation;
mod geometry;
mod graphs;
mod kernels;
mod layers;
mod layout_game;
mod layout_network;
mod noise;
mod renderer_game;
mod renderer_network;
mod spade;
mod timing;
mod training;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use burn::tensor::{Device, DeviceConfig, DeviceKind, FloatDType};
use serde_json::json;

use crate::case::{Case, Mode};
use crate::fixture::Fixture;
use crate::layout_game::LayoutGame;
use crate::renderer_game::RendererGame;
use crate::timing::Runner;
use crate::training::Trainer;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let fixtures = arguments.next().context("usage: burn-peer FIXTURES CASE...")?;
    let names: Vec<String> = arguments.collect();

    let software = std::env::var_os("PEER_SOFTWARE").is_some_and(|value| value == "1");
    let mut device = Device::vulkan(if software { DeviceKind::Cpu } else { DeviceKind::default() });
    // Training keeps f32 and narrows its operands. All else runs wholly in f16.
    if names.iter().all(|name| name.ends_with("/f16") && !name.contains("-step-")) {
        device.configure(DeviceConfig::default().float_dtype(FloatDType::F16))?;
    }
    let adapter = device.identity().map(|identity| identity.name).unwrap_or_default();
    println!("{}", json!({ "device": format!("Burn 0.22 on {adapter}") }));

    let mut runners = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let Some(runner) = attempt(name, || prepare(name, &fixtures, &device)) else { continue };
        runners.push((name, runner));
        // Later cases share the pools with earlier ones.
        if let Some(usage) = device.memory_pool_usage().filter(|_| index == 0) {
            println!("{}", json!({ "case": name, "reserved_mib": usage.bytes_reserved >> 20 }));
        }
    }
    println!("{}", json!({ "ready": true }));
    if std::io::stdin().read_line(&mut String::new())? > 0 {
        for (name, mut runner) in runners {
            if let Some(ms) = attempt(name, || runner.milliseconds()) {
                println!("{}", json!({ "case": name, "ms": ms }));
            }
        }
    }
    Ok(())
}

/// Reports a failure, so that the other cases still run. Burn's own failures are panics.
fn attempt<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        Err(anyhow!(panic.downcast::<String>().map_or("Burn panicked".into(), |text| *text)))
    });
    result
        .map_err(|error| println!("{}", json!({ "case": name, "failure": error.to_string() })))
        .ok()
}

fn prepare(name: &str, fixtures: &str, device: &Device) -> Result<Runner> {
    let (workload, mode) = name.split_once(':').context("a case is WORKLOAD:MODE")?;
    let mode = Mode { graphed: mode.contains("/graphed/"), half: mode.ends_with("/f16") };
    let mut case = build(workload, mode, Path::new(fixtures), device)?;
    println!("{}", json!({ "case": name, "error": case::check(&mut *case, mode)? }));
    // What autotuning tried should not count as the case's memory.
    device.memory_cleanup();
    Runner::new(case, mode, device)
}

fn build(workload: &str, mode: Mode, fixtures: &Path, device: &Device) -> Result<Box<dyn Case>> {
    if let Some((size, count)) =
        workload.strip_prefix("spade-").and_then(|s| s.split_once("-batch-"))
    {
        return Ok(Box::new(spade::Spade::new(size.parse()?, count.parse()?, device)));
    }
    let fixture = Fixture::open(&fixtures.join(format!("{workload}.safetensors")))?;
    Ok(match workload.split('-').next() {
        Some("layout") => Box::new(Trainer::<LayoutGame>::new(fixture, mode, device)?),
        Some("renderer") => Box::new(Trainer::<RendererGame>::new(fixture, mode, device)?),
        Some("generate") => Box::new(generation::Generation::new(fixture, device)?),
        Some("adam") => Box::new(kernels::AdamStep::new(&fixture, device)),
        _ => Box::new(kernels::Kernel::new(workload, &fixture, device)?),
    })
}
