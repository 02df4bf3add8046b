//! `sceneloom devices`: the adapters, and whether the kernels are right on one.

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::time::Instant;

use anyhow::ensure;
use sceneloom::check::{Verdict, checks};
use sceneloom::gpu::{Gpu, Matrices};

use crate::Device;

#[derive(clap::Args)]
pub struct Arguments {
    /// Also run every kind of kernel against known results, and print a report for a bug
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
    let (gpu, start) = (device.open()?, Instant::now());
    describe(&mut out, &gpu)?;
    let (mut right, mut wrong) = (0, 0);
    for check in checks(&gpu) {
        writeln!(out, "{:<34}{}", check.name, check.verdict)?;
        right += usize::from(check.verdict == Verdict::Right);
        wrong += usize::from(matches!(check.verdict, Verdict::Wrong(_)));
    }
    writeln!(out, "\n{right} right and {wrong} wrong, in {:.0} s", start.elapsed().as_secs_f64())?;
    ensure!(
        wrong == 0,
        "this driver gives wrong results; update it, or report a bug with the above"
    );
    Ok(())
}

/// What a bug's reader needs to know of the machine.
fn describe(out: &mut impl Write, gpu: &Gpu) -> io::Result<()> {
    let (info, limits) = (gpu.device().adapter_info(), gpu.device().limits());
    let matrices = gpu.capabilities().matrices;
    let matrices = matrices.map_or("none".into(), |Matrices { side, .. }| format!("{side}x{side}"));
    writeln!(
        out,
        "\nsceneloom {} on {OS}, {ARCH}\n\
         Adapter: {}, PCI {:04x}:{:04x}\n\
         Subgroups of {} to {}; cooperative matrices: {matrices}\n\
         Limits: {} MiB in a binding, {} MiB in a buffer, {} KiB in a workgroup\n",
        env!("CARGO_PKG_VERSION"),
        gpu.adapter(),
        info.vendor,
        info.device,
        info.subgroup_min_size,
        info.subgroup_max_size,
        limits.max_storage_buffer_binding_size >> 20,
        limits.max_buffer_size >> 20,
        limits.max_compute_workgroup_storage_size >> 10,
    )
}
