//! The losses and the training graphs that a layout recipe chooses.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::data::Options;
use crate::error::{Result, ensure};
use crate::scene::{Graph, Layout};
use crate::train::ensure_weights;

/// The weights of a layout model's losses. Zero leaves one out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayoutLosses {
    /// The discriminator's verdict on each edge's pair of layouts.
    pub adversarial: f32,
    /// The cross-entropy of the relation that it sees in them.
    pub relation: f32,
    /// Whether it learns relations from generated pairs too, whose label may be untrue.
    pub relation_on_generated: bool,
    /// Coverage and overlap.
    pub regularizer: f32,
    /// The distance to the true layouts.
    pub l1: f32,
    /// How far the objects' areas, centroids and boxes are from varying as real ones do. With it, a
    /// batch has each of its scenes twice.
    #[serde(default)]
    pub shape: f32,
    /// The relation rule, made differentiable.
    pub geometry: f32,
    /// By how much of the layout's side a relation should hold.
    pub margin: f32,
    /// How far each object's strongest pixels are from belonging to it wholly.
    pub visibility: f32,
    /// The share of the pixels that count as its strongest.
    pub visible_share: f32,
    /// Whether the losses see the layouts before their smooth doublings, which is much cheaper.
    #[serde(default)]
    pub before_smoothing: bool,
}

impl LayoutLosses {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { adversarial, relation, regularizer, l1, shape, geometry, visibility, .. } =
            *self;
        ensure_weights(&[adversarial, relation, regularizer, l1, shape, geometry, visibility])?;
        ensure((0.0..1.0).contains(&self.margin), "margin", "from 0 to below 1")?;
        ensure((0.0..=1.0).contains(&self.visible_share), "visible_share", "from 0 to 1")
    }

    /// How many times a batch draws each of its scenes.
    pub(super) fn draws(&self) -> usize {
        if self.shape > 0.0 { 2 } else { 1 }
    }
}

/// The range of edges per object. Each graph draws its own number; 1 is sg2im's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EdgeCounts {
    /// The fewest.
    pub fewest: f32,
    /// The most.
    pub most: f32,
}

impl EdgeCounts {
    /// Also checks that `data` leaves no more objects than a graph can have.
    pub(crate) fn validate(&self, data: &Options) -> Result<()> {
        let most = Graph::MAX_OBJECTS;
        ensure(
            (1..=most).contains(&data.max_objects),
            "max_objects",
            &format!("from 1 to {most}"),
        )?;
        let ordered = 0.0 <= self.fewest && self.fewest <= self.most;
        ensure(ordered && self.most > 0.0 && self.most <= 8.0, "edges", "a range within 0 to 8")
    }

    pub(crate) fn graph(&self, layout: &Layout, rng: &mut impl Rng) -> Graph {
        let count =
            (rng.random_range(self.fewest..=self.most) * layout.classes.len() as f32).round();
        let mut edges: Vec<_> =
            (0..self.rounds()).flat_map(|_| layout.random_graph(rng).edges).collect();
        edges.shuffle(rng);
        edges.truncate(count as usize);
        Graph { objects: layout.classes.clone(), edges }
    }

    pub(crate) fn rounds(&self) -> usize {
        self.most.ceil() as usize
    }
}
