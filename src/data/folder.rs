//! What a data folder holds, and which of it belongs to a split.
//!
//! Data sets arrange their files in many ways, but name them with the same few words. So
//! `labels/val`, `val/labels` and `val_label` are all the place with the words "label" and "val".

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use walkdir::WalkDir;

use super::error::InFile;
use super::{Error, Options, Result};

/// Deep enough for `annotations/panoptic/val2017/NAME.png`.
const MAX_DEPTH: usize = 4;
const IMAGE_EXTENSIONS: [&str; 3] = ["png", "jpg", "jpeg"];
const SPLITS: [&str; 3] = ["train", "val", "test"];

/// A folder of images or a single other file.
pub struct Place {
    pub path: PathBuf,
    /// The images directly in the folder, sorted.
    pub images: Vec<PathBuf>,
    /// The words of the path below the data folder.
    words: Vec<String>,
}

impl Place {
    fn new(root: &Path, path: &Path, mut images: Vec<PathBuf>) -> Self {
        images.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let words = words(&path.strip_prefix(root).unwrap_or(path).to_string_lossy());
        Self {
            path: path.to_owned(),
            images,
            words,
        }
    }

    /// Whether the path has one of `words`, in the singular or the plural.
    pub fn is_named(&self, words: &[&str]) -> bool {
        let is_wanted = |word: &str| words.contains(&word);
        self.words
            .iter()
            .any(|word| is_wanted(word) || word.strip_suffix('s').is_some_and(is_wanted))
    }

    /// Whether this belongs to `split`, or with `None`, to no split.
    pub fn is_in(&self, split: Option<&str>) -> bool {
        let has = |wanted: &String| {
            self.words.iter().any(|word| {
                word == wanted || split_name(word) == split_name(wanted) && !is_dated(wanted)
            })
        };
        match split {
            Some(split) => !words(split).is_empty() && words(split).iter().all(has),
            None => !SPLITS.iter().any(|split| self.is_in(Some(split))),
        }
    }
}

fn words(text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

fn is_dated(word: &str) -> bool {
    word.ends_with(|c: char| c.is_ascii_digit())
}

/// `val2017`, `valid` and `validation` are all `val`.
fn split_name(word: &str) -> &str {
    match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "training" => "train",
        "valid" | "validation" => "val",
        "testing" => "test",
        name => name,
    }
}

/// The places in a data folder, without hidden files.
pub struct Folder {
    pub root: PathBuf,
    pub image_folders: Vec<Place>,
    /// JSON and text files.
    pub documents: Vec<Place>,
}

impl Folder {
    pub fn scan(root: &Path) -> Result<Self> {
        if !root.metadata().in_file(root)?.is_dir() {
            return Err(Error::file(
                root,
                "this is a file; give the folder that holds the data",
            ));
        }
        // The cache outlives the working directory, and remembers where photos are.
        let root = std::path::absolute(root).in_file(root)?;
        let is_shown = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "__MACOSX")
        };
        let walk = WalkDir::new(&root)
            .max_depth(MAX_DEPTH)
            .follow_links(true)
            .into_iter();
        let mut images = HashMap::<_, Vec<_>>::new();
        let mut documents = Vec::new();
        // Broken links and unreadable folders are strays like any other.
        for entry in walk
            .filter_entry(is_shown)
            .flatten()
            .filter(|e| e.file_type().is_file())
        {
            let path = entry.into_path();
            if has_extension(&path, &IMAGE_EXTENSIONS) {
                images
                    .entry(path.with_file_name("").into_os_string())
                    .or_default()
                    .push(path);
            } else if has_extension(&path, &["json", "txt", "names"]) {
                documents.push(Place::new(&root, &path, Vec::new()));
            }
        }
        let place = |(path, images)| Place::new(&root, Path::new(&path), images);
        let mut image_folders: Vec<_> = images.into_iter().map(place).collect();
        for places in [&mut image_folders, &mut documents] {
            places.sort_by(|a, b| a.path.cmp(&b.path));
        }
        Ok(Self {
            root,
            image_folders,
            documents,
        })
    }

    /// Which split of `places` to read for the `wanted` one, and which part of it. Without a
    /// validation split, `train` and `val` share the training files, or else the unsplit ones.
    pub fn resolve<'s>(
        &self,
        places: &[&Place],
        wanted: &'s str,
    ) -> Result<(Option<&'s str>, Part)> {
        let exists = |split| places.iter().any(|place| place.is_in(split));
        let training = [Some("train"), None]
            .into_iter()
            .find(|&split| exists(split));
        let has_val = exists(Some("val"));
        let name = wanted.to_lowercase();
        let (split, part) = match (split_name(&name), training) {
            ("train", _) if exists(Some(wanted)) => (Some(wanted), Part::Train),
            _ if exists(Some(wanted)) => (Some(wanted), Part::Whole),
            ("train", Some(training)) if !is_dated(&name) => (training, Part::Train),
            ("val", Some(training)) if !has_val => (training, Part::HeldOut),
            _ => {
                let mut available: BTreeSet<_> =
                    SPLITS.into_iter().filter(|&s| exists(Some(s))).collect();
                available.extend(training.iter().flat_map(|_| ["train", "val"]));
                let available = Vec::from_iter(available).join(", ");
                return Err(Error::UnknownSplit {
                    folder: self.root.clone(),
                    split: wanted.into(),
                    available,
                });
            }
        };
        Ok((split, if has_val { Part::Whole } else { part }))
    }
}

/// Which of the images in a split's files are used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    /// All but the held-out ones.
    Train,
    HeldOut,
}

impl Part {
    /// The indices of the images in this part. Images are ranked by a seeded hash of their names,
    /// so adding some moves hardly any others across.
    pub fn choose(self, names: &[&str], options: &Options) -> Vec<usize> {
        let mut indices: Vec<_> = (0..names.len()).collect();
        if self == Self::Whole {
            return indices;
        }
        indices.sort_by_cached_key(|&index| {
            let mut rng = ChaCha8Rng::seed_from_u64(options.split_seed);
            rng.set_stream(crc32fast::hash(names[index].as_bytes()).into());
            rng.next_u64()
        });
        let wanted = (names.len() as f32 * options.val_share).ceil() as usize;
        let (held_out, train) = indices.split_at(wanted.min(names.len().saturating_sub(1)));
        let mut chosen = if self == Self::HeldOut {
            held_out
        } else {
            train
        }
        .to_vec();
        chosen.sort_unstable();
        chosen
    }

    pub fn note(self, chosen: usize, all: usize, options: &Options) -> Option<String> {
        let held_out = if self == Self::HeldOut {
            chosen
        } else {
            all - chosen
        };
        let seed = options.split_seed;
        (self != Self::Whole).then(|| {
            format!("no val split: {held_out} of {all} images are held out as one (--val-share, --split-seed {seed})")
        })
    }
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|e| own.eq_ignore_ascii_case(e)))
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

/// The images of `places`, by stem. The first place that has a stem wins.
pub fn by_stem<'a>(places: &[&'a Place]) -> HashMap<String, &'a Path> {
    let images = places.iter().rev().flat_map(|place| &place.images);
    images.map(|path| (stem_of(path), path.as_path())).collect()
}
