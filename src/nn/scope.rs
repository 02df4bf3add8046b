//! Weights as a tape sees them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Weights;
use crate::autograd::{Shape, Tape, Tensor};
use crate::gpu::SyncCell;

/// Whether normalisation measures its batch, or uses the moments that training left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Batch statistics, which also move the running ones.
    Training,
    /// Running statistics, so that a row's result does not depend on its batch.
    Inference,
}

/// How a new tensor of weights is filled.
#[derive(Clone, Copy, Debug)]
pub enum Init {
    /// Zeros.
    Zero,
    /// Gaussian, around zero.
    Normal {
        /// The standard deviation.
        deviation: f32,
    },
    /// Uniform, around zero.
    Uniform {
        /// The largest magnitude.
        bound: f32,
    },
    /// Means of zero, then variances of one.
    Moments,
}

/// One part of a network on one tape: a name, under which layers keep their weights.
#[derive(Clone)]
pub struct Scope<'t> {
    pub(super) binding: Arc<Binding<'t>>,
    path: String,
    pub(super) spectral: Option<f32>,
    pub(super) gain: f32,
    /// The mode of batch normalisation, which may be fixed while the weights train.
    pub(super) statistics: Mode,
}

pub(super) struct Binding<'t> {
    pub tape: &'t Tape,
    pub weights: &'t Weights,
    pub mode: Mode,
    tensors: SyncCell<BTreeMap<String, Tensor<'t>>>,
    /// The learned tensors, and their offsets in the weights. Each is on the tape once, so all its
    /// uses add to one gradient.
    pub learned: SyncCell<Vec<(Tensor<'t>, usize)>>,
}

impl Weights {
    /// The root of a network that uses these weights on `tape`.
    pub fn scope<'t>(&'t self, tape: &'t Tape, mode: Mode) -> Scope<'t> {
        let (tensors, learned) = Default::default();
        let binding = Arc::new(Binding { tape, weights: self, mode, tensors, learned });
        Scope { binding, path: String::new(), spectral: None, gain: 1.0, statistics: mode }
    }
}

impl<'t> Scope<'t> {
    /// The part of this scope with that name.
    pub fn at(&self, name: impl std::fmt::Display) -> Self {
        Self { path: format!("{}{name}.", self.path), ..self.clone() }
    }

    /// This scope, with the largest singular value of its layers' filters held at `gain`.
    pub fn spectral(&self, gain: f32) -> Self {
        Self { spectral: Some(gain), ..self.clone() }
    }

    /// This scope, with new filters uniform within `gain` over the root of their inputs. It is 1
    /// unless set.
    pub fn with_gain(&self, gain: f32) -> Self {
        Self { gain, ..self.clone() }
    }

    /// This scope, with batch normalisation by the running statistics, which stay as they are. A
    /// network then trains as it runs, even on batches too small to measure.
    pub fn with_fixed_statistics(&self) -> Self {
        Self { statistics: Mode::Inference, ..self.clone() }
    }

    /// The tape that the network is on.
    pub fn tape(&self) -> &'t Tape {
        self.binding.tape
    }

    /// A tensor that the optimiser changes.
    pub fn parameter(&self, name: &str, shape: Shape, init: Init) -> Tensor<'t> {
        let offset = self.declare(name, shape, init);
        let mut learned = self.binding.learned.borrow_mut();
        let known = learned.iter().find(|&&(tensor, at)| at == offset && tensor.shape() == shape);
        known.map(|known| known.0).unwrap_or_else(|| {
            let tensor = self.stored(offset, shape);
            learned.push((tensor, offset));
            tensor
        })
    }

    /// A tensor that is saved and averaged with the weights, but gets no gradient.
    pub fn state(&self, name: &str, shape: Shape, init: Init) -> Tensor<'t> {
        let offset = self.declare(name, shape, init);
        self.once(name, || self.stored(offset, shape))
    }

    /// The tensor of that name, which `make` gives the first time.
    pub(super) fn once(&self, name: &str, make: impl FnOnce() -> Tensor<'t>) -> Tensor<'t> {
        let name = format!("{}{name}", self.path);
        let known = self.binding.tensors.borrow().get(&name).copied();
        let tensor = known.unwrap_or_else(make);
        *self.binding.tensors.borrow_mut().entry(name).or_insert(tensor)
    }

    /// The tensor's offset in the weights. Every use of a name must ask for the same shape.
    fn declare(&self, name: &str, shape: Shape, init: Init) -> usize {
        let Binding { tape, weights, .. } = *self.binding;
        let offset = weights.declare(&format!("{}{name}", self.path), shape, init);
        offset.map_err(|mistake| tape.fail(mistake)).unwrap_or(0)
    }

    fn stored(&self, offset: usize, shape: Shape) -> Tensor<'t> {
        self.tape().stored(&self.binding.weights.storage, offset, shape)
    }
}
