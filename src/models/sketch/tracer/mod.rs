//! Redrawing a layout's borders as its classes have them: upright for a wall, ragged for a tree.
//!
//! A network that draws all pixels at once seldom makes a straight line, since every pixel along it
//! must make the same choice. The tracer goes through them in reading order, as PixelCNN does (van
//! den Oord and others, 2016), so each choice can follow the earlier ones. It works from a blurred
//! [`Draft`] of the layout, and only where that leaves a doubt.

mod context;
mod draft;
mod host;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use self::context::{CANDIDATES, PixelContext};
#[cfg(feature = "train")]
pub(crate) use self::draft::Draft;
pub(super) use self::host::HostTracer;
use crate::autograd::{Indices, Tape, Tensor};
use crate::error::{Result, ensure};
use crate::family::ensure_widths;
use crate::models::shared::graph_network::HE_GAIN;
use crate::nn::Scope;

/// The shape of a layout model's last stage, which redraws borders pixel by pixel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tracer {
    /// The width of each hidden layer.
    pub widths: Vec<usize>,
    /// How freely the borders of some classes wander, by name: below 1 they are straighter than the
    /// data's, and above 1 rougher. A border takes the higher of its two classes' values, or 1 if
    /// neither has one. They play no part in training.
    #[serde(default)]
    pub temperatures: BTreeMap<String, f32>,
}

/// A batch of [`PixelContext`]s.
pub(crate) struct TracerInputs<'t> {
    pub features: Indices<'t>,
    pub roles: Indices<'t>,
}

impl<'t> TracerInputs<'t> {
    pub fn new(tape: &'t Tape, capacity: usize) -> Self {
        let rows = tape.rows(capacity);
        let [features, roles] =
            [PixelContext::FEATURES, CANDIDATES].map(|words| tape.indices(rows, 1, words));
        Self { features, roles }
    }
}

impl Tracer {
    pub(super) fn validate(&self) -> Result<()> {
        ensure_widths("tracer.widths", &self.widths)?;
        ensure(self.widths.len() <= 8, "tracer.widths", "at most 8 in number")?;
        let in_range = self.temperatures.values().all(|value| (0.01..=2.0).contains(value));
        ensure(in_range, "tracer.temperatures", "from 0.01 to 2")
    }

    /// A logit for each candidate of each context. A [`HostTracer`] gives the same on the host.
    pub(crate) fn logits<'t>(
        &self,
        net: &Scope<'t>,
        inputs: &TracerInputs<'t>,
        classes: usize,
    ) -> Tensor<'t> {
        let (net, width) = (net.at("tracer").with_gain(HE_GAIN), self.widths[0]);
        let roles = net.at("role").embedding(inputs.roles, CANDIDATES * (classes + 1), width);
        let first = net.at(0).dense(inputs.features.floats(), width) + roles.global_average();
        let later = self.widths[1..].iter().chain([&CANDIDATES]).zip(1..);
        later.fold(first, |x, (&width, layer)| net.at(layer).dense(x.relu(), width))
    }
}
