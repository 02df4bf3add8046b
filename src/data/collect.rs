//! From a reader's segments to scenes and pictures, through the filters.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::formats::{Entry, Reader};
use super::image_list::ImageList;
use super::packed::PackedLayout;
use super::paint::{paint, paint_all};
use super::photos::Photo;
use super::segment::Labels;
use super::splits::Part;
use super::{Need, Options, Result, SkippedImage, SkippedObject, Summary};
use crate::hold_out::HoldOut;
use crate::scene::{Edge, Layout, Vocabulary};

/// A picture may be this much void, or more where [`Options::max_void`] allows more.
const MAX_PICTURE_VOID: f32 = 0.5;

/// Is told how many images have been read, and how many there are.
pub type ImagesRead<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// A split as it is kept in memory and in the cache.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub vocabulary: Vocabulary,
    pub summary: Summary,
    /// The side of every layout.
    pub size: usize,
    pub scenes: Vec<StoredScene>,
    pub pictures: Vec<StoredPicture>,
    /// The names of the images whose photos cannot be used.
    pub broken_photos: Vec<String>,
    pub held_out: Option<HoldOut>,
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
    pub name: String,
    pub layout: PackedLayout,
    pub photo: Photo,
    pub photo_digest: u32,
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
    need: Need,
    progress: ImagesRead,
) -> Result<Contents> {
    let catalog = reader.catalog();
    let collector = Collector::new(reader, size, options, need)?;
    let names: Vec<_> = catalog.entries.iter().map(|entry| entry.name.as_str()).collect();
    let (chosen, held_out) = part.choose(&names, options);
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
    let (scenes, pictures, broken_photos) = Default::default();
    let mut contents =
        Contents { vocabulary, summary, size, scenes, pictures, broken_photos, held_out };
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
            self.broken_photos.push(name.into());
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
    need: Need,
    only_classes: HashSet<usize>,
    listed_images: Option<ImageList>,
}

impl<'a> Collector<'a> {
    fn new(reader: &'a dyn Reader, size: usize, options: &'a Options, need: Need) -> Result<Self> {
        let find = |name: &String| reader.catalog().vocabulary.find(name);
        Ok(Self {
            reader,
            size,
            options,
            need,
            only_classes: options.only_classes.iter().map(find).collect::<Result<_, _>>()?,
            listed_images: options.image_list.as_deref().map(ImageList::read).transpose()?,
        })
    }

    fn read(&self, index: usize) -> Result<Outcome> {
        let entry = &self.reader.catalog().entries[index];
        if self.listed_images.as_ref().is_some_and(|list| !list.has(entry)) {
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
        let (name, shape) = (entry.name.clone(), labels.shape);
        let photo_digest = photo.check(shape, self.need)?;
        let layout = paint_all(labels, &self.reader.catalog().vocabulary, self.size);
        let void = layout.owners.iter().filter(|&&owner| owner == 0).count();
        let most_void = self.options.max_void.max(MAX_PICTURE_VOID) * layout.owners.len() as f32;
        let stored = || StoredPicture {
            name,
            layout: PackedLayout::new(layout),
            photo,
            photo_digest,
            shape,
        };
        Ok((void as f32 <= most_void).then(stored))
    }
}
