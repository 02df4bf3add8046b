//! Adam, with weight averaging and loss scaling.

use std::collections::BTreeMap;

use super::{Array, Scope, Weights};
use crate::autograd::{Precision, Shape, Tensor};
use crate::gpu::{Error, Result, Storage};
use crate::kernels::Kernel;
use crate::kernels::adam::{self, Phase};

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
    keeps_start: bool,
    accumulator: Option<Accumulator>,
}

/// What a step of several batches keeps between them. The shader explains each part.
struct Accumulator {
    batches: usize,
    is_learned: Storage,
    origin: Storage,
    total: Storage,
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
        Self {
            settings,
            state,
            gradients,
            moments: [first, second],
            average,
            keeps_start: false,
            accumulator: None,
        }
    }

    /// Gives the average its full decay from the first step, so that the initial weights keep a
    /// share of it. It comes before the [`update`](Self::update).
    pub fn keep_start_in_average(&mut self) {
        self.keeps_start = true;
    }

    /// Splits each step into `batches` runs of this tape, then one run of another tape that has the
    /// [`update`](Self::update). It comes after every [`backward`](Self::backward) on this one.
    ///
    /// The step follows the batches' mean gradient. Each batch starts from the same running
    /// statistics, which then move by the mean of what the batches did to them.
    pub fn accumulate(&mut self, net: &Scope, batches: usize) {
        let (tape, weights) = (net.tape(), &net.binding.weights.storage);
        if batches == 0 {
            tape.refuse("accumulate", "a step needs at least one batch".into());
        }
        let mut is_learned = vec![0.0; weights.words() / 4];
        for &(tensor, offset) in net.binding.learned.borrow().iter() {
            let quads = is_learned.iter_mut().skip(offset / 4).take(tensor.shape().words() / 4);
            quads.for_each(|quad| *quad = 1.0);
        }
        let origin = weights.read().map_err(|error| tape.fail(error)).unwrap_or_default();
        let [is_learned, origin, total] =
            [is_learned, origin, vec![0.0; weights.words()]].map(Storage::new);
        self.accumulator = Some(Accumulator { batches, is_learned, origin, total });
        self.record_accumulation(net, Phase::Collect);
        // Only the update uses these, but whether this tape fits a device depends on them too.
        for storage in self.moments.iter().chain(&self.average) {
            tape.stored(storage, 0, Shape::scalar());
        }
    }

    fn record_accumulation(&self, net: &Scope, phase: Phase) {
        if let Some(Accumulator { is_learned, origin, total, .. }) = &self.accumulator {
            let storages =
                [is_learned, origin, &self.gradients, &net.binding.weights.storage, total];
            let whole = |storage: &Storage| {
                net.tape().stored(storage, 0, Shape::vectors(1, storage.words()))
            };
            if storages[1..].iter().any(|storage| storage.words() != total.words()) {
                net.tape().refuse("accumulate", "the weights have changed since `backward`".into());
            }
            self.record(net, phase, &storages.map(whole));
        }
    }

    /// What the step's batches have added up to so far, for devices that share a step to sum.
    #[cfg(feature = "train")]
    pub(crate) fn total(&self) -> Option<&Storage> {
        self.accumulator.as_ref().map(|accumulator| &accumulator.total)
    }

    /// The second half of [`minimize`](Self::minimize).
    pub fn update<'t>(&self, net: &Scope<'t>, learning_rate: Tensor<'t>) {
        self.record_accumulation(net, Phase::Settle);
        let (tape, words) = (net.tape(), self.gradients.words());
        let state = tape.stored(&self.state, 0, Shape::vectors(1, adam::STATE_WORDS));
        let whole = |storage| tape.stored(storage, 0, Shape::vectors(1, words));
        let (gradients, weights) = (whole(&self.gradients), whole(&net.binding.weights.storage));
        let mut inputs = vec![state, learning_rate.apart_from(weights), gradients, weights];
        inputs.extend(self.moments.iter().chain(&self.average).map(whole));
        self.record(net, Phase::Step, &inputs);
    }

    fn record<'t>(&self, net: &Scope<'t>, phase: Phase, inputs: &[Tensor<'t>]) {
        let settings = adam::Settings {
            phase,
            batches: self.accumulator.as_ref().map_or(1, |accumulator| accumulator.batches),
            betas: self.settings.betas,
            average_decay: self.settings.average_decay.unwrap_or(0.0),
            keeps_start: self.keeps_start,
            adapts_loss_scale: self.settings.precision == Precision::Mixed,
        };
        net.tape().kernel(Kernel::Adam(settings), inputs, Shape::scalar());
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
        })?;
        if let Some(Accumulator { origin, total, .. }) = &self.accumulator {
            weights.fill(origin, |name| snapshot.get(&format!("weights/{name}")).cloned())?;
            total.overwrite(&vec![0.0; total.words()]);
        }
        Ok(())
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

    /// Whether the last step was one of those, or there has been none.
    pub fn skipped_last_step(&self) -> Result<bool> {
        Ok(self.state.read()?[adam::GRADIENT_SCALE_WORD] == 0.0)
    }
}
