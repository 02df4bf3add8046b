//! `sceneloom bench`: how fast the kernels and models are on this adapter.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use sceneloom::autograd::{Options, Precision};
use sceneloom::bench::{Measurement, Workload, workloads};
use sceneloom::gpu::{Gpu, KernelTime};
use serde::Serialize;

use crate::Device;
use crate::messages::Aside;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the workloads with these names, or parts of names [default: all, but on a software
    /// driver not full-size SPADE]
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
    /// Time nothing, and write each workload's inputs and results to DIR/NAME.safetensors
    #[arg(long, value_name = "DIR", conflicts_with_all = ["precision", "profile", "json"])]
    fixtures: Option<PathBuf>,
    /// Only print the workloads' names
    #[arg(long, conflicts_with_all = ["fixtures", "json"])]
    list: bool,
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
    let Arguments { only, precision, profile, json, fixtures, list } = arguments;
    let mut chosen = workloads();
    let names: Vec<String> = chosen.iter().map(|workload| workload.name.clone()).collect();
    let selects = |part: &String, name: &String| match names.contains(part) {
        true => name == part,
        false => name.contains(part),
    };
    chosen.retain(|workload| {
        only.is_empty() || only.iter().any(|part| selects(part, &workload.name))
    });
    ensure!(!chosen.is_empty(), "no workload has such a name; there are: {}", names.join(", "));
    if list {
        return Ok(chosen
            .iter()
            .try_for_each(|workload| writeln!(io::stdout(), "{}", workload.name))?);
    }

    let gpu = device.open()?;
    if only.is_empty() && gpu.capabilities().software {
        chosen.retain(|workload| !workload.is_heavy);
    }
    if let Some(folder) = fixtures {
        return write_fixtures(&gpu, &chosen, &folder);
    }
    let options = Options::new(&gpu, precision);
    // With --json the table is only progress.
    let mut table: Box<dyn Write> = if json { Box::new(Aside) } else { Box::new(io::stdout()) };
    writeln!(table, "{}", gpu.adapter())?;
    let mut rows = Vec::new();
    for workload in chosen {
        if !workload.is_offered(options) {
            writeln!(table, "{:<40} not offered by this adapter", workload.name)?;
            continue;
        }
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

fn write_fixtures(gpu: &Gpu, workloads: &[Workload], folder: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    for workload in workloads {
        if let Some(fixture) = workload.fixture(gpu)? {
            let path = folder.join(format!("{}.safetensors", workload.name));
            fixture.save(&path)?;
            writeln!(io::stdout(), "{}", path.display())?;
        }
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
