//! The optimiser's step.

use super::Job;

/// What to do, and the optimiser's constants.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub phase: Phase,
    pub betas: [f32; 2],
    pub average_decay: f32,
    /// Whether the average has its full decay from the first step.
    pub keeps_start: bool,
    pub adapts_loss_scale: bool,
    /// How many batches make a step.
    pub batches: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Phase {
    /// Adds a batch to the total. Inputs: which quads are learned, the origin, gradients, weights
    /// and the total.
    Collect,
    /// Turns the total into the step's gradients and running statistics. It has the same inputs.
    Settle,
    /// Looks for gradients that are out of range. Inputs: state, learning rate, gradients, weights,
    /// first and second moments, and the average if one is kept.
    Inspect,
    /// Decides whether the step is taken, once all gradients are inspected. It has the same inputs.
    Advance,
    /// Takes the step. It has the same inputs.
    Update,
}

/// The words of the shader's `State`, of which the first is the loss scale.
pub(crate) const STATE_WORDS: usize = 12;
/// The word of the state that counts skipped steps.
pub(crate) const SKIPPED_WORD: usize = 5;
/// The word of the state that is zero after a skipped step.
pub(crate) const GRADIENT_SCALE_WORD: usize = 8;

const STEP_INPUTS: [&str; 7] = [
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
        let (entry, items, inputs): (_, _, &[_]) = match self.phase {
            Phase::Collect => {
                ("collect", quads, &["is_learned", "origin", "gradients", "weights", "total"])
            }
            Phase::Settle => {
                ("settle", quads, &["is_learned", "origin", "mean_gradients", "weights", "total"])
            }
            Phase::Inspect => ("inspect", quads, &STEP_INPUTS),
            Phase::Advance => ("advance", 1.into(), &STEP_INPUTS),
            Phase::Update => ("update", quads, &STEP_INPUTS),
        };
        let mut launch = job
            .launch("adam", entry, inputs)
            .constant("AVERAGES", job.inputs.len() == STEP_INPUTS.len())
            .parameter("batch_share", 1.0 / self.batches as f32)
            .parameter("first_decay", self.betas[0])
            .parameter("second_decay", self.betas[1])
            .parameter("average_decay", self.average_decay)
            .parameter("warm_up", if self.keeps_start { 0.0 } else { 9.0 })
            .parameter("scale_growth", if self.adapts_loss_scale { 2.0 } else { 1.0 });
        launch.label = format!("{} weights", job.input(2).words());
        job.push(launch.for_each(items));
    }
}
