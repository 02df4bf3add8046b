//! Folders of label maps, with optional instance maps.

mod legend;
mod pieces;
mod single;
mod spade;

use std::path::{Path, PathBuf};

use self::legend::Legend;
pub use self::single::{LabelPixels, read_label_pixels, read_layout};
use super::label_image::LabelImage;
use super::{Catalog, Entry, Reader};
use crate::data::categories::{Categories, read_class_file};
use crate::data::error::InFile;
use crate::data::folder::{ImageIndex, Place, has_extension, stem_of};
use crate::data::photos::Photo;
use crate::data::segment::Labels;
use crate::data::{Error, Options, Result, Summary};

pub struct LabelMaps<'a> {
    catalog: Catalog,
    legend: Legend,
    /// Each entry's label map and instance map.
    files: Vec<(&'a Path, Option<&'a Path>)>,
}

impl<'a> LabelMaps<'a> {
    pub fn new(
        labels: &[&'a Place],
        instances: &[&'a Place],
        photos: &[&Place],
        class_file: &Path,
        options: &Options,
    ) -> Result<Self> {
        let maps = label_files(labels)?;
        let list = read_class_file(class_file)?;
        let categories =
            Categories::new(list, !instances.is_empty(), options).in_file(class_file)?;
        let legend = Legend::new(categories, &maps, options)?;

        let format =
            if legend.categories.coco_stuff { "COCO-Stuff label maps" } else { "label maps" };
        let notes = vec![format!("classes from {}", class_file.display()), legend.describe()];
        let mut summary = Summary { format: format.into(), notes, ..Summary::default() };
        let (instance_index, photo_index) = (ImageIndex::new(instances), ImageIndex::new(photos));
        let (mut entries, mut files) = (Vec::new(), Vec::new());
        for map in maps {
            let file_name = map.to_string_lossy();
            let instance_map = instance_index.find(&file_name);
            if instance_map.is_none() && !instances.is_empty() {
                summary.warnings.push(format!("{file_name}: no instance map has this name"));
            }
            let photo = photo_index.find(&file_name).map(|path| Photo::File(path.into()));
            entries.push(Entry { name: stem_of(map), id: None, photo });
            files.push((map, instance_map));
        }
        let vocabulary = legend.categories.vocabulary.clone();
        Ok(Self { catalog: Catalog { vocabulary, entries, summary }, legend, files })
    }
}

/// The PNGs in `places`, ordered by name. Names must differ, as they lead to the photos.
fn label_files<'a>(places: &[&'a Place]) -> Result<Vec<&'a Path>> {
    let images = places.iter().flat_map(|place| &place.images).map(PathBuf::as_path);
    let mut maps: Vec<_> = images.filter(|path| has_extension(path, &["png"])).collect();
    if let (None, Some(place)) = (maps.first(), places.first()) {
        let problem = "label maps must be PNG files, since JPEG changes their values";
        return Err(Error::file(&place.path, problem));
    }
    maps.sort_by_key(|path| path.file_stem());
    if let Some([first, second]) =
        maps.windows(2).find(|pair| pair[0].file_stem() == pair[1].file_stem())
    {
        let problem =
            format!("{} has the same name; keep one label map per image", first.display());
        return Err(Error::file(second, problem));
    }
    Ok(maps)
}

impl Reader for LabelMaps<'_> {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn labels(&self, index: usize, size: usize) -> Result<Labels> {
        let (map, instances) = self.files[index];
        read_labels(map, instances, &self.legend, size)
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
    let mut instances = read_instances(instances, &image)?;
    let Categories { vocabulary, coco_stuff, .. } = &legend.categories;
    if let Some(instances) = instances.as_mut().filter(|_| *coco_stuff) {
        *instances = spade::realigned(&classes, instances, image.shape[0], vocabulary);
    }
    Ok(pieces::find_objects(&classes, instances.as_deref(), image.shape, vocabulary, size))
}

fn read_instances(path: Option<&Path>, labels: &LabelImage) -> Result<Option<Vec<u32>>> {
    let read = |path| LabelImage::read_matching(path, labels.shape, "its label map");
    Ok(path.map(read).transpose()?.map(|image| image.values))
}
