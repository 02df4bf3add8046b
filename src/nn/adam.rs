//! Adam, with weight averaging and loss scaling.

use std::collections::BTreeMap;
use std::ops::Range;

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

/// The state of one network's optimiser. A step is skipped if a gradient is not finite, is past
/// 2^63, or comes from a value too large for `f16`.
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
/// The 128 MiB that every device can bind at once.
const BOUND_WORDS: usize = 1 << 25;

fn view<'t>(net: &Scope<'t>, storage: &Storage, words: Range<usize>) -> Tensor<'t> {
    net.tape().stored(storage, words.start, Shape::vectors(1, words.len()))
}

/// What `make` makes of the weights. A tape that has a mistake never runs, so it needs no memory.
fn like_weights(net: &Scope, make: fn(&Storage) -> Result<Storage>) -> Storage {
    let made = net.tape().check().and_then(|()| make(&net.binding.weights.storage));
    made.map_err(|error| net.tape().fail(error)).unwrap_or_default()
}

fn copy(storage: &Storage) -> Result<Storage> {
    storage.read().map(Storage::new)
}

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
        let [gradients, first, second] = [(); 3].map(|()| like_weights(net, Storage::zeros_like));
        let average = settings.average_decay.map(|_| like_weights(net, copy));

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
        let is_learned = Storage::new(is_learned);
        let [origin, total] = [copy, Storage::zeros_like].map(|make| like_weights(net, make));
        self.accumulator = Some(Accumulator { batches, is_learned, origin, total });
        self.record_accumulation(net, Phase::Collect);
        // Only the update uses these, but whether this tape fits a device depends on them too.
        for storage in self.moments.iter().chain(&self.average) {
            tape.stored(storage, 0, Shape::scalar());
        }
    }

    fn record_accumulation(&self, net: &Scope, phase: Phase) {
        if let Some(Accumulator { is_learned, origin, total, .. }) = &self.accumulator {
            let storages = [origin, &self.gradients, &net.binding.weights.storage, total];
            if storages.iter().any(|storage| storage.words() != total.words()) {
                net.tape().refuse("accumulate", "the weights have changed since `backward`".into());
            }
            for words in self.bindings() {
                let mut inputs = vec![view(net, is_learned, words.start / 4..words.end / 4)];
                inputs.extend(storages.map(|storage| view(net, storage, words.clone())));
                self.record(net, phase, &inputs);
            }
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
        let (state, weights) =
            (view(net, &self.state, 0..adam::STATE_WORDS), &net.binding.weights.storage);
        let learning_rate = learning_rate.apart_from(view(net, weights, 0..1));
        let inputs = |words: Range<usize>| {
            let storages =
                [&self.gradients, weights].into_iter().chain(&self.moments).chain(&self.average);
            let views = storages.map(|storage| view(net, storage, words.clone()));
            [state, learning_rate].into_iter().chain(views).collect()
        };
        let parts: Vec<Vec<Tensor>> = self.bindings().map(inputs).collect();
        for (phase, parts) in [
            (Phase::Inspect, &parts[..]),
            (Phase::Advance, &parts[..1]),
            (Phase::Update, &parts[..]),
        ] {
            parts.iter().for_each(|inputs| self.record(net, phase, inputs));
        }
    }

    /// The words of the weights, in runs that any device can bind. There is always one.
    fn bindings(&self) -> impl Iterator<Item = Range<usize>> {
        let words = self.gradients.words();
        (0..words.max(1))
            .step_by(BOUND_WORDS)
            .map(move |first| first..words.min(first + BOUND_WORDS))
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

    /// How many steps were skipped for a gradient that was out of range.
    pub fn skipped_steps(&self) -> Result<usize> {
        Ok(self.state.read()?[adam::SKIPPED_WORD] as usize)
    }

    /// Whether the last step was one of those, or there has been none.
    pub fn skipped_last_step(&self) -> Result<bool> {
        Ok(self.state.read()?[adam::GRADIENT_SCALE_WORD] == 0.0)
    }
}
