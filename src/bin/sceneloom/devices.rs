//! `sceneloom devices`: the adapters, and whether the kernels are right on one.

use std::io::{self, Write};

use anyhow::ensure;
use sceneloom::autograd::check_families;

use crate::Device;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also compare every convolution kernel with the plain one, on the chosen adapter
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let mut out = io::stdout();
    for (number, adapter) in sceneloom::gpu::adapters()?.iter().enumerate() {
        writeln!(out, "{number}: {adapter}")?;
    }
    if !arguments.check {
        return Ok(());
    }
    let gpu = device.open()?;
    writeln!(out, "\nChecking {}", gpu.adapter().name)?;
    let checks = check_families(&gpu)?;
    for check in &checks {
        let verdict = match check.agrees {
            Some(true) => "agrees",
            Some(false) => "DISAGREES",
            None => "not offered by this adapter",
        };
        writeln!(out, "{:?} tile {}: {verdict}", check.family, check.tile)?;
    }
    ensure!(
        checks.iter().all(|check| check.agrees != Some(false)),
        "some kernels are wrong on this driver"
    );
    Ok(())
}
