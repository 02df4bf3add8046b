//! One reader per format, and the interface that they share.

mod coco;
mod label_image;
mod label_maps;
mod source;

pub use label_maps::{LabelPixels, read_label_pixels, read_layout};
pub use source::Source;

use super::photos::Photo;
use super::segment::Labels;
use super::{Result, Summary};
use crate::scene::Vocabulary;

/// Gives the labels of a split's images, to several threads at once.
pub trait Reader: Sync {
    fn catalog(&self) -> &Catalog;

    /// The segments of the catalog's image `index`, on a grid with a side of `size`.
    fn labels(&self, index: usize, size: usize) -> Result<Labels>;
}

/// What a reader knows before it decodes any labels.
pub struct Catalog {
    pub vocabulary: Vocabulary,
    pub entries: Vec<Entry>,
    /// The format, notes and warnings so far.
    pub summary: Summary,
}

/// One image.
pub struct Entry {
    /// The file name without its extension.
    pub name: String,
    /// Its id, in formats that have them.
    pub id: Option<String>,
    pub photo: Option<Photo>,
}
