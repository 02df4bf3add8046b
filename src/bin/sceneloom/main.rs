//! The command line: arguments, progress and messages.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed pipe")]

#[macro_use]
mod messages;

mod bench;
mod completions;
mod data_options;
mod devices;
mod eval;
mod generate;
mod held_out;
mod import;
mod inspect;
mod progress_bar;
mod render;
mod stop;
mod studio;
mod table;
mod train;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use sceneloom::gpu::Gpu;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    device: Device,
}

#[derive(clap::Args)]
struct Device {
    /// The adapter, by its number or part of its name in `sceneloom devices` [default: the first]
    #[arg(long, global = true, value_name = "ADAPTER", help_heading = "Device")]
    device: Option<String>,
}

impl Device {
    fn open(&self) -> anyhow::Result<Gpu> {
        Ok(Gpu::open(self.device.as_deref())?)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Turn scene graphs into layouts and pictures
    Generate(generate::Arguments),
    /// Compose a scene in a window
    Studio(studio::Arguments),
    /// Paint a label map
    Render(render::Arguments),
    /// Train a layout model or a renderer
    Train(train::Arguments),
    /// Score a model's layouts and pictures on a data set
    Eval(eval::Arguments),
    /// Train and score COLoR, its ablations and its baselines, as in the paper's table
    Table(table::Arguments),
    /// Show what a data set holds, and what a model will see of it
    Inspect(inspect::Arguments),
    /// Turn a PyTorch checkpoint of SPADE or sg2im into a model file
    Import(import::Arguments),
    /// Time the kernels and the models
    Bench(bench::Arguments),
    /// List the adapters
    Devices(devices::Arguments),
    /// Write a shell's completion script
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let Arguments { command, device } = Arguments::parse();
    if let Err(error) = stop::install() {
        say!("warning: Ctrl-C will not wait for work to be saved: {error}");
    }
    let outcome = match command {
        Command::Generate(arguments) => generate::run(arguments, &device),
        Command::Studio(arguments) => studio::run(arguments, &device),
        Command::Render(arguments) => render::run(arguments, &device),
        Command::Train(arguments) => train::run(arguments, &device),
        Command::Eval(arguments) => eval::run(arguments, &device),
        Command::Table(arguments) => table::run(arguments, &device),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Import(arguments) => import::run(arguments),
        Command::Bench(arguments) => bench::run(arguments, &device),
        Command::Devices(arguments) => devices::run(arguments, &device),
        Command::Completions(arguments) => completions::run(arguments),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader such as `head` has simply seen enough.
    if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) {
        say!("error: {error:#}");
    }
    ExitCode::FAILURE
}
