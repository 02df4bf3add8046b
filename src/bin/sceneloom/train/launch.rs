//! From the command line to a run: its settings, its data, and all checks before the first step.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::bail;
use sceneloom::data::Options;
use sceneloom::gpu::Gpu;
use sceneloom::models::{Architecture, Model};
use sceneloom::output::Destination;
use sceneloom::train::{
    Checkpoint, Recipe, Run, Settings, Splits, Start, Team, Trainer, held_out_of, relocated,
};

use super::{Arguments, Ending, progress};
use crate::Device;
use crate::data_options::open_split;
use crate::progress_bar::progress_bar;

impl Arguments {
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
        settings.locate_files(self.resume.then(|| self.out()));
        Ok(settings)
    }

    fn start<R: Recipe>(&self, team: Team) -> anyhow::Result<Start<R>> {
        let usual = Path::new(R::BUILT_IN[0].0);
        let mut recipe = open_recipe::<R>(self.recipe.as_deref().unwrap_or(usual), team)?;
        let Some(name) = &self.init else { return Ok(Start::Fresh(self.settings(recipe)?)) };
        let initial = Model::open(name)?;
        *recipe.recipe.architecture_mut() = recipe.recipe.architecture_from(&initial.architecture);
        // Another split would score the new model on what the initial one has learnt.
        let split = |options: &Options| (options.val_share, options.split_seed);
        if split(&recipe.data) == split(&Options::default())
            && let Some(held_out) = held_out_of(name, initial.held_out.as_ref())
        {
            recipe.data = recipe.data.holding_out(&held_out);
        }
        Ok(Start::From(self.settings(recipe)?, initial))
    }

    fn resume<R: Recipe>(
        &self,
        mut checkpoint: Checkpoint<R>,
        team: Team,
    ) -> anyhow::Result<Start<R>> {
        let saved = &mut checkpoint.settings;
        let named = self.recipe.as_deref().map(|name| open_recipe(name, team)).transpose()?;
        let mut asked = self.settings(named.unwrap_or_else(|| saved.clone()))?;
        saved.schedule.steps = self.steps.unwrap_or(saved.schedule.steps);
        saved.data.cache = asked.data.cache.clone();
        asked.schedule.steps = saved.schedule.steps;
        if let Some(setting) = asked.first_difference(saved) {
            bail!("`{setting}` differs from the run's; --resume needs no setting but --out");
        }
        for (old, new) in saved.files().into_iter().zip(asked.files()) {
            if new.exists() {
                old.clone_from(new);
            }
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

/// A run that has passed the checks that need no device.
struct Launch<R: Recipe> {
    start: Start<R>,
    data: Splits,
    out: Destination,
    /// What the user should know of it.
    remarks: Vec<String>,
}

impl<R: Recipe> Launch<R> {
    fn new(arguments: &Arguments, team: Team) -> anyhow::Result<Self> {
        let (path, mut remarks) = (arguments.out(), Vec::new());
        let mut folder = arguments.data.as_deref().map(std::path::absolute).transpose()?;
        let mut start: Start<R> = if arguments.resume {
            let checkpoint = Checkpoint::open(path)?;
            if let Checkpoint { passed_over: Some(fault), step, .. } = &checkpoint {
                remarks.push(format!(
                    "warning: {fault}. Going on from the one before it, of step {step}"
                ));
            }
            let found = |saved: PathBuf| relocated(&saved, path).unwrap_or(saved);
            folder = folder.or_else(|| checkpoint.data.clone().map(found));
            arguments.resume(checkpoint, team)?
        } else {
            arguments.start(team)?
        };
        let files = start.settings_mut().files().into_iter().map(|file| file.clone());
        let inputs = files.chain(arguments.init.clone()).collect();
        let out = Destination { path: path.into(), overwrite: arguments.overwrite, inputs };

        let settings = start.settings();
        let size = settings.recipe.architecture().size();
        let open = |split| open_split(folder.as_deref(), split, size, &settings.data, R::NEED);
        let data = Splits { training: open("train")?, validation: open("val")?, folder };
        remarks
            .extend(start.check(team, &data, out.clone())?.map(|text| format!("warning: {text}")));
        if !start.is_finished(path) || team.size() > 1 {
            start.settings_mut().download_files(&progress_bar()?)?;
            remarks.extend(start.settings().recipe.notice());
        }
        Ok(Self { start, data, out, remarks })
    }
}

pub(super) fn check_as<R: Recipe>(arguments: &Arguments, device: &Device) -> anyhow::Result<()> {
    let Launch::<R> { start, data, out, .. } = Launch::new(arguments, Team::ALONE)?;
    if !start.is_finished(&out.path) {
        start.settings().batch(&data.training, 0)?;
        Trainer::check(&device.open()?, start.settings(), data.training.vocabulary().len())?;
    }
    Ok(())
}

pub(super) fn train_as<R: Recipe>(
    arguments: &Arguments,
    device: &Device,
    team: Team,
) -> anyhow::Result<Ending> {
    let Launch::<R> { start, mut data, out, mut remarks } = Launch::new(arguments, team)?;
    let (settings, model) = (start.settings(), out.path.join("model.safetensors"));
    let is_finished = start.is_finished(&out.path);
    remarks.push(if is_finished {
        let steps = settings.schedule.steps;
        format!("the run is already finished, at step {steps}; to train further, raise --steps")
    } else {
        // Its warnings have been given.
        let mut summary = data.training.summary().clone();
        summary.warnings.clear();
        summary.to_string()
    });
    remarks.iter().filter(|_| team.leads()).for_each(|remark| say!("{remark}"));
    // The processes of a team must decide alike, and only the leader may see the folder.
    if is_finished && team.size() == 1 {
        return Ok(Ending::Finished { model });
    }

    let gpu = Gpu::open_nth(device.device.as_deref(), team.local_rank())?;
    R::prepare(settings, &gpu, &mut data.training, &progress_bar()?)?;
    let rank = if team.size() > 1 { format!(" in rank {}", team.rank()) } else { String::new() };
    say!("Compiling kernels for {}{rank}", gpu.adapter());
    let mut run = Run::in_team(&gpu, team, start, &data, out)?;
    run.checkpoint_every =
        arguments.checkpoint_every.map_or(run.checkpoint_every, NonZeroUsize::get);
    progress::train_with_bar(&mut run, &data, team.leads())?;
    Ok(match run.steps() {
        (step, total) if step < total => Ending::Interrupted { step },
        _ => Ending::Finished { model },
    })
}
