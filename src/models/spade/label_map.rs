//! What full-size SPADE paints from.

use crate::error::{Result, ensure};
use crate::models::shared::tokens::{mark_edges, push_tokens};
use crate::scene::Layout;

/// A square map of classes, with the edges between its instances marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelMap {
    pub(super) side: usize,
    /// Twice each pixel's class, plus one on an edge.
    pub(super) tokens: Vec<u32>,
}

impl LabelMap {
    /// A map with a class and an instance for each pixel, row by row. Classes are indices into the
    /// generator's vocabulary, and the one after its last is unlabeled.
    pub fn new(classes: &[u16], instances: &[u32]) -> Result<Self> {
        let side = classes.len().isqrt();
        ensure(side > 0 && side * side == classes.len(), "classes", "a whole square")?;
        ensure(instances.len() == classes.len(), "instances", "as many as the classes")?;
        let mut tokens: Vec<u32> = classes.iter().map(|&class| 2 * u32::from(class)).collect();
        mark_edges(instances, side, &mut tokens);
        Ok(Self { side, tokens })
    }

    /// A layout's map, in which each object is an instance and void has the class `unlabeled`.
    pub(crate) fn of_layout(layout: &Layout, unlabeled: usize) -> Self {
        let mut tokens = Vec::with_capacity(layout.owners.len());
        push_tokens(layout, unlabeled, &mut tokens);
        Self { side: layout.size, tokens }
    }
}
