//! What a data folder holds.
//!
//! Data sets arrange their files in many ways, but name them with the same few words. So
//! `labels/val`, `val/labels` and `val_label` are all the place with the words "label" and "val".

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::error::InFile;
use super::{Error, Result};
use crate::output::{own_files, signature};
use crate::scene::Export;

/// Deep enough for `annotations/panoptic/val2017/NAME.png`.
const MAX_DEPTH: usize = 4;
const IMAGE_EXTENSIONS: [&str; 3] = ["png", "jpg", "jpeg"];

/// What the images in a folder are.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Instances,
    Labels,
    Photos,
}

/// The words that name each role. In one folder's name, as in `instance_masks`, the first wins.
const ROLE_WORDS: [(Role, &str); 3] = [
    (Role::Instances, "inst instance segmentationobject"),
    (
        Role::Labels,
        "label mask annotation seg segmentation segmentationclass stuffthingmap panoptic",
    ),
    (Role::Photos, "img image photo jpegimage"),
];

/// A folder of images or a single other file.
pub struct Place {
    pub path: PathBuf,
    /// The images directly in the folder, sorted.
    pub images: Vec<PathBuf>,
    /// The words of the path below the data folder.
    pub words: Vec<String>,
    /// By the innermost folder whose name tells, so `segmentation/images` holds photos.
    pub role: Option<Role>,
}

impl Place {
    fn new(root: &Path, path: &Path, mut images: Vec<PathBuf>) -> Self {
        images.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let relative = path.strip_prefix(root).unwrap_or(path);
        let names: Vec<_> = relative.iter().map(|name| words(&name.to_string_lossy())).collect();
        let role = names.iter().rev().find_map(|name| {
            ROLE_WORDS.into_iter().find_map(|(role, words)| has_any(name, words).then_some(role))
        });
        Self { path: path.to_owned(), images, words: names.concat(), role }
    }

    /// Whether the path has one of the space-separated `words`, in the singular or the plural.
    pub fn is_named(&self, words: &str) -> bool {
        has_any(&self.words, words)
    }

    pub fn has_only_pngs(&self) -> bool {
        self.images.iter().all(|path| has_extension(path, &["png"]))
    }

    fn drop_signed_pictures(&mut self) {
        let pngs = self.images.iter().filter(|path| has_extension(path, &["png"])).count();
        if self.role.is_none() && 2 * pngs >= self.images.len() {
            let images = std::mem::take(&mut self.images).into_par_iter();
            self.images = images.filter(|path| signature(path).is_none()).collect();
        }
    }
}

fn has_any(words: &[String], wanted: &str) -> bool {
    let is_wanted = |word: &str| wanted.split(' ').any(|wanted| wanted == word);
    words.iter().any(|word| is_wanted(word) || word.strip_suffix('s').is_some_and(is_wanted))
}

pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// The places in a data folder, without hidden files.
pub struct Folder {
    pub root: PathBuf,
    pub image_folders: Vec<Place>,
    /// JSON and text files.
    pub documents: Vec<Place>,
}

impl Folder {
    /// Passes over what sceneloom's own commands wrote.
    pub fn scan(root: &Path) -> Result<Self> {
        let (root, mut files) = walk(root)?;
        let own = own_files(&files);
        files.retain(|file| !own.contains(file) && !is_inspection(file));
        let mut folder = Self::of(root, files);
        if folder.image_folders.iter().all(|place| place.role != Some(Role::Labels)) {
            // Any folder of PNGs may then be taken for label maps.
            folder.image_folders.iter_mut().for_each(Place::drop_signed_pictures);
            folder.image_folders.retain(|place| !place.images.is_empty());
        }
        Ok(folder)
    }

    /// The exports in a folder of results, if `root` is one.
    pub fn of_exports(root: &Path) -> Result<Self> {
        let (root, mut files) = walk(root)?;
        let is_export = |file: &PathBuf| {
            Export::ALL.iter().any(|export| file.starts_with(root.join(export.name())))
        };
        files.retain(is_export);
        Ok(Self::of(root, files))
    }

    fn of(root: PathBuf, files: Vec<PathBuf>) -> Self {
        let mut images = HashMap::<_, Vec<_>>::new();
        let mut documents = Vec::new();
        for path in files.into_iter().filter(|path| !is_hidden(path)) {
            if has_extension(&path, &IMAGE_EXTENSIONS) {
                images.entry(path.with_file_name("").into_os_string()).or_default().push(path);
            } else if has_extension(&path, &["json", "txt", "names"]) {
                documents.push(Place::new(&root, &path, Vec::new()));
            }
        }
        let place = |(path, images)| Place::new(&root, Path::new(&path), images);
        let mut image_folders: Vec<_> = images.into_iter().map(place).collect();
        for places in [&mut image_folders, &mut documents] {
            places.sort_by(|a, b| a.path.cmp(&b.path));
        }
        Self { root, image_folders, documents }
    }
}

/// The folder's absolute path, and its files outside hidden folders.
fn walk(root: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
    if !root.metadata().in_file(root)?.is_dir() {
        return Err(Error::file(root, "this is a file; give the folder that holds the data"));
    }
    // The cache outlives the working directory, and remembers where photos are.
    let root = std::path::absolute(root).in_file(root)?;
    let is_entered = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_hidden(entry.path())
    };
    let walk = WalkDir::new(&root).max_depth(MAX_DEPTH).follow_links(true).into_iter();
    // Broken links and unreadable folders are strays like any other.
    let files = walk.filter_entry(is_entered).flatten().filter(|e| e.file_type().is_file());
    let files = files.map(DirEntry::into_path).collect();
    Ok((root, files))
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// The sheet of `inspect` lands in the working folder, which may be one of label maps.
fn is_inspection(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name == "inspect.png"
        || name.as_encoded_bytes().starts_with(b"inspect") && signature(path).is_some()
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|e| own.eq_ignore_ascii_case(e)))
}

/// An image's name without its folders or its extension, by which its files are matched.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    match name.rsplit_once('.') {
        Some((stem, _)) if has_extension(Path::new(name), &IMAGE_EXTENSIONS) => stem,
        _ => name,
    }
}

pub fn stem_of(path: &Path) -> String {
    stem(&path.to_string_lossy()).to_owned()
}

/// Finds images by name, whatever their extension.
pub struct ImageIndex<'a>(HashMap<String, Vec<&'a Path>>);

impl<'a> ImageIndex<'a> {
    /// Earlier `places` win.
    pub fn new(places: &[&'a Place]) -> Self {
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for path in places.iter().flat_map(|place| &place.images) {
            by_stem.entry(stem_of(path)).or_default().push(path.as_path());
        }
        Self(by_stem)
    }

    /// The image with the stem of `file_name`. Among several, its folders and extension decide.
    pub fn find(&self, file_name: &str) -> Option<&'a Path> {
        let namesakes = self.0.get(stem(file_name))?;
        let exact = namesakes.iter().find(|path| path.ends_with(file_name.replace('\\', "/")));
        exact.or(namesakes.first()).copied()
    }
}
