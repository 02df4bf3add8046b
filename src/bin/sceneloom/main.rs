//! The command line.

mod data_options;
mod inspect;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Show what a data set holds, and what a model will see of it
    Inspect(inspect::Arguments),
}

fn main() -> ExitCode {
    let Command::Inspect(arguments) = Command::parse();
    if let Err(error) = inspect::run(arguments) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
