use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::Summary;

/// The result of reading data.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can be wrong with a data set. Each message is complete by itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// A file or folder that cannot be read, or whose content is wrong.
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },

    /// A folder in none of the known formats.
    #[error(
        "{}: found no labels; expected COCO JSON, COCO panoptic JSON with its PNGs, \
         or label maps such as labels/train/NAME.png beside categories.json",
        .0.display()
    )]
    UnknownFormat(PathBuf),

    /// A split that the folder lacks.
    #[error("{} has no split {split:?}; choose from {available}", folder.display())]
    UnknownSplit { folder: PathBuf, split: String, available: String },

    /// An option outside its range.
    #[error("invalid option: {0}")]
    Option(String),

    /// Filters that leave nothing, with the counts of what they left out.
    #[error("none of the {} images of split {:?} gives a scene: {}", .0.images, .0.split, .0.advice())]
    NoScenes(Box<Summary>),

    /// A picture was asked of data that has none.
    #[error(
        "split {0:?} has no photos to train a renderer on; a photo has its labels' name and \
         proportions, as in images/{0}/NAME.jpg, and at least half of it is labelled (see --max-void)"
    )]
    NoPictures(String),

    /// A picture past the last.
    #[error("picture {index} is out of range: there are {count}")]
    PictureOutOfRange { index: usize, count: usize },

    /// An unknown class in the options.
    #[error(transparent)]
    Scene(#[from] crate::scene::Error),
}

impl Error {
    pub(super) fn file(path: &Path, problem: impl Display) -> Self {
        Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}

/// Names the file that an error is about.
pub(super) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|problem| Error::file(path, problem))
    }
}
