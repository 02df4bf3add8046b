//! Scene graphs, layouts, and the geometric rule that ties one to the other.
//!
//! A [`Graph`] says which objects a scene has and how they relate. A [`Layout`] gives each pixel
//! to one of those objects, and a [`SoftLayout`] is what a model outputs on the way there. Both
//! name classes by their index in a [`Vocabulary`].

mod contradictions;
mod error;
mod export;
mod graph;
mod graph_file;
mod layout;
mod names;
mod region;
mod relation;
mod resample;
mod soft_layout;
mod syntax;
mod vocabulary;

pub use error::{Error, Result};
pub use graph::{Edge, Graph};
pub use layout::Layout;
pub use region::Region;
pub use relation::Relation;
pub use soft_layout::SoftLayout;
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
