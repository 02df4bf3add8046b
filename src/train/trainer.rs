//! One compiled training step.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::step::{Step, advise_on_batch};
use super::{Recipe, Settings, Team};
use crate::autograd::{Options, Port, Tensor};
use crate::error::Result;
use crate::gpu::{self, Gpu, Program};
use crate::nn::{Adam, Array, Batch, Inputs, Scope, Weights};

/// The two sides, and two networks that neither changes.
pub struct Networks<'t> {
    pub generator: Scope<'t>,
    pub discriminator: Scope<'t>,
    /// A pretrained one.
    pub frozen: Scope<'t>,
    /// The generator as training found it.
    pub initial: Scope<'t>,
}

/// A named part of a loss, and its weight.
pub(crate) type Term<'t> = (&'static str, f32, Tensor<'t>);

/// What a recipe records.
pub struct Objective<'t> {
    pub(crate) inputs: Inputs,
    /// The generator's loss, then the discriminator's.
    pub(crate) losses: [Vec<Term<'t>>; 2],
}

/// A generator and its discriminator, with the program that trains both.
///
/// They step together, from one forward pass: each descends its loss against the other as it was
/// before the step.
pub struct Trainer<R> {
    settings: Settings<R>,
    program: Program,
    inputs: Inputs,
    losses: Vec<(&'static str, Port)>,
    sides: Vec<Side>,
    /// Empty, unless the recipe consults it.
    initial: Weights,
    /// Without it, `program` is the whole step.
    split: Option<Split>,
}

struct Side {
    name: &'static str,
    weights: Weights,
    adam: Adam,
    rate: (Port, f32),
}

/// The end of a step that has several batches.
struct Split {
    update: Program,
    gpu: Gpu,
    team: Team,
    /// This process's batches since the last update.
    collected: usize,
    /// How long each recent exchange took.
    exchanges: Vec<Duration>,
}

impl Split {
    /// Sums what the team's processes have collected.
    fn exchange(&mut self, sides: &[Side]) -> Result<()> {
        // The time for the slowest GPU to finish is not the exchange's.
        self.gpu.wait()?;
        self.team.meet();
        let start = Instant::now();
        let mut totals = sides.iter().filter_map(|side| side.adam.total());
        totals.try_for_each(|total| self.team.sum(total))?;
        self.exchanges.push(start.elapsed());
        Ok(())
    }
}

impl<R: Recipe> Trainer<R> {
    /// Builds the step for a vocabulary of `classes`. The generator starts from `initial`, if given.
    pub fn new(
        gpu: &Gpu,
        options: Options,
        settings: Settings<R>,
        classes: usize,
        initial: Option<BTreeMap<String, Array>>,
    ) -> Result<Self> {
        let (step, weights, fixed) = Self::record(gpu, options, &settings, classes, initial)?;
        let schedule = &settings.schedule;
        let Step { tape, update_tape, adams, inputs, losses, rate_ports } = step;
        let program = tape.compile_with(gpu, options)?;
        let update = update_tape.map(|tape| tape.compile_with(gpu, options)).transpose()?;
        let split = update.map(|update| Split {
            update,
            gpu: gpu.clone(),
            team: Team::ALONE,
            collected: 0,
            exchanges: Vec::new(),
        });

        let rates =
            rate_ports.into_iter().zip([schedule.generator_rate, schedule.discriminator_rate]);
        let sides = (["generator", "discriminator"].into_iter().zip(weights).zip(adams).zip(rates))
            .map(|(((name, weights), adam), rate)| Side { name, weights, adam, rate })
            .collect();
        let [_, initial] = fixed;
        Ok(Self { settings, program, inputs, losses, sides, initial, split })
    }

    /// Fails as [`new`](Self::new) would for a missing file or for want of room, but compiles nothing.
    pub fn check(gpu: &Gpu, settings: &Settings<R>, classes: usize) -> Result<()> {
        let options = Options::new(gpu, settings.schedule.precision);
        Self::record(gpu, options, settings, classes, None).map(drop)
    }

    /// The step, with the weights that it trains and those that it does not.
    fn record(
        gpu: &Gpu,
        options: Options,
        settings: &Settings<R>,
        classes: usize,
        initial: Option<BTreeMap<String, Array>>,
    ) -> Result<(Step, [Weights; 2], [Weights; 2])> {
        settings.validate()?;
        let schedule = &settings.schedule;
        let consulted = initial.as_ref().filter(|_| R::CONSULTS_INITIAL).cloned();
        let [generator, initial] = [initial, consulted]
            .map(|arrays| arrays.map_or_else(|| Weights::random(schedule.seed), Weights::loaded));
        let weights = [generator, Weights::random(!schedule.seed)];
        let fixed = [Weights::loaded(settings.recipe.frozen_weights()?), initial];

        let record = |settings: &Settings<R>| Step::record(settings, &weights, &fixed, classes);
        let step = record(settings);
        step.fits(gpu, options).map_err(|error| {
            advise_on_batch(error, settings, &weights, |smaller| {
                record(smaller).fits(gpu, options).is_ok()
            })
        })?;
        Ok((step, weights, fixed))
    }

