//! A training step as it is recorded, and whether a device can hold it.

use super::{Networks, Objective, Recipe, Settings};
use crate::autograd::{Options, Port, Shape, Tape};
use crate::error::Error;
use crate::gpu::{self, Gpu};
use crate::nn::{Adam, AdamSettings, Init, Inputs, Mode, Weights};

/// Its pairs are the generator's, then the discriminator's.
pub(crate) struct Step {
    pub tape: Tape,
    /// A step of several batches runs `tape` for each, and then this.
    pub update_tape: Option<Tape>,
    pub adams: [Adam; 2],
    pub inputs: Inputs,
    pub losses: Vec<(&'static str, Port)>,
    /// They are on the tape that has the update.
    pub rate_ports: [Port; 2],
}

impl Step {
    /// `fixed` has the weights of the frozen network, then those of the initial one.
    pub fn record<R: Recipe>(
        settings: &Settings<R>,
        weights: &[Weights; 2],
        fixed: &[Weights; 2],
        classes: usize,
    ) -> Self {
        let schedule = &settings.schedule;
        let (tape, update_tape) = (Tape::new(), (schedule.accumulate > 1).then(Tape::new));
        let nets = weights.each_ref().map(|weights| weights.scope(&tape, Mode::Training));
        let [generator, discriminator] = nets.clone();
        let generator =
            if schedule.fixed_statistics { generator.with_fixed_statistics() } else { generator };
        let [frozen, initial] = fixed.each_ref().map(|fixed| fixed.scope(&tape, Mode::Inference));
        let Objective { inputs, mut losses } =
            R::record(settings, &Networks { generator, discriminator, frozen, initial }, classes);
        if losses[1].is_empty() {
            // An optimiser needs something to step, even where there is no discriminator.
            nets[1].parameter("idle", Shape::scalar(), Init::Zero);
        }
        losses.iter_mut().for_each(|terms| terms.retain(|&(_, weight, _)| weight > 0.0));

        let mut adams = [0, 1].map(|side| {
            let total =
                losses[side].iter().map(|&(_, weight, loss)| loss * weight).reduce(|a, b| a + b);
            let adam = AdamSettings {
                betas: schedule.betas,
                average_decay: (side == 0).then_some(schedule.average_decay),
                precision: schedule.precision,
            };
            Adam::backward(&nets[side], total.unwrap_or_else(|| tape.input(Shape::scalar())), adam)
        });
        if schedule.average_keeps_start {
            adams[0].keep_start_in_average();
        }
        let rate_ports = [0, 1].map(|side| {
            if update_tape.is_some() {
                adams[side].accumulate(&nets[side], schedule.accumulate);
            }
            let tape = update_tape.as_ref().unwrap_or(&tape);
            let rate = tape.input(Shape::scalar());
            adams[side].update(&weights[side].scope(tape, Mode::Training), rate);
            rate.port()
        });
        let losses = losses.iter().flatten().map(|&(name, _, loss)| (name, loss.port())).collect();
        drop(nets);
        Self { tape, update_tape, adams, inputs, losses, rate_ports }
    }

    /// Fails if the device has no room for it. This compiles nothing.
    pub fn fits(&self, gpu: &Gpu, options: Options) -> gpu::Result<()> {
        self.tape.plan(options)?.fits(gpu)
    }
}

/// If `error` is for want of room, adds the largest batch that `fits`.
pub(super) fn advise_on_batch<R: Recipe>(
    error: gpu::Error,
    settings: &Settings<R>,
    weights: &[Weights; 2],
    fits: impl Fn(&Settings<R>) -> bool,
) -> Error {
    let shortage = match error {
        gpu::Error::OutOfMemory => "the device has too little memory for a step".into(),
        gpu::Error::TooLarge { name, bytes, limit } => {
            let is_weights = weights.iter().any(|weights| weights.bytes() == bytes);
            let name = if is_weights { "a network's set of weights" } else { &name };
            let (needed, most) = (bytes.div_ceil(1 << 20), limit >> 20);
            format!("{name} needs {needed} MiB in one buffer, and this device binds {most} MiB")
        }
        other => return other.into(),
    };
    let (asked, mut smaller) = (settings.schedule.batch, settings.clone());
    let most = Vec::from_iter(1..asked).partition_point(|&batch| {
        smaller.schedule.batch = batch;
        fits(&smaller)
    });
    if most == 0 {
        let remedy = "even with a batch of one; use a narrower recipe or another device";
        return Error::Setting(format!("{shortage}. It does not fit {remedy}"));
    }
    let parts = asked.div_ceil(most);
    let (batch, accumulate) = (asked.div_ceil(parts), parts * settings.schedule.accumulate);
    Error::Setting(format!(
        "{shortage}. The most that fits is `--batch {most}`, and `--batch {batch} --accumulate \
         {accumulate}` keeps the size of a step"
    ))
}
