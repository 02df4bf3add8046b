//! Adam, with weight averaging and loss scaling.

use std::collections::BTreeMap;

use super::{Array, Scope, Weights};
use crate::autograd::{Precision, Shape, Tensor};
use crate::gpu::{Error, Result, Storage};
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
    moments: [Storage; 2],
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
        let adam = Self::backward(net, loss, settings);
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
        let weights = &net.binding.weights.storage;
        let [gradients, first, second] = [(); 3].map(|()| Storage::new(vec![0.0; weights.words()]));
        let copy = |_| weights.read().map_err(|error| tape.fail(error)).ok();
        let average = settings.average_decay.and_then(copy).map(Storage::new);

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
        Self { settings, state, gradients, moments: [first, second], average }
    }

    /// The second half of [`minimize`](Self::minimize).
    pub fn update<'t>(&self, net: &Scope<'t>, learning_rate: Tensor<'t>) {
        let (tape, words) = (net.tape(), self.gradients.words());
        let state = tape.stored(&self.state, 0, Shape::vectors(1, adam::STATE_WORDS));
        let whole = |storage| tape.stored(storage, 0, Shape::vectors(1, words));
        let (gradients, weights) = (whole(&self.gradients), whole(&net.binding.weights.storage));
        let mut inputs = vec![state, learning_rate.apart_from(weights), gradients, weights];
        inputs.extend(self.moments.iter().chain(&self.average).map(whole));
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

    /// All that [`restore`](Self::restore) needs to go on exactly from here, the weights included.
    pub fn snapshot(&self, weights: &Weights) -> Result<BTreeMap<String, Array>> {
        let values = self.state.read()?[..adam::STATE_WORDS].to_vec();
        let state = Array { dimensions: vec![values.len()], values };
        let mut snapshot = BTreeMap::from([("state".to_owned(), state)]);
        for (part, storage) in self.parts(weights) {
            let arrays = weights.arrays_in(storage)?.into_iter();
            snapshot.extend(arrays.map(|(name, array)| (format!("{part}/{name}"), array)));
        }
        Ok(snapshot)
    }

    /// Returns itself and the weights that it trains to a [`snapshot`](Self::snapshot).
    pub fn restore(&self, weights: &Weights, snapshot: &BTreeMap<String, Array>) -> Result<()> {
        let state = snapshot.get("state").filter(|state| state.values.len() == adam::STATE_WORDS);
        let state =
            state.ok_or_else(|| Error::invalid("restore", "the optimiser's state is missing"))?;
        self.state.overwrite(&state.values);
        self.parts(weights).try_for_each(|(part, storage)| {
            weights.fill(storage, |name| snapshot.get(&format!("{part}/{name}")).cloned())
        })
    }

    fn parts<'a>(
        &'a self,
        weights: &'a Weights,
    ) -> impl Iterator<Item = (&'static str, &'a Storage)> {
        let storages = [&weights.storage].into_iter().chain(&self.moments).chain(&self.average);
        ["weights", "first_moment", "second_moment", "average"].into_iter().zip(storages)
    }

    /// How many steps were skipped for a non-finite gradient.
    pub fn skipped_steps(&self) -> Result<usize> {
        Ok(self.state.read()?[adam::SKIPPED_WORD] as usize)
    }
}
