use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What reading a split found, kept and left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The format that was recognised.
    pub format: String,
    /// The split's name.
    pub split: String,
    /// How the files were interpreted, such as the id offset and the void value.
    pub notes: Vec<String>,
    /// The split's images: the scenes and the skipped.
    pub images: usize,
    /// The images that pass the filters.
    pub scenes: usize,
    /// The objects in those scenes.
    pub objects: usize,
    /// The images that a renderer can train on.
    pub pictures: usize,
    /// The images that give no scene, by reason.
    pub skipped: BTreeMap<SkippedImage, usize>,
    /// The objects left out, by reason.
    pub skipped_objects: BTreeMap<SkippedObject, usize>,
    /// The scenes' objects, by class.
    pub classes: BTreeMap<String, usize>,
    /// The edges of one random graph per scene, by relation.
    pub relations: BTreeMap<String, usize>,
    /// Files that are not used as they should be, each by name.
    pub warnings: Vec<String>,
}

/// Why an image gives no scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkippedImage {
    /// It is not in [`Options::image_list`](super::Options::image_list).
    NotListed,
    /// It is from COCO-Stuff and has no stuff annotation.
    NoStuff,
    /// Too much of its label map is void.
    TooMuchVoid,
    /// Too few objects pass the filters.
    TooFewObjects,
    /// Too many objects pass the filters.
    TooManyObjects,
}

impl SkippedImage {
    /// The reason in words, and the change of options that would keep such an image.
    pub fn explanation(self) -> (&'static str, &'static str) {
        match self {
            Self::NotListed => ("not in the image list", "check --image-list"),
            Self::NoStuff => ("no stuff annotation", "pass --keep-without-stuff"),
            Self::TooMuchVoid => ("too much void", "raise --max-void"),
            Self::TooFewObjects => ("too few objects", "lower --min-objects or --min-object-share"),
            Self::TooManyObjects => {
                ("too many objects", "raise --max-objects or --min-object-share")
            }
        }
    }
}

/// Why an object is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkippedObject {
    /// Its box is too small a share of the image.
    TooSmall,
    /// Its class is not in [`Options::only_classes`](super::Options::only_classes).
    ClassNotListed,
    /// Its category stands for void, as `unlabeled` and COCO-Stuff's `other` do.
    VoidClass,
    /// Its `bbox` is empty.
    EmptyBox,
    /// Its `segmentation` is empty, or has no ring of three points.
    EmptySegmentation,
    /// Its `image_id` is not among the images.
    UnknownImage,
}

impl fmt::Display for SkippedObject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::TooSmall => "too small",
            Self::ClassNotListed => "not in --only-classes",
            Self::VoidClass => "of a void class",
            Self::EmptyBox => "empty bbox",
            Self::EmptySegmentation => "empty segmentation",
            Self::UnknownImage => "of an unlisted image id",
        })
    }
}

impl Summary {
    /// A line for each of the first `warnings`, and one for the rest.
    #[doc(hidden)]
    pub fn first_warnings(warnings: &[String]) -> impl Iterator<Item = String> {
        const MOST: usize = 20;
        let more = warnings.len().checked_sub(MOST).filter(|&more| more > 0);
        let rest =
            more.map(|more| format!("and {more} more warnings, which `inspect --json` lists"));
        warnings.iter().take(MOST).map(|warning| format!("warning: {warning}")).chain(rest)
    }

    pub(super) fn skip_object(&mut self, reason: SkippedObject) {
        *self.skipped_objects.entry(reason).or_default() += 1;
    }

    /// Why there are no scenes, and what to change.
    pub(super) fn advice(&self) -> String {
        let reason = |(reason, count): (&SkippedImage, _)| {
            let (what, remedy) = reason.explanation();
            format!("{what} in {count} ({remedy})")
        };
        let mut advice: Vec<_> = self.skipped.iter().map(reason).collect();
        let unusual = self.skipped_objects.iter().filter(|(r, _)| **r != SkippedObject::TooSmall);
        advice.extend(unusual.map(|(reason, count)| format!("{count} objects skipped: {reason}")));
        if self.images == 0 {
            advice.push("add images, or change --val-share".into());
        }
        advice.join("; ")
    }
}

/// A few lines: the counts, the notes, and the first warnings.
impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, split, images, scenes, objects, pictures, .. } = self;
        write!(
            formatter,
            "{format}, split {split}: {images} images, {scenes} scenes, {objects} objects, \
             {pictures} pictures"
        )?;
        for note in &self.notes {
            write!(formatter, "\n  {note}")?;
        }
        Self::first_warnings(&self.warnings).try_for_each(|line| write!(formatter, "\n  {line}"))
    }
}
