//! The shape of a sketching model.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::tracer::TracerInputs;
use super::{InkerInputs, SketcherInputs, Tracer};
use crate::error::{Result, ensure};
use crate::family::{Architecture, Bundle, ensure_kind, ensure_size, ensure_widths};
use crate::models::shared::graph_batch::Capacity;
use crate::models::shared::{BUNDLED_LAYOUTS, LAYOUT_KIND};
use crate::nn::Scope;

/// The shape of a sketching model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SketchArchitecture {
    /// The layout's side: a power of two from 32 to 256.
    pub size: usize,
    /// In how many steps the sketcher turns noise into each object's box and coarse mask.
    pub sketch_steps: usize,
    /// The width of an object's vector.
    pub embedding: usize,
    /// The sketcher's layers.
    pub graph_layers: usize,
    /// Their hidden width.
    pub graph_hidden: usize,
    /// The noise values of each pixel, in each of the inker's blocks.
    pub noise: usize,
    /// The channels of each block, from the 16x16 one on. The last repeats as needed.
    pub widths: Vec<usize>,
    /// How many of the last doublings enlarge the logits bilinearly, in place of a block.
    pub smooth_doublings: usize,
    /// With this, it redraws the borders of what it has inked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tracer: Option<Tracer>,
    #[serde(default, skip_serializing)]
    residual_graph: Implied,
    #[serde(default, skip_serializing)]
    coordinates: Implied,
    #[serde(default, skip_serializing)]
    partners: Implied,
    #[serde(default, skip_serializing)]
    output: Implied,
}

/// One of COLoR's settings, which files of 0.6.0 have at the one value that was allowed.
#[derive(Clone, Debug, Default, PartialEq)]
struct Implied;

impl<'de> Deserialize<'de> for Implied {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null | Value::Bool(true) => Ok(Self),
            value if value == "softmax" => Ok(Self),
            _ => Err(serde::de::Error::custom(
                "a sketching model is residual, with coordinates, all partners and a softmax",
            )),
        }
    }
}

impl Architecture for SketchArchitecture {
    const KIND: &str = LAYOUT_KIND;
    const BUNDLED: Bundle = BUNDLED_LAYOUTS;

    fn recognise(kind: &str, settings: &Value) -> Result<(), String> {
        ensure_kind(kind, LAYOUT_KIND)?;
        let problem = "it holds COLoR, and this recipe needs one that sketches";
        (!settings["sketch_steps"].is_null()).then_some(()).ok_or_else(|| problem.into())
    }

    fn size(&self) -> usize {
        self.size
    }

    fn set_size(&mut self, size: usize) {
        self.size = size;
    }

    fn validate(&self) -> Result<()> {
        ensure_size(self.size)?;
        ensure((1..=256).contains(&self.sketch_steps), "sketch_steps", "from 1 to 256")?;
        ensure_widths("embedding", &[self.embedding])?;
        ensure(self.graph_layers <= 32, "graph_layers", "at most 32")?;
        ensure_widths("graph_hidden", &[self.graph_hidden])?;
        ensure_widths("noise", &[self.noise])?;
        ensure_widths("widths", &self.widths)?;
        ensure(self.smooth_doublings <= 3, "smooth_doublings", "at most 3")?;
        ensure(self.can_sketch(), "smooth_doublings", "few enough to leave a side of 16")?;
        self.tracer.iter().try_for_each(Tracer::validate)
    }

    fn declare_weights(&self, net: &Scope, classes: usize) {
        let capacity = Capacity { graphs: 1, objects: 1, edges: 1 };
        self.velocities(net, &SketcherInputs::new(net.tape(), capacity), classes);
        self.ink(net, &InkerInputs::new(net.tape(), capacity), classes);
        if let Some(tracer) = &self.tracer {
            tracer.logits(net, &TracerInputs::new(net.tape(), 1), classes);
        }
    }
}
