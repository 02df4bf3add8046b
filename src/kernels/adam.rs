//! The optimiser's step.

use super::Job;

/// Inputs: state, learning rate, gradients, weights, first and second moments, and the average if
/// one is kept.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub betas: [f32; 2],
    pub average_decay: f32,
    pub adapts_loss_scale: bool,
}

/// The words of the shader's `State`, of which the first is the loss scale.
pub(crate) const STATE_WORDS: usize = 12;
/// The word of the state that counts skipped steps.
pub(crate) const SKIPPED_WORD: usize = 5;

const INPUTS: [&str; 7] = [
    "state",
    "learning_rate",
    "gradients",
    "weights",
    "first_moments",
    "second_moments",
    "average",
];

impl Settings {
    pub(super) fn launch(self, job: &mut Job) {
        let quads = job.input(2).quads();
        for (entry, items) in [("inspect", quads), ("advance", 1.into()), ("update", quads)] {
            let mut launch = job
                .launch("adam", entry, &INPUTS)
                .constant("AVERAGES", job.inputs.len() == INPUTS.len())
                .parameter("first_decay", self.betas[0])
                .parameter("second_decay", self.betas[1])
                .parameter("average_decay", self.average_decay)
                .parameter("scale_growth", if self.adapts_loss_scale { 2.0 } else { 1.0 });
            launch.label = format!("{} weights", job.input(2).words());
            job.push(launch.for_each(items));
        }
    }
}
