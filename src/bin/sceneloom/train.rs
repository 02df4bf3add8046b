//! `sceneloom train`.

use std::fmt;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::bail;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use sceneloom::autograd::Precision;
use sceneloom::data::{Need, Options};
use sceneloom::models::{Architecture, Model};
use sceneloom::train::{
    Checkpoint, LayoutRecipe, Progress, Recipe, RendererRecipe, Run, Settings, Splits, Start,
};

use crate::Device;
use crate::data_options::{AugmentOptions, DataOptions, open_split};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// From scene graphs to layouts; needs labels only
    Layout,
    /// From layouts to pictures; needs photos too
    Renderer,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// What to train
    kind: Kind,
    /// The data set's folder [default: built-in scenes]
    data: Option<PathBuf>,
    /// A built-in recipe (default, outdoor, and for layouts paper) or a TOML file [default: default]
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<PathBuf>,
    /// The side of the layouts or pictures: 32, 64, 128 or 256 [default: the recipe's]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// The number of steps [default: the recipe's]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The scenes in each step [default: the recipe's]
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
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
    #[command(flatten)]
    options: DataOptions,
    #[command(flatten)]
    augment: AugmentOptions,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let out = |usual: &str| arguments.out.clone().unwrap_or_else(|| usual.into());
    match arguments.kind {
        Kind::Layout => train::<LayoutRecipe>(&arguments, device, &out("runs/layout")),
        Kind::Renderer => train::<RendererRecipe>(&arguments, device, &out("runs/renderer")),
    }
}

impl Arguments {
    /// `settings`, with what the command line changes.
    fn settings<R: Recipe>(&self, mut settings: Settings<R>) -> anyhow::Result<Settings<R>> {
        let schedule = &mut settings.schedule;
        schedule.steps = self.steps.unwrap_or(schedule.steps);
        schedule.batch = self.batch.unwrap_or(schedule.batch);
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

    fn start<R: Recipe>(&self) -> anyhow::Result<Start<R>> {
        let mut recipe =
            Settings::<R>::open(self.recipe.as_deref().unwrap_or(Path::new("default")))?;
        let Some(initial) = self.init.as_ref().map(Model::open).transpose()? else {
            return Ok(Start::Fresh(self.settings(recipe)?));
        };
        recipe.recipe.architecture_mut().clone_from(&initial.architecture);
        Ok(Start::From(self.settings(recipe)?, initial))
    }

    fn resume<R: Recipe>(&self, mut checkpoint: Checkpoint<R>) -> anyhow::Result<Start<R>> {
        let saved = &mut checkpoint.settings;
        let named = self.recipe.as_ref().map(Settings::open).transpose()?;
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

fn train<R: Recipe>(arguments: &Arguments, device: &Device, out: &Path) -> anyhow::Result<()> {
    let mut folder = arguments.data.as_deref().map(std::path::absolute).transpose()?;
    let start: Start<R> = if arguments.resume {
        let checkpoint = Checkpoint::open(out)?;
        folder = folder.or_else(|| checkpoint.data.clone());
        arguments.resume(checkpoint)?
    } else {
        arguments.start()?
    };
    let settings = start.settings();
    let need = match arguments.kind {
        Kind::Layout => Need::Scenes,
        Kind::Renderer => Need::Pictures,
    };
    let size = settings.recipe.architecture().size();
    let open = |split| open_split(folder.as_deref(), split, size, &settings.data, need);
    let data = Splits { training: open("train")?, validation: open("val")?, folder };
    let gpu = device.open()?;
    eprintln!("{}\nCompiling kernels for {}", data.training.summary(), gpu.adapter());

    let mut run = Run::new(&gpu, start, &data, out)?;
    run.checkpoint_every =
        arguments.checkpoint_every.map_or(run.checkpoint_every, NonZeroUsize::get);
    let (done, total) = run.steps();
    let rate = |state: &ProgressState, out: &mut dyn fmt::Write| {
        let _ = write!(out, "{:.1} steps/s", state.per_sec());
    };
    let style =
        ProgressStyle::with_template("{bar:24} {pos}/{len}, {rate}, {eta} left  {wide_msg}")?
            .with_key("rate", rate);
    let bar = ProgressBar::new(total as u64).with_style(style).with_position(done as u64);
    bar.reset_eta();
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    run.train(&data, |Progress { step, losses, scores }| {
        bar.set_position(step as u64);
        bar.set_message(listed(losses));
        if let Some(scores) = scores {
            let shown = if scores.is_empty() { losses } else { scores };
            let seconds = bar.elapsed().as_secs();
            bar.suspend(|| eprintln!("step {step}, {seconds} s: {}", listed(shown)));
        }
        if INTERRUPTED.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    bar.finish_and_clear();
    if let (step, total) = run.steps()
        && step < total
    {
        bail!("interrupted, and saved at step {step}; go on with --resume");
    }
    Ok(writeln!(io::stdout(), "{}", out.join("model.safetensors").display())?)
}

fn listed(values: &[(String, f64)]) -> String {
    values.iter().map(|(name, value)| format!("{name} {value:.3}")).collect::<Vec<_>>().join(", ")
}
