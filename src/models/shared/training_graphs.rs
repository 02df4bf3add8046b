//! The graphs and the true layouts that layout models learn from.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::data::Options;
use crate::error::{Result, ensure};
use crate::nn::Batch;
use crate::scene::{Graph, Layout};

/// The range of edges per object. Each graph draws its own number; 1 is sg2im's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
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

/// The `owners` and `selectors` from which [`masks`](crate::autograd::Indices::masks) makes each object's plane.
pub(crate) fn mask_arrays<'a>(layouts: impl Iterator<Item = &'a Layout>) -> Batch {
    let [mut owners, mut selectors] = [Vec::new(), Vec::new()];
    for (map, layout) in (0..).zip(layouts) {
        owners.extend(layout.owners.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        selectors.extend((1..=layout.classes.len() as u32).flat_map(|owner| [map, owner]));
    }
    Batch::new([("owners", owners), ("selectors", selectors)])
}
