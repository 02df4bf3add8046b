//! `sceneloom train`.

mod family;
mod launch;
mod progress;

use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use family::Family;
pub use family::Kind;
use sceneloom::autograd::Precision;
use sceneloom::train::{Job, Team, kind_of_run};

use crate::Device;
use crate::data_options::{AugmentOptions, DataOptions};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to train
    kind: Kind,
    /// The data set's folder [default: built-in scenes]
    data: Option<PathBuf>,
    #[arg(long, value_name = "NAME|FILE", help = family::recipe_help())]
    recipe: Option<PathBuf>,
    /// The side of the layouts or pictures: 32, 64, 128 or 256 [default: the recipe's]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// The number of steps [default: the recipe's]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The scenes in each batch [default: the recipe's]
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// The batches in each step, over all processes [default: the recipe's, or one for each process]
    #[arg(long, value_name = "N")]
    accumulate: Option<usize>,
    /// The seed of the weights, batches and noise [default: the recipe's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Whether to use tensor cores [default: the recipe's]
    #[arg(long)]
    precision: Option<Precision>,
    /// Start from this model's architecture and weights: a bundled name or a file
    #[arg(long, value_name = "FILE", conflicts_with = "resume")]
    init: Option<PathBuf>,
    /// Save, score and preview this often [default: a tenth of the steps, from 100 to 5000]
    #[arg(long, value_name = "N")]
    checkpoint_every: Option<NonZeroUsize>,
    /// Go on with the run in the output folder; --steps can extend it
    #[arg(long)]
    resume: bool,
    /// Replace the run in the output folder
    #[arg(long, conflicts_with = "resume")]
    overwrite: bool,
    /// The folder to write to [default: runs/layout or runs/renderer]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Under mpirun or srun, end the job if a process keeps the others waiting this long
    #[arg(long, value_name = "SECONDS", default_value = "1800")]
    timeout: NonZeroU64,
    #[command(flatten)]
    options: DataOptions,
    #[command(flatten)]
    augment: AugmentOptions,
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let job = Job::join(Duration::from_secs(arguments.timeout.get()))?;
    let team = job.team();
    let outcome = train(&arguments, device, team);
    if let (Err(error), 2..) = (&outcome, team.size()) {
        // Returning drops the job, which ends every process before `main` could say why.
        say!("error: rank {}: {error:#}", team.rank());
    }
    let ending = outcome?;
    job.finish();
    if team.leads() { Ok(writeln!(io::stdout(), "{}", ending.model()?.display())?) } else { Ok(()) }
}

/// Starts or resumes the run that `arguments` describe, and shows its progress.
fn train(arguments: &Arguments, device: &Device, team: Team) -> anyhow::Result<Ending> {
    (Family::choose(arguments)?.train)(arguments, device, team)
}

/// A run that another command asks for.
pub struct RunOptions {
    pub kind: Kind,
    pub data: Option<PathBuf>,
    pub recipe: PathBuf,
    pub size: usize,
    pub steps: usize,
    pub out: PathBuf,
    pub options: DataOptions,
}

impl RunOptions {
    /// Fails if the run could not begin, but trains nothing.
    pub fn check(self, device: &Device) -> anyhow::Result<()> {
        let arguments = self.arguments();
        (Family::choose(&arguments)?.check)(&arguments, device)
    }

    /// Starts the run, or resumes it if its folder holds one, and gives the finished model's file.
    pub fn finish(self, device: &Device) -> anyhow::Result<PathBuf> {
        train(&self.arguments(), device, Team::ALONE)?.model()
    }

    fn arguments(self) -> Arguments {
        Arguments {
            kind: self.kind,
            data: self.data,
            recipe: Some(self.recipe),
            size: Some(self.size),
            steps: Some(self.steps),
            batch: None,
            accumulate: None,
            seed: None,
            precision: None,
            init: None,
            checkpoint_every: None,
            resume: kind_of_run(&self.out).is_some(),
            overwrite: false,
            out: Some(self.out),
            timeout: NonZeroU64::MAX,
            options: self.options,
            augment: AugmentOptions::default(),
        }
    }
}

/// How a run ended, short of an error.
enum Ending {
    Finished { model: PathBuf },
    Interrupted { step: usize },
}

impl Ending {
    /// The finished model's file.
    fn model(self) -> anyhow::Result<PathBuf> {
        match self {
            Self::Finished { model } => Ok(model),
            Self::Interrupted { step } => {
                bail!("interrupted, and saved at step {step}; go on with --resume")
            }
        }
    }
}

impl Arguments {
    fn out(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new(match self.kind {
            Kind::Layout => "runs/layout",
            Kind::Renderer => "runs/renderer",
        }))
    }
}
