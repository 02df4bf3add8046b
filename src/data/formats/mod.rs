//! Recognising a folder's format, and the interface that each format's reader has.

mod label_image;
mod label_maps;
mod label_values;
mod pieces;

use super::folder::{Folder, Part, Place};
use super::photos::Photo;
use super::segment::Labels;
use super::{Error, Options, Result, Summary};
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

const LABEL_WORDS: [&str; 7] = [
    "label",
    "mask",
    "annotation",
    "stuffthingmap",
    "pixelmap",
    "segmentation",
    "seg",
];
const INSTANCE_WORDS: [&str; 2] = ["inst", "instance"];

/// The files of a split, found by their names alone.
pub struct Source<'a> {
    pub part: Part,
    files: label_maps::Files<'a>,
    photos: Vec<&'a Place>,
}

impl<'a> Source<'a> {
    pub fn find(folder: &'a Folder, split: &str, options: &Options) -> Result<Self> {
        let places = |keep: &dyn Fn(&Place) -> bool| {
            folder
                .image_folders
                .iter()
                .filter(|p| keep(p))
                .collect::<Vec<_>>()
        };
        let mut labels = places(&|p| p.is_named(&LABEL_WORDS) && !p.is_named(&INSTANCE_WORDS));
        if labels.is_empty() {
            return Err(Error::UnknownFormat(folder.root.clone()));
        }
        let (split, part) = folder.resolve(&labels, split)?;
        labels.retain(|p| p.is_in(split));
        let instances = places(&|p| p.is_named(&INSTANCE_WORDS) && p.is_in(split));
        let photos = places(&|p| {
            !p.is_named(&INSTANCE_WORDS) && !p.is_named(&LABEL_WORDS) && p.is_in(split)
        });
        let class_file = label_maps::find_class_file(folder, options)?;
        Ok(Self {
            part,
            files: label_maps::Files {
                labels,
                instances,
                class_file,
            },
            photos,
        })
    }

    pub fn reader(&self, options: &Options) -> Result<Box<dyn Reader + 'a>> {
        Ok(Box::new(label_maps::LabelMaps::new(
            &self.files,
            &self.photos,
            options,
        )?))
    }
}