    /// Leaves each step's other batches to the other processes of `team`.
    pub(super) fn share_with(&mut self, team: Team) {
        self.split.iter_mut().for_each(|split| split.team = team);
    }

    /// The settings that it was built with.
    pub fn settings(&self) -> &Settings<R> {
        &self.settings
    }

    /// The step's program, for measuring it.
    pub fn program(&mut self) -> &mut Program {
        &mut self.program
    }

    /// Submits step number `step`, counted from 0, on a batch from [`Settings::batch`].
    ///
    /// A step that [accumulates](super::Schedule::accumulate) takes one call for each of its
    /// [batches](Settings::nth_batch), and the last changes the weights.
    pub fn step(&mut self, step: usize, batch: &Batch) -> Result<()> {
        let schedule = &self.settings.schedule;
        self.inputs.feed(&mut self.program, batch)?;
        let last_program = match &mut self.split {
            None => &mut self.program,
            Some(split) => {
                self.program.run()?;
                let own = split.team.batches(schedule.accumulate)?.len();
                split.collected = (split.collected + 1) % own;
                if split.collected > 0 {
                    return Ok(());
                }
                if split.team.size() > 1 {
                    split.exchange(&self.sides)?;
                }
                &mut split.update
            }
        };
        for &Side { rate: (port, rate), .. } in &self.sides {
            last_program.write(port, &[schedule.rate_share(step) * rate])?;
        }
        Ok(last_program.run()?)
    }

    /// The last batch's losses, before their weights. This waits for the device.
    pub fn losses(&self) -> Result<Vec<(String, f64)>> {
        self.losses
            .iter()
            .map(|&(name, port)| Ok((name.to_owned(), self.program.read(port)?[0].into())))
            .collect()
    }

    /// The steps that the generator has skipped for a non-finite gradient.
    pub fn skipped_steps(&self) -> Result<usize> {
        Ok(self.sides[0].adam.skipped_steps()?)
    }

    /// The median time that a step has spent on the team's gradients, since the last call.
    pub(super) fn take_exchange_time(&mut self) -> Option<Duration> {
        let mut times = std::mem::take(&mut self.split.as_mut()?.exchanges);
        times.sort();
        times.get(times.len() / 2).copied()
    }

    /// The skipped steps of the generator and of the discriminator.
    pub(super) fn skipped_by_side(&self) -> Result<[usize; 2]> {
        Ok([self.skipped_steps()?, self.sides[1].adam.skipped_steps()?])
    }

    /// Whether either side skipped the last step.
    pub(super) fn skipped_last_step(&self) -> Result<bool> {
        Ok(self.sides[0].adam.skipped_last_step()? || self.sides[1].adam.skipped_last_step()?)
    }

    /// The generator's averaged weights.
    pub fn average(&self) -> Result<BTreeMap<String, Array>> {
        Ok(self.sides[0].adam.average(&self.sides[0].weights)?)
    }

    /// Both networks' weights.
    pub fn weights(&self) -> Result<BTreeMap<String, Array>> {
        self.of_both_sides(|side| side.weights.arrays())
    }

    /// The last step's gradients of those weights. With mixed precision they carry the loss scale.
    pub fn gradients(&self) -> Result<BTreeMap<String, Array>> {
        self.of_both_sides(|side| side.adam.gradients(&side.weights))
    }

    /// Both networks and both optimisers, and the initial generator if the losses run it.
    pub fn snapshot(&self) -> Result<BTreeMap<String, Array>> {
        let mut snapshot = self.of_both_sides(|side| side.adam.snapshot(&side.weights))?;
        let initial = self.initial.arrays()?.into_iter();
        snapshot.extend(initial.map(|(name, array)| (format!("initial/{name}"), array)));
        Ok(snapshot)
    }

    fn of_both_sides(
        &self,
        read: impl Fn(&Side) -> gpu::Result<BTreeMap<String, Array>>,
    ) -> Result<BTreeMap<String, Array>> {
        let mut both = BTreeMap::new();
        for side in &self.sides {
            let arrays = read(side)?.into_iter();
            both.extend(arrays.map(|(name, array)| (format!("{}/{name}", side.name), array)));
        }
        Ok(both)
    }

    /// Returns to a [`snapshot`](Self::snapshot).
    pub fn restore(&mut self, snapshot: &BTreeMap<String, Array>) -> Result<()> {
        for Side { name: side, weights, adam, .. } in &self.sides {
            let own = snapshot.iter().filter_map(|(name, array)| {
                Some((name.strip_prefix(side)?.strip_prefix('/')?.to_owned(), array.clone()))
            });
            adam.restore(weights, &own.collect())?;
        }
        self.initial.replace(|name| snapshot.get(&format!("initial/{name}")).cloned())?;
        self.split.iter_mut().for_each(|split| split.collected = 0);
        Ok(())
    }
}
