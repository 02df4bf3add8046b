//! One compiled training step.

use std::collections::BTreeMap;

use super::{Recipe, Settings};
use crate::autograd::{IndexPort, Options, Port, Shape, Tape, Tensor};
use crate::error::{Error, Result};
use crate::gpu::{self, Gpu, Program};
use crate::nn::{Adam, AdamSettings, Array, Mode, Scope, Weights};

/// The two sides, and a pretrained network that neither changes.
pub struct Networks<'t> {
    pub generator: Scope<'t>,
    pub discriminator: Scope<'t>,
    pub frozen: Scope<'t>,
}

/// A named part of a loss, and its weight.
pub(crate) type Term<'t> = (&'static str, f32, Tensor<'t>);

/// What a recipe records.
pub struct Game<'t> {
    pub(crate) inputs: Vec<IndexPort>,
    /// The generator's loss, then the discriminator's.
    pub(crate) losses: [Vec<Term<'t>>; 2],
}

/// The data of one step, ready to upload.
pub struct Batch(pub(crate) Vec<Vec<u32>>);

impl Batch {
    pub(crate) fn arrays(&self) -> &[Vec<u32>] {
        &self.0
    }
}

/// A generator and its discriminator, with the program that trains both.
///
/// They step together, from one forward pass: each descends its loss against the other as it was
/// before the step.
pub struct Trainer<R> {
    settings: Settings<R>,
    program: Program,
    inputs: Vec<IndexPort>,
    losses: Vec<(&'static str, Port)>,
    sides: Vec<Side>,
}

struct Side {
    name: &'static str,
    weights: Weights,
    adam: Adam,
    rate: (Port, f32),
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
        settings.validate()?;
        let schedule = &settings.schedule;
        let generator = initial.map_or_else(|| Weights::random(schedule.seed), Weights::loaded);
        let weights = [generator, Weights::random(!schedule.seed)];

        let frozen = Weights::loaded(settings.recipe.frozen_weights()?);

        let tape = Tape::new();
        let nets = weights.each_ref().map(|weights| weights.scope(&tape, Mode::Training));
        let [generator, discriminator] = nets.clone();
        let Game { inputs, mut losses } = R::record(
            &settings,
            &Networks { generator, discriminator, frozen: frozen.scope(&tape, Mode::Inference) },
            classes,
        );
        losses.iter_mut().for_each(|terms| terms.retain(|&(_, weight, _)| weight > 0.0));

        let adams = [0, 1].map(|side| {
            let total =
                losses[side].iter().map(|&(_, weight, loss)| loss * weight).reduce(|a, b| a + b);
            let adam = AdamSettings {
                betas: schedule.betas,
                average_decay: (side == 0).then_some(schedule.average_decay),
                precision: schedule.precision,
            };
            Adam::backward(&nets[side], total.unwrap_or_else(|| tape.input(Shape::scalar())), adam)
        });
        let rate_ports = [0, 1].map(|side| {
            let rate = tape.input(Shape::scalar());
            adams[side].update(&nets[side], rate);
            rate.port()
        });
        let losses = losses.iter().flatten().map(|&(name, _, loss)| (name, loss.port())).collect();
        let program =
            tape.compile_with(gpu, options).map_err(|error| batch_advice(error, schedule.batch))?;
        drop(nets);

        let rates =
            rate_ports.into_iter().zip([schedule.generator_rate, schedule.discriminator_rate]);
        let sides = (["generator", "discriminator"].into_iter().zip(weights).zip(adams).zip(rates))
            .map(|(((name, weights), adam), rate)| Side { name, weights, adam, rate })
            .collect();
        Ok(Self { settings, program, inputs, losses, sides })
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
    pub fn step(&mut self, step: usize, batch: &Batch) -> Result<()> {
        self.program.feed(&self.inputs, &batch.0)?;
        let share = self.settings.schedule.rate_share(step);
        for &Side { rate: (port, rate), .. } in &self.sides {
            self.program.write(port, &[share * rate])?;
        }
        Ok(self.program.run()?)
    }

    /// The last step's losses, before their weights. This waits for the device.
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

    /// Both networks and both optimisers.
    pub fn snapshot(&self) -> Result<BTreeMap<String, Array>> {
        self.of_both_sides(|side| side.adam.snapshot(&side.weights))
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
        Ok(())
    }
}

fn batch_advice(error: gpu::Error, batch: usize) -> Error {
    match error {
        gpu::Error::TooLarge { bytes, limit, .. } if batch as u64 * limit >= bytes => {
            Error::Setting(format!("{error}, such as `--batch {}`", batch as u64 * limit / bytes))
        }
        _ => error.into(),
    }
}
