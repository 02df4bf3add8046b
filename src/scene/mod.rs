//! Scene graphs, layouts, and the geometric rule that ties one to the other.
//!
//! A [`Graph`] says which objects a scene has and how they relate. A [`Layout`] gives each pixel
//! to one of those objects, and a [`SoftLayout`] is what a model outputs on the way there. Both
//! name classes by their index in a [`Vocabulary`]. A [`Prompt`] is a graph with [`Pin`]s, and
//! [`Steering`] adds what to keep of an earlier layout.

mod contradictions;
mod edit;
mod error;
mod export;
mod field;
mod graph;
mod graph_file;
mod layout;
mod names;
mod pin;
mod prompt;
mod region;
mod relation;
mod report;
mod resample;
mod soft_layout;
mod specks;
mod steer;
mod syntax;
mod vocabulary;

pub use error::{Error, Result};
pub use export::{Export, ExportFile, Exporter};
pub use graph::{Edge, Graph};
pub use layout::Layout;
pub use pin::Pin;
pub use prompt::{Fault, Prompt};
pub use region::Region;
pub use relation::Relation;
pub use soft_layout::SoftLayout;
pub use steer::{Morph, Role, Steering};
pub use vocabulary::{Class, Vocabulary};
#[cfg(feature = "train")]
pub(crate) use {
    names::normalized,
    region::{RegionBuilder, runs},
    resample::{Tap, nearest_samples},
};

use std::path::Path;

/// Reads a UTF-8 file, without a byte-order mark and with `\n` for every kind of line ending.
pub(crate) fn read_text(path: &Path) -> std::io::Result<String> {
    let text = std::fs::read_to_string(path)?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
