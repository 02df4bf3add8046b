//! Recognising a folder's format, and the files of one split in it.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::label_maps::LabelMaps;
use super::{Reader, coco};
use crate::data::folder::{Folder, Place, Role, has_extension};
use crate::data::splits::{self, Part};
use crate::data::{Error, Format, Options, Result};

/// COCO's other tasks, whose files lie beside the ones with masks.
const OTHER_TASKS: &str = "caption keypoint";
const CLASS_LIST_NAMES: [&str; 5] =
    ["categories", "classes", "class_names", "classnames", "labels"];

/// The files of a split. Finding them is quick, and reads no labels.
pub struct Source<'a> {
    pub part: Part,
    /// COCO's JSON files, or else the label maps' folders.
    labels: Vec<&'a Place>,
    /// Only label maps have one.
    class_file: Option<PathBuf>,
    /// The other image folders that can belong to the split, likeliest first.
    others: Vec<&'a Place>,
}

impl<'a> Source<'a> {
    pub fn find(folder: &'a Folder, split: &str, options: &Options) -> Result<Self> {
        let (mut labels, unreadable) = coco_files(folder, options.format)?;
        let mut class_file = None;
        if labels.is_empty() && options.format.is_none_or(|format| format == Format::LabelMaps) {
            class_file = options.class_file.clone().or_else(|| find_class_file(folder));
            labels = label_folders(folder, class_file.is_some());
            if !labels.is_empty() && class_file.is_none() {
                let problem = "the label maps have no class list; add categories.json, or \
                               classes.txt with one name a line, or pass --class-file";
                return Err(unreadable.unwrap_or_else(|| Error::file(&folder.root, problem)));
            }
        }
        if labels.is_empty() {
            return Err(unreadable.unwrap_or_else(|| Error::UnknownFormat(folder.root.clone())));
        }

        let (own_split, part) = splits::resolve(&labels, split).map_err(|available| {
            Error::UnknownSplit { folder: folder.root.clone(), split: split.into(), available }
        })?;
        let mut others: Vec<_> = folder.image_folders.iter().collect();
        others.retain(|place| labels.iter().all(|labels| labels.path != place.path));
        others.retain(|place| own_split.is_none() || place.is_in(own_split) || place.is_in(None));
        others.sort_by_key(|place| (!place.is_in(own_split), place.role != Some(Role::Photos)));
        labels.retain(|place| place.is_in(own_split));
        Ok(Self { part, labels, class_file, others })
    }

    /// Every file that the reader may depend on.
    pub fn files(&self) -> Vec<&Path> {
        let files_of = |place: &&'a Place| match place.images.as_slice() {
            [] => std::slice::from_ref(&place.path),
            images => images,
        };
        let files = self.labels.iter().chain(&self.others).flat_map(files_of);
        files.chain(&self.class_file).map(PathBuf::as_path).collect()
    }

    pub fn reader(&self, options: &Options) -> Result<Box<dyn Reader + 'a>> {
        let is_map = |place: &&Place| {
            matches!(place.role, Some(Role::Labels | Role::Instances)) && place.has_only_pngs()
        };
        let (mut maps, photos): (Vec<_>, Vec<_>) = self.others.iter().copied().partition(is_map);
        let Some(class_file) = &self.class_file else {
            return coco::reader(&self.labels, maps, photos, options);
        };
        maps.retain(|place| place.role == Some(Role::Instances));
        Ok(Box::new(LabelMaps::new(&self.labels, &maps, &photos, class_file, options)?))
    }
}

/// The COCO files of `format`, where instances and stuff come before panoptic. With them comes the
/// error of a broken JSON file elsewhere, which may explain why no labels are found.
fn coco_files(folder: &Folder, format: Option<Format>) -> Result<(Vec<&Place>, Option<Error>)> {
    if format == Some(Format::LabelMaps) {
        return Ok((Vec::new(), None));
    }
    let is_candidate =
        |place: &&Place| has_extension(&place.path, &["json"]) && !place.is_named(OTHER_TASKS);
    let candidates: Vec<_> = folder.documents.iter().filter(is_candidate).collect();
    let verdicts: Vec<_> = candidates.par_iter().map(|place| coco::is_coco(&place.path)).collect();
    let files = candidates.iter().zip(&verdicts).filter(|(_, verdict)| matches!(verdict, Ok(true)));
    let (panoptic, plain): (Vec<&Place>, Vec<_>) =
        files.map(|(place, _)| *place).partition(|place| place.is_named("panoptic"));
    let wants_panoptic = format.map_or(plain.is_empty(), |format| format == Format::Panoptic);
    let chosen = if wants_panoptic { panoptic } else { plain };

    let mut elsewhere = None;
    for (place, verdict) in candidates.iter().zip(verdicts) {
        // Beside the others, it is probably one of them, cut short.
        if chosen.iter().any(|file| file.path.parent() == place.path.parent()) {
            verdict?;
        } else {
            elsewhere = elsewhere.or(verdict.err());
        }
    }
    Ok((chosen, elsewhere))
}

/// The folders named as labels. Failing those, a class list vouches for any folder of PNGs.
fn label_folders(folder: &Folder, has_class_list: bool) -> Vec<&Place> {
    let with_role = |role| folder.image_folders.iter().filter(move |place| place.role == role);
    let named: Vec<_> = with_role(Some(Role::Labels)).collect();
    if named.is_empty() && has_class_list {
        return with_role(None).filter(|place| place.has_only_pngs()).collect();
    }
    named
}

/// The class list nearest the top of the folder. JSON wins over text, since it can say more.
fn find_class_file(folder: &Folder) -> Option<PathBuf> {
    let is_list = |path: &&PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        CLASS_LIST_NAMES.iter().any(|name| stem.ends_with(name))
    };
    let lists = folder.documents.iter().map(|place| &place.path).filter(is_list);
    lists.min_by_key(|path| (path.components().count(), !has_extension(path, &["json"]))).cloned()
}
