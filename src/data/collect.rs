//! From a reader's segments to scenes and pictures, through the filters.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::error::InFile;
use super::folder::stem;
use super::formats::{Entry, Reader};
use super::packed::PackedLayout;
use super::paint::{paint, paint_all};
use super::photos::Photo;
use super::segment::Labels;
use super::splits::Part;
use super::{Options, Result, SkippedImage, SkippedObject, Summary};
use crate::scene::{Edge, Layout, Vocabulary, read_text};

/// A picture may be this much void, or more where [`Options::max_void`] allows more.
const MAX_PICTURE_VOID: f32 = 0.5;

/// Is told how many images have been read, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// A split as it is kept in memory and in the cache.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub vocabulary: Vocabulary,
    pub summary: Summary,
    /// The side of every layout.
    pub size: usize,
    pub scenes: Vec<StoredScene>,
    pub pictures: Vec<StoredPicture>,
}

/// The objects of an image that pass the filters.
#[derive(Serialize, Deserialize)]
pub struct StoredScene {
    pub name: String,
    pub layout: PackedLayout,
    /// The same image among the pictures.
    pub picture: Option<usize>,
}

/// All objects of an image, and its photo.
#[derive(Serialize, Deserialize)]
pub struct StoredPicture {
    pub layout: PackedLayout,
    pub photo: Photo,
    /// The width and height of the labels, which the photo is turned to fit.
    pub shape: [usize; 2],
}

/// Reads `part` of the reader's images on all cores.
pub fn collect(
    reader: &dyn Reader,
    split: &str,
    part: Part,
    size: usize,
    options: &Options,
    progress: Progress,
) -> Result<Contents> {
    let catalog = reader.catalog();
    let collector = Collector::new(reader, size, options)?;
    let names: Vec<_> = catalog.entries.iter().map(|entry| entry.name.as_str()).collect();
    let chosen = part.choose(&names, options);
    let done = AtomicUsize::new(0);
    let read = |&index: &usize| {
        let outcome = collector.read(index);
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, chosen.len());
        outcome
    };
    let outcomes: Vec<_> = chosen.par_iter().map(read).collect::<Result<_>>()?;

    let mut summary = Summary { split: split.to_owned(), ..catalog.summary.clone() };
    summary.notes.extend(part.note(chosen.len(), names.len()));
    let vocabulary = catalog.vocabulary.clone();
    let mut contents = Contents { vocabulary, summary, size, scenes: vec![], pictures: vec![] };
    for (index, outcome) in chosen.into_iter().zip(outcomes) {
        contents.add(names[index], outcome);
    }
    Ok(contents)
}

/// What became of one image.
struct Outcome {
    /// The layout, with the edges of a random graph of it.
    scene: Result<(PackedLayout, Vec<Edge>), SkippedImage>,
    /// An error here is about the photo, which scenes do not need.
    picture: Result<Option<StoredPicture>>,
    skipped: Vec<SkippedObject>,
}

impl Contents {
    fn add(&mut self, name: &str, outcome: Outcome) {
        let summary = &mut self.summary;
        summary.images += 1;
        for reason in outcome.skipped {
            summary.skip_object(reason);
        }
        let stored = outcome.picture.unwrap_or_else(|error| {
            summary.warnings.push(format!("{error}; this photo is not used"));
            None
        });
        let picture = stored.is_some().then_some(self.pictures.len());
        self.pictures.extend(stored);
        summary.pictures = self.pictures.len();

        match outcome.scene {
            Err(reason) => *summary.skipped.entry(reason).or_default() += 1,
            Ok((layout, edges)) => {
                summary.scenes += 1;
                summary.objects += layout.classes().len();
                for &class in layout.classes() {
                    *summary.classes.entry(self.vocabulary.name(class).into()).or_default() += 1;
                }
                for edge in edges {
                    *summary.relations.entry(edge.relation.to_string()).or_default() += 1;
                }
                self.scenes.push(StoredScene { name: name.to_owned(), layout, picture });
            }
        }
    }
}

