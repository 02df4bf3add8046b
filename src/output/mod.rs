//! The one way in which commands write what users keep.
//!
//! A file is written whole or not at all, and never over an input. A [`Claim`] holds a folder for
//! one process, and lists the files that it made there. So `--overwrite` can remove exactly those,
//! and a search for data can pass over them.

mod claim;
mod file;
mod kind;
mod list;
mod picture;

use std::path::{Path, PathBuf};

pub use claim::{Claim, unused_folder};
pub use file::{Durability, replace};
pub use kind::{Kind, RESULT_ENDINGS, SHEET, files_of_results};
pub(crate) use list::own_files;
pub use picture::{encode_png, encode_signed, signature};

/// Why something was not written. The message is complete by itself.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn at(path: &Path, problem: impl std::fmt::Display) -> Self {
        Self(format!("{}: {problem}", path.display()))
    }
}

/// A file or a folder that a command is to write.
#[derive(Clone, Debug)]
pub struct Destination {
    /// Where it is.
    pub path: PathBuf,
    /// Whether an earlier result there may be replaced.
    pub overwrite: bool,
    /// The files that the command reads, or folders of them. They are never replaced.
    pub inputs: Vec<PathBuf>,
}

impl Destination {
    /// A place that must be free.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().into(), overwrite: false, inputs: Vec::new() }
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Destination {
    fn from(path: &P) -> Self {
        Self::new(path)
    }
}
