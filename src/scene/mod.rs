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
    names::{excerpt, normalized},
    region::{RegionBuilder, runs},
    resample::{Tap, nearest_samples},
};

use std::io;
use std::path::Path;

pub(crate) const NOT_UTF_8: &str = "it is not UTF-8 text; save it with the encoding UTF-8, since \
    UTF-16 (\"Unicode\") and ANSI are not read";

/// Reads a UTF-8 file, without a byte-order mark and with `\n` for every kind of line ending.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    // ASCII in UTF-16 is valid UTF-8, in which every second character is null.
    let text = String::from_utf8(std::fs::read(path)?).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, NOT_UTF_8))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
