//! Measures of how good a model is.

mod layout_metrics;
mod shape_distance;

pub use layout_metrics::{LayoutScorer, LayoutScores};
