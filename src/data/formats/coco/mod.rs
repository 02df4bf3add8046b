//! COCO's JSON: instances and stuff, single-file exports, and panoptic.

mod index;
mod instances;
mod mask;
mod panoptic;
mod polygon;
mod rle;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use serde::de::DeserializeOwned;

pub use self::index::is_coco;
use self::index::{AnnotationFile, Index};
use super::{Catalog, Entry, Reader};
use crate::data::categories::Categories;
use crate::data::error::InFile;
use crate::data::folder::{ImageIndex, Place, stem};
use crate::data::photos::Photo;
use crate::data::segment::check_shape;
use crate::data::{Error, MAX_ANNOTATIONS_PER_IMAGE, Options, Result, SkippedObject, Summary};

/// The reader for `files`, of which there is at least one. `maps` may hold panoptic PNGs.
pub fn reader<'a>(
    files: &[&'a Place],
    mut maps: Vec<&'a Place>,
    mut photos: Vec<&'a Place>,
    options: &Options,
) -> Result<Box<dyn Reader + 'a>> {
    let paths: Vec<_> = files.iter().map(|place| place.path.as_path()).collect();
    let indices: Vec<_> = paths.par_iter().map(|path| Index::read(path)).collect::<Result<_>>()?;
    let panoptic = indices.iter().any(|index| index.panoptic);
    if panoptic {
        // A file's PNGs are in the folder named after it, whatever that name suggests.
        let is_own = |place: &Place| paths.iter().any(|path| path.with_extension("") == place.path);
        maps.extend(photos.extract_if(.., |place| is_own(place)));
        maps.sort_by_key(|place| !is_own(place));
    }
    let coco = Coco::new(paths, indices, &ImageIndex::new(&photos), options)?;
    Ok(if panoptic {
        Box::new(panoptic::Panoptic::new(coco, ImageIndex::new(&maps)))
    } else {
        Box::new(instances::Instances::new(coco, options))
    })
}

/// Several files' images, joined by file name, each with the places of its annotations.
struct Coco<'a> {
    paths: Vec<&'a Path>,
    categories: Categories,
    catalog: Catalog,
    /// One for each of the catalog's entries.
    images: Vec<Annotated>,
}

struct Annotated {
    shape: [usize; 2],
    /// An index into the paths, and bytes of that file. In the order of the files.
    annotations: Vec<(usize, Range<u64>)>,
}

impl<'a> Coco<'a> {
    fn new(
        paths: Vec<&'a Path>,
        indices: Vec<Index>,
        photos: &ImageIndex,
        options: &Options,
    ) -> Result<Self> {
        let list = indices.iter().flat_map(|index| index.categories.clone()).collect();
        let categories = Categories::new(list, true, options).in_file(paths[paths.len() - 1])?;
        let notes =
            paths.iter().map(|path| format!("annotations from {}", path.display())).collect();
        let summary = Summary { notes, ..Summary::default() };
        let catalog =
            Catalog { vocabulary: categories.vocabulary.clone(), entries: Vec::new(), summary };
        let mut coco = Self { paths, categories, catalog, images: Vec::new() };

        let mut by_name = HashMap::new();
        for (file, index) in indices.iter().enumerate() {
            let path = coco.paths[file];
            let mut by_id = HashMap::new();
            for image in &index.images {
                let new = (coco.images.len(), file);
                let (entry, first_file) = *by_name.entry(&image.file_name).or_insert(new);
                if entry == coco.images.len() {
                    coco.add_image(image, photos).in_file(path)?;
                } else if first_file != file && indices[first_file].shares_categories(index) {
                    let (name, other) = (&image.file_name, coco.paths[first_file].display());
                    let problem =
                        format!("{name} is also annotated in {other}; keep one of the two files");
                    return Err(Error::file(path, problem));
                }
                if by_id.insert(&image.id, entry).is_some_and(|other| other != entry) {
                    return Err(Error::file(path, format!("two images have id {}", image.id)));
                }
            }
            for (image_id, span) in &index.annotations {
                match by_id.get(image_id) {
                    Some(&entry) => coco.images[entry].annotations.push((file, span.clone())),
                    None => coco.catalog.summary.skip_object(SkippedObject::UnknownImage),
                }
            }
        }
        Ok(coco)
    }

    fn add_image(&mut self, image: &index::Image, photos: &ImageIndex) -> Result<(), String> {
        let shape = [image.width as usize, image.height as usize];
        check_shape(shape).map_err(|problem| format!("{}: {problem}", image.file_name))?;
        self.images.push(Annotated { shape, annotations: Vec::new() });
        self.catalog.entries.push(Entry {
            name: stem(&image.file_name).to_owned(),
            id: Some(image.id.to_string()),
            photo: photos.find(&image.file_name).map(|path| Photo::File(path.into())),
        });
        Ok(())
    }

    /// Reads back each annotation of an image, and names the file and image in `visit`'s errors.
    fn for_each_annotation<T: DeserializeOwned>(
        &self,
        image: usize,
        mut visit: impl FnMut(T) -> Result<(), String>,
    ) -> Result<()> {
        let name = &self.catalog.entries[image].name;
        for spans in self.images[image].annotations.chunk_by(|a, b| a.0 == b.0) {
            let path = self.paths[spans[0].0];
            let blame = |problem| Error::file(path, format!("image {name}: {problem}"));
            if spans.len() > MAX_ANNOTATIONS_PER_IMAGE {
                return Err(blame(format!(
                    "more than the limit of {MAX_ANNOTATIONS_PER_IMAGE} annotations"
                )));
            }
            let mut file = AnnotationFile::open(path)?;
            for (_, span) in spans {
                file.read(span).and_then(&mut visit).map_err(blame)?;
            }
        }
        Ok(())
    }

    /// The class of an annotation, or why it is skipped. `bbox` is its own box, if it has one.
    fn class_of(
        &self,
        category_id: u32,
        bbox: Option<&[f64]>,
    ) -> Result<Result<usize, SkippedObject>, String> {
        let class = self.categories.class_of(category_id);
        let class = class
            .ok_or_else(|| format!("category_id {category_id} is not among the categories"))?;
        match bbox {
            None => {}
            Some(&[_, _, width, height]) if width > 0.0 && height > 0.0 => {}
            Some([] | [_, _, _, _]) => return Ok(Err(SkippedObject::EmptyBox)),
            Some(other) => return Err(format!("bbox {other:?} is not [x, y, width, height]")),
        }
        Ok(class.ok_or(SkippedObject::VoidClass))
    }
}

impl Index {
    fn shares_categories(&self, other: &Self) -> bool {
        let first = self.categories.first();
        first.is_some_and(|first| other.categories.iter().any(|category| category.id == first.id))
    }
}

/// The share of the image in an annotation's own box, if it has one.
fn own_box_share(bbox: Option<&[f64]>, [width, height]: [usize; 2]) -> Option<f64> {
    Some(bbox?.get(2)? * bbox?.get(3)? / (width * height) as f64)
}
