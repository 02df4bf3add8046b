//! Measures of how good a model is.

mod layout_metrics;
mod layout_report;
mod shape_distance;

pub use layout_metrics::{LayoutScorer, LayoutScores};
pub(crate) use layout_report::scene;
pub use layout_report::{LayoutReport, evaluate_layouts, score_layouts};
