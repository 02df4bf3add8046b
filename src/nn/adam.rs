//! Adam, with weight averaging and loss scaling.

use std::collections::BTreeMap;

use super::{Array, Scope, Weights};
use crate::autograd::{Precision, Shape, Tensor};
use crate::gpu::{Result, Storage};
use crate::kernels::{Kernel, adam};

/// The optimiser's settings. The learning rate is a tensor, so that it can change between steps.
#[derive(Clone, Copy, Debug)]
pub struct AdamSettings {
    /// The decay of the first and second moments.
    pub betas: [f32; 2],
    /// The decay of a moving average of the weights and running statistics, if one is to be kept.
    pub average_decay: Option<f32>,
    /// With mixed precision, the loss is scaled so that small gradients survive `f16`.
    pub precision: Precision,
}

impl Default for AdamSettings {
    fn default() -> Self {
        Self { betas: [0.9, 0.999], average_decay: None, precision: Precision::Full }
    }
}

/// The state of one network's optimiser. A step with a non-finite gradient is skipped.
pub struct Adam {
    settings: AdamSettings,
    state: Storage,
    gradients: Storage,
    average: Option<Storage>,
}

const FIRST_LOSS_SCALE: f32 = 4096.0;

impl Adam {
    /// Makes each run of the tape one step down `loss`, for the weights that `net` has used.
    pub fn minimize<'t>(
        net: &Scope<'t>,
        loss: Tensor<'t>,
        learning_rate: Tensor<'t>,
        settings: AdamSettings,
    ) -> Self {
        let mut adam = Self::backward(net, loss, settings);
        adam.update(net, learning_rate);
        adam
    }

    /// The first half of [`minimize`](Self::minimize). Networks whose losses share a forward pass
    /// must all go backward before any is [updated](Self::update).
    pub fn backward<'t>(net: &Scope<'t>, loss: Tensor<'t>, settings: AdamSettings) -> Self {
        let tape = net.tape();
        let mut state = vec![0.0; adam::STATE_WORDS];
        state[0] = if settings.precision == Precision::Mixed { FIRST_LOSS_SCALE } else { 1.0 };
        let state = Storage::new(state);
        let gradients = Storage::new(vec![0.0; net.binding.weights.storage.words()]);

        let (learned, offsets): (Vec<_>, Vec<_>) =
            net.binding.learned.borrow().iter().copied().unzip();
        let loss_scale = tape.stored(&state, 0, Shape::scalar());
        for (gradient, offset) in
            tape.gradients(loss, loss_scale, &learned).into_iter().zip(offsets)
        {
            if let Some(gradient) = gradient {
                tape.stored(&gradients, offset, gradient.shape()).assign(gradient);
            }
        }
        Self { settings, state, gradients, average: None }
    }

    /// The second half of [`minimize`](Self::minimize).
    pub fn update<'t>(&mut self, net: &Scope<'t>, learning_rate: Tensor<'t>) {
        let (tape, words) = (net.tape(), self.gradients.words());
        let zeros = || Storage::new(vec![0.0; words]);
        // The average starts from the weights as they are.
        let copy = || net.binding.weights.storage.read().map_err(|error| tape.fail(error)).ok();
        self.average = self.settings.average_decay.and_then(|_| copy()).map(Storage::new);

        let state = tape.stored(&self.state, 0, Shape::vectors(1, adam::STATE_WORDS));
        let storages =
            [self.gradients.clone(), net.binding.weights.storage.clone(), zeros(), zeros()];
        let whole = |storage| tape.stored(storage, 0, Shape::vectors(1, words));
        let mut inputs = vec![state, learning_rate];
        inputs.extend(storages.iter().chain(&self.average).map(whole));
        let settings = adam::Settings {
            betas: self.settings.betas,
            average_decay: self.settings.average_decay.unwrap_or(0.0),
            adapts_loss_scale: self.settings.precision == Precision::Mixed,
        };
        tape.kernel(Kernel::Adam(settings), &inputs, Shape::scalar());
    }

    /// The moving average of the weights that it trains, or those weights if it keeps none.
    pub fn average(&self, weights: &Weights) -> Result<BTreeMap<String, Array>> {
        weights.arrays_in(self.average.as_ref().unwrap_or(&weights.storage))
    }

    /// The last step's gradients of the weights that it trains, times the loss scale.
    pub fn gradients(&self, weights: &Weights) -> Result<BTreeMap<String, Array>> {
        weights.arrays_in(&self.gradients)
    }

    /// How many steps were skipped for a non-finite gradient.
    pub fn skipped_steps(&self) -> Result<usize> {
        Ok(self.state.read()?[adam::SKIPPED_WORD] as usize)
    }
}
