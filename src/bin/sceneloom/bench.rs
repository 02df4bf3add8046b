//! `sceneloom bench`: how fast the kernels and models are on this adapter.

use std::io::{self, Write};

use anyhow::ensure;
use sceneloom::autograd::{Options, Precision};
use sceneloom::bench::{Measurement, workloads};
use sceneloom::gpu::KernelTime;
use serde::Serialize;

use crate::Device;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the workloads whose name contains one of these
    #[arg(value_name = "NAME")]
    only: Vec<String>,
    /// Whether convolutions may use tensor cores
    #[arg(long, default_value = "mixed")]
    precision: Precision,
    /// Also give the device's time for each dispatch
    #[arg(long)]
    profile: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    measurement: Measurement,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    profile: Vec<KernelTime>,
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let Arguments { only, precision, profile, json } = arguments;
    let mut chosen = workloads();
    let names: Vec<String> = chosen.iter().map(|workload| workload.name.clone()).collect();
    chosen
        .retain(|workload| only.is_empty() || only.iter().any(|part| workload.name.contains(part)));
    ensure!(!chosen.is_empty(), "no workload has such a name; there are: {}", names.join(", "));

    let gpu = device.open()?;
    let options = Options::new(&gpu, precision);
    // With --json the table is only progress.
    let mut table: Box<dyn Write> =
        if json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    writeln!(table, "{}", gpu.adapter())?;
    let mut rows = Vec::new();
    for workload in chosen {
        let mut prepared = workload.prepare(&gpu, options)?;
        let measurement = prepared.measure()?;
        let profile = if profile { prepared.profile()? } else { Vec::new() };
        let row = Row { name: workload.name, measurement, profile };
        write_row(&mut table, &row)?;
        rows.push(row);
    }
    if let Some(share) = share_of_ceiling(&rows) {
        writeln!(
            table,
            "The convolutions' geometric mean is {:.1}% of the fma ceiling.",
            100.0 * share
        )?;
    }
    if json {
        let report = serde_json::json!({ "adapter": gpu.adapter(), "precision": precision, "workloads": rows });
        writeln!(io::stdout(), "{report:#}")?;
    }
    Ok(())
}

fn write_row(table: &mut impl Write, Row { name, measurement, profile }: &Row) -> io::Result<()> {
    let rate = match *measurement {
        Measurement { gflops: Some(rate), .. } => format!("{rate:>9.1} GFLOP/s"),
        Measurement { gb_per_s: Some(rate), .. } => format!("{rate:>9.1} GB/s"),
        Measurement { dispatches: Some(count), mib: Some(mib), .. } => {
            format!("{count:>9} dispatches, {mib:.0} MiB")
        }
        _ => String::new(),
    };
    writeln!(table, "{name:<40} {:>10.4} ms {rate}", measurement.ms)?;
    profile.iter().try_for_each(|time| {
        writeln!(table, "  {:<38} {:>10.4} ms  {}", time.kernel, time.ms, time.label)
    })
}

fn share_of_ceiling(rows: &[Row]) -> Option<f64> {
    let rates = |prefix| {
        rows.iter()
            .filter(move |row| row.name.starts_with(prefix))
            .filter_map(|row| row.measurement.gflops)
    };
    let logarithms: Vec<f64> = rates("conv").map(f64::ln).collect();
    let ceiling = rates("fma-ceiling").next().filter(|_| !logarithms.is_empty())?;
    Some((logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp() / ceiling)
}
