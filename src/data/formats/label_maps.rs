//! Folders of label maps, with optional instance maps.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::label_image::{Encoding, LabelImage};
use super::label_values::Legend;
use super::pieces::find_objects;
use super::{Catalog, Entry, Reader};
use crate::data::categories::{Categories, read_class_file};
use crate::data::error::InFile;
use crate::data::folder::{Folder, Place, by_stem, has_extension, stem_of};
use crate::data::photos::Photo;
use crate::data::segment::Labels;
use crate::data::{Error, Options, Result, Summary};

/// The files of one split.
pub struct Files<'a> {
    pub labels: Vec<&'a Place>,
    pub instances: Vec<&'a Place>,
    pub class_file: PathBuf,
}

/// The class list nearest the top of the folder. JSON wins over text, since it can say more.
pub fn find_class_file(folder: &Folder, options: &Options) -> Result<PathBuf> {
    const NAMES: [&str; 5] = [
        "categories",
        "classes",
        "class_names",
        "classnames",
        "labels",
    ];
    let is_list = |path: &&PathBuf| {
        let stem = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        NAMES.iter().any(|name| stem.ends_with(name))
    };
    let lists = folder
        .documents
        .iter()
        .map(|place| &place.path)
        .filter(is_list);
    let found =
        lists.min_by_key(|path| (path.components().count(), !has_extension(path, &["json"])));
    options
        .class_file
        .as_ref()
        .or(found)
        .cloned()
        .ok_or_else(|| {
            let problem = "the label maps have no class list; add categories.json, or classes.txt \
                       with one name a line, or pass --class-file";
            Error::file(&folder.root, problem)
        })
}

pub struct LabelMaps<'a> {
    catalog: Catalog,
    legend: Legend,
    maps: Vec<&'a Path>,
    instances: HashMap<String, &'a Path>,
}

impl<'a> LabelMaps<'a> {
    pub fn new(files: &Files<'a>, photos: &[&Place], options: &Options) -> Result<Self> {
        let images = files
            .labels
            .iter()
            .flat_map(|place| &place.images)
            .map(PathBuf::as_path);
        let maps: Vec<_> = images
            .filter(|path| has_extension(path, &["png"]))
            .collect();
        let Some(first) = maps.first() else {
            let problem = "label maps must be PNG files, since JPEG changes their values";
            return Err(Error::file(&files.labels[0].path, problem));
        };
        let instances = by_stem(&files.instances);
        let list = read_class_file(&files.class_file)?;
        let categories =
            Categories::new(list, !instances.is_empty(), options).in_file(&files.class_file)?;

        // COCO-Stuff's grey maps hold the id minus one, and its palette maps the id itself.
        let shifted = categories.coco_stuff && LabelImage::read(first)?.encoding == Encoding::Grey;
        let format = if categories.coco_stuff {
            "COCO-Stuff label maps"
        } else {
            "label maps"
        };
        let id_offset = options.id_offset.unwrap_or(shifted.into());
        let mut legend = Legend::new(categories, id_offset, options.void_value);
        legend.binary = are_binary_masks(&maps, &legend);

        let photos = by_stem(photos);
        let entry = |path: &&Path| {
            let name = stem_of(path);
            let photo = photos.get(&name).map(|path| Photo::File(path.into()));
            Entry {
                name,
                id: None,
                photo,
            }
        };
        let notes = vec![
            format!("classes from {}", files.class_file.display()),
            legend.describe(),
        ];
        let catalog = Catalog {
            vocabulary: legend.categories.vocabulary.clone(),
            entries: maps.iter().map(entry).collect(),
            summary: Summary {
                format: format.into(),
                notes,
                ..Summary::default()
            },
        };
        Ok(Self {
            catalog,
            legend,
            maps,
            instances,
        })
    }
}

/// Whether id 1 is the only foreground class, and yet all maps are black and white. Every map is
/// looked at, since in maps of 0 and 1 a value of 255 is void.
fn are_binary_masks(maps: &[&Path], legend: &Legend) -> bool {
    let is_black_and_white = |path: &&Path| {
        LabelImage::read(path).is_ok_and(|image| {
            let white = if image.encoding == Encoding::Color {
                0xff_ffff
            } else {
                0xff
            };
            image
                .values
                .iter()
                .all(|&value| value == 0 || value == white)
        })
    };
    legend
        .categories
        .vocabulary
        .classes()
        .last()
        .is_some_and(|class| class.id == 1)
        && maps.par_iter().all(is_black_and_white)
}

impl Reader for LabelMaps<'_> {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn labels(&self, index: usize, size: usize) -> Result<Labels> {
        let instances = self
            .instances
            .get(&self.catalog.entries[index].name)
            .copied();
        read_labels(self.maps[index], instances, &self.legend, size)
    }
}

fn read_labels(
    map: &Path,
    instances: Option<&Path>,
    legend: &Legend,
    size: usize,
) -> Result<Labels> {
    let image = LabelImage::read(map)?;
    let classes = legend.classify(&image).in_file(map)?;
    let read = |path| LabelImage::read_matching(path, image.shape, "its label map");
    let instances = instances.map(read).transpose()?.map(|image| image.values);
    Ok(find_objects(
        &classes,
        instances.as_deref(),
        image.shape,
        &legend.categories.vocabulary,
        size,
    ))
}