struct Collector<'a> {
    reader: &'a dyn Reader,
    size: usize,
    options: &'a Options,
    only_classes: HashSet<usize>,
    listed_images: Option<HashSet<String>>,
}

impl<'a> Collector<'a> {
    fn new(reader: &'a dyn Reader, size: usize, options: &'a Options) -> Result<Self> {
        let find = |name: &String| reader.catalog().vocabulary.find(name);
        Ok(Self {
            reader,
            size,
            options,
            only_classes: options.only_classes.iter().map(find).collect::<Result<_, _>>()?,
            listed_images: options.image_list.as_deref().map(read_image_list).transpose()?,
        })
    }

    fn read(&self, index: usize) -> Result<Outcome> {
        let entry = &self.reader.catalog().entries[index];
        if !self.is_listed(entry) {
            let scene = Err(SkippedImage::NotListed);
            return Ok(Outcome { scene, picture: Ok(None), skipped: Vec::new() });
        }
        let mut labels = self.reader.labels(index, self.size)?;
        let mut skipped = std::mem::take(&mut labels.skipped);
        let scene = self.scene(&labels, &mut skipped).map(|layout| {
            let graph = layout.random_graph(&mut ChaCha8Rng::seed_from_u64(index as u64));
            (PackedLayout::new(layout), graph.edges)
        });
        Ok(Outcome { scene, picture: self.picture(entry, &labels), skipped })
    }

    fn is_listed(&self, entry: &Entry) -> bool {
        self.listed_images.as_ref().is_none_or(|listed| {
            listed.contains(&list_key(&entry.name))
                || entry.id.as_ref().is_some_and(|id| listed.contains(&list_key(id)))
        })
    }

    fn scene(
        &self,
        labels: &Labels,
        skipped: &mut Vec<SkippedObject>,
    ) -> Result<Layout, SkippedImage> {
        if let Some(reason) = labels.unfit {
            return Err(reason);
        }
        // Shares are compared in the options' precision, or exactly 2% would exceed 0.02.
        if labels.void_share.is_some_and(|share| share as f32 > self.options.max_void) {
            return Err(SkippedImage::TooMuchVoid);
        }
        let mut kept = Vec::new();
        for segment in &labels.segments {
            let is_thing = self.reader.catalog().vocabulary.classes()[segment.class].thing;
            let own_share = self.options.min_thing_share.filter(|_| is_thing);
            if !self.only_classes.is_empty() && !self.only_classes.contains(&segment.class) {
                skipped.push(SkippedObject::ClassNotListed);
            } else if segment.box_share as f32 <= own_share.unwrap_or(self.options.min_object_share)
            {
                skipped.push(SkippedObject::TooSmall);
            } else {
                kept.push(segment);
            }
        }
        match kept.len() {
            count if count < self.options.min_objects => Err(SkippedImage::TooFewObjects),
            count if count > self.options.max_objects => Err(SkippedImage::TooManyObjects),
            _ => Ok(paint(&kept, &self.reader.catalog().vocabulary, self.size)),
        }
    }

    fn picture(&self, entry: &Entry, labels: &Labels) -> Result<Option<StoredPicture>> {
        let Some(photo) = entry.photo.clone() else {
            return Ok(None);
        };
        photo.check(labels.shape)?;
        let layout = paint_all(labels, &self.reader.catalog().vocabulary, self.size);
        let void = layout.owners.iter().filter(|&&owner| owner == 0).count();
        let most_void = self.options.max_void.max(MAX_PICTURE_VOID) * layout.owners.len() as f32;
        let stored =
            || StoredPicture { layout: PackedLayout::new(layout), photo, shape: labels.shape };
        Ok((void as f32 <= most_void).then(stored))
    }
}

fn read_image_list(path: &Path) -> Result<HashSet<String>> {
    Ok(read_text(path).in_file(path)?.lines().map(|line| list_key(line.trim())).collect())
}

/// The form in which `42`, `000000000042` and `val2017/000000000042.jpg` are the same image.
fn list_key(name: &str) -> String {
    let stem = stem(name);
    stem.parse::<u64>().map_or_else(|_| stem.to_owned(), |id| id.to_string())
}
