//! `sceneloom train`.

mod family;
mod progress;

use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use family::Family;
pub use family::Kind;
use sceneloom::autograd::Precision;
use sceneloom::data::{Need, Options};
use sceneloom::gpu::Gpu;
use sceneloom::models::{Architecture, Model};
use sceneloom::train::{Checkpoint, Job, Recipe, Run, Settings, Splits, Start, Team, kind_of_run};

use crate::Device;
use crate::data_options::{AugmentOptions, DataOptions, open_split};
use crate::progress_bar::progress_bar;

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
        say_whole(format!("error: rank {}: {error:#}", team.rank()));
    }
    let ending = outcome?;
    job.finish();
    if team.leads() { Ok(writeln!(io::stdout(), "{}", ending.model()?.display())?) } else { Ok(()) }
}

/// `eprintln!` writes a line in pieces, between which the output of other processes can land.
fn say_whole(message: String) {
    let line = message + "\n";
    eprint!("{line}");
}

/// Starts or resumes the run that `arguments` describe, and shows its progress.
fn train(arguments: &Arguments, device: &Device, team: Team) -> anyhow::Result<Ending> {
    let family = Family::choose(arguments)?;
    (family.train)(arguments, device, team, family.need)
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
    /// Starts the run, or resumes it if its folder holds one, and gives the finished model's file.
    pub fn finish(self, device: &Device) -> anyhow::Result<PathBuf> {
        let arguments = Arguments {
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
            out: Some(self.out),
            timeout: NonZeroU64::MAX,
            options: self.options,
            augment: AugmentOptions::default(),
        };
        train(&arguments, device, Team::ALONE)?.model()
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

    /// `settings`, with what the command line changes.
    fn settings<R: Recipe>(&self, mut settings: Settings<R>) -> anyhow::Result<Settings<R>> {
        let schedule = &mut settings.schedule;
        schedule.steps = self.steps.unwrap_or(schedule.steps);
        schedule.batch = self.batch.unwrap_or(schedule.batch);
        schedule.accumulate = self.accumulate.unwrap_or(schedule.accumulate);
        schedule.seed = self.seed.unwrap_or(schedule.seed);
        schedule.precision = self.precision.unwrap_or(schedule.precision);
        settings.data = self.options.apply(settings.data);
        settings.augment = self.augment.apply(settings.augment);
        if let Some(size) = self.size {
            settings.recipe.architecture_mut().set_size(size);
        }
        settings.validate()?;
        Ok(settings)
    }

    fn start<R: Recipe>(&self, team: Team) -> anyhow::Result<Start<R>> {
        let usual = Path::new(R::BUILT_IN[0].0);
        let mut recipe = open_recipe::<R>(self.recipe.as_deref().unwrap_or(usual), team)?;
        let Some(initial) = self.init.as_ref().map(Model::open).transpose()? else {
            return Ok(Start::Fresh(self.settings(recipe)?));
        };
        *recipe.recipe.architecture_mut() = recipe.recipe.architecture_from(&initial.architecture);
        Ok(Start::From(self.settings(recipe)?, initial))
    }

    fn resume<R: Recipe>(
        &self,
        mut checkpoint: Checkpoint<R>,
        team: Team,
    ) -> anyhow::Result<Start<R>> {
        let saved = &mut checkpoint.settings;
        let named = self.recipe.as_deref().map(|name| open_recipe(name, team)).transpose()?;
        let asked = self.settings(named.unwrap_or_else(|| saved.clone()))?;
        saved.schedule.steps = self.steps.unwrap_or(saved.schedule.steps);
        saved.data = Options { cache: asked.data.cache.clone(), ..saved.data.clone() };
        let mut comparable = asked;
        comparable.schedule.steps = saved.schedule.steps;
        if let Some(setting) = comparable.first_difference(saved) {
            bail!("`{setting}` differs from the run's; --resume needs no setting but --out");
        }
        Ok(Start::Resume(checkpoint))
    }
}

/// A recipe, with as many batches in a step as the team can share evenly.
fn open_recipe<R: Recipe>(name: &Path, team: Team) -> anyhow::Result<Settings<R>> {
    let mut settings = Settings::<R>::open(name)?;
    settings.schedule.accumulate = settings.schedule.accumulate.next_multiple_of(team.size());
    Ok(settings)
}

fn train_as<R: Recipe>(
    arguments: &Arguments,
    device: &Device,
    team: Team,
    need: Need,
) -> anyhow::Result<Ending> {
    let say = |message: String| {
        if team.leads() {
            say_whole(message);
        }
    };
    let out = arguments.out();
    let mut folder = arguments.data.as_deref().map(std::path::absolute).transpose()?;
    let start: Start<R> = if arguments.resume {
        let checkpoint = Checkpoint::open(out)?;
        if let Checkpoint { passed_over: Some(fault), step, .. } = &checkpoint {
            say(format!("warning: {fault}. Going on from the one before it, of step {step}"));
        }
        folder = folder.or_else(|| checkpoint.data.clone());
        arguments.resume(checkpoint, team)?
    } else {
        arguments.start(team)?
    };
    let settings = start.settings();
    settings.recipe.notice().into_iter().for_each(say);
    let size = settings.recipe.architecture().size();
    let open = |split| open_split(folder.as_deref(), split, size, &settings.data, need);
    let mut data = Splits { training: open("train")?, validation: open("val")?, folder };
    let gpu = Gpu::open_nth(device.device.as_deref(), team.local_rank())?;
    say(data.training.summary().to_string());
    start.check(team, &data, out)?;
    R::prepare(settings, &gpu, &mut data.training, &progress_bar()?)?;
    let rank = if team.size() > 1 { format!(" in rank {}", team.rank()) } else { String::new() };
    say_whole(format!("Compiling kernels for {}{rank}", gpu.adapter()));

    let mut run = Run::in_team(&gpu, team, start, &data, out)?;
    run.checkpoint_every =
        arguments.checkpoint_every.map_or(run.checkpoint_every, NonZeroUsize::get);
    progress::train_with_bar(&mut run, &data, team.leads())?;
    Ok(match run.steps() {
        (step, total) if step < total => Ending::Interrupted { step },
        _ => Ending::Finished { model: out.join("model.safetensors") },
    })
}
