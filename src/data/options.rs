use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Error, Result};
use crate::hold_out::HoldOut;
use crate::scene::Graph;

/// A way of storing labels. Where a folder has several, the first is read by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// COCO JSON with polygons or RLE.
    Coco,
    /// COCO panoptic JSON with its PNGs.
    Panoptic,
    /// One PNG of class values or colours per image.
    LabelMaps,
}

/// How to read a data set, and which of its objects and images to keep. The defaults are sg2im's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The format to read, in a folder that holds several.
    pub format: Option<Format>,
    /// A scene keeps the objects whose box exceeds this share of the image.
    pub min_object_share: f32,
    /// That share for things alone, which are often small and still matter.
    pub min_thing_share: Option<f32>,
    /// An image with fewer kept objects gives no scene.
    pub min_objects: usize,
    /// An image with more kept objects gives no scene.
    pub max_objects: usize,
    /// A label map with a larger share of void gives no scene.
    pub max_void: f32,
    /// If not empty, a scene keeps only objects of these classes.
    pub only_classes: Vec<String>,
    /// Keeps COCO-Stuff's class `other`, which covers the things.
    pub keep_other: bool,
    /// Keeps COCO-Stuff images that have no stuff annotation.
    pub keep_without_stuff: bool,
    /// A file of image ids or names, one a line. Other images are skipped.
    pub image_list: Option<PathBuf>,
    /// The class list of label maps, in place of the one found in the folder.
    pub class_file: Option<PathBuf>,
    /// What to add to a label map's value to get the category id. By default the format decides.
    pub id_offset: Option<i32>,
    /// A label map value that means void, even if a category claims it.
    pub void_value: Option<u32>,
    /// The share of images held out as `val`, where the data has no such split.
    pub val_share: f32,
    /// The seed that chooses the images to hold out.
    pub split_seed: u64,
    /// What an earlier run held out, to hold out the same. See [`holding_out`](Self::holding_out).
    #[serde(skip)]
    pub held_out: Option<HoldOut>,
    /// The folder in which decoded scenes are kept between runs, if any.
    #[serde(skip)]
    pub cache: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: None,
            min_object_share: 0.02,
            min_thing_share: None,
            min_objects: 3,
            max_objects: 8,
            max_void: 0.25,
            only_classes: Vec::new(),
            keep_other: false,
            keep_without_stuff: false,
            image_list: None,
            class_file: None,
            id_offset: None,
            void_value: None,
            val_share: 0.1,
            split_seed: 0,
            held_out: None,
            cache: None,
        }
    }
}

impl Options {
    /// These options, but holding out the images that a model's training did.
    pub fn holding_out(self, held_out: &HoldOut) -> Self {
        let HoldOut { val_share, split_seed, .. } = *held_out;
        Self { val_share, split_seed, held_out: Some(held_out.clone()), ..self }
    }

    /// Checks that every option is within its range.
    pub fn validate(&self) -> Result<()> {
        for (name, share) in [
            ("min-object-share", self.min_object_share),
            ("min-thing-share", self.min_thing_share.unwrap_or(0.0)),
            ("max-void", self.max_void),
            ("val-share", self.val_share),
        ] {
            if !(0.0..=1.0).contains(&share) {
                return Err(Error::Option(format!("--{name} is {share}, and must be from 0 to 1")));
            }
        }
        let (min, max, limit) = (self.min_objects, self.max_objects, Graph::MAX_OBJECTS);
        if min == 0 || min > max || max > limit {
            return Err(Error::Option(format!(
                "--min-objects {min} to --max-objects {max} is not a range within 1 to {limit}"
            )));
        }
        Ok(())
    }
}
