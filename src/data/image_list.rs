//! A file that lists the images to use.

use std::collections::HashSet;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::Result;
use super::error::InFile;
use super::folder::{Folder, stem, stem_of};
use super::formats::Entry;
use crate::scene::{excerpt, read_text};

const MOST_EXAMPLES: usize = 3;

/// Ids or names, one a line.
pub struct ImageList(HashSet<String>);

impl ImageList {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self(lines(&read_text(path).in_file(path)?).map(key).collect()))
    }

    pub fn has(&self, entry: &Entry) -> bool {
        keys(entry).any(|key| self.0.contains(&key))
    }
}

/// A warning of the lines that name none of the `entries`, and no other image in the folder.
pub fn unmatched_in_list(path: &Path, entries: &[Entry], all: &Folder) -> Result<Option<String>> {
    let files = all.image_folders.iter().flat_map(|place| &place.images);
    let known: HashSet<_> =
        entries.iter().flat_map(keys).chain(files.map(|file| key(&stem_of(file)))).collect();
    let text = read_text(path).in_file(path)?;
    // A name may start with `#`, so only those that match nothing are comments.
    let is_unmatched = |line: &&str| !known.contains(&key(line)) && !line.starts_with('#');
    let unmatched: Vec<_> = lines(&text).filter(is_unmatched).collect();
    let examples: Vec<_> =
        unmatched.iter().take(MOST_EXAMPLES).map(|line| format!("{:?}", excerpt(line))).collect();
    let (count, examples) = (unmatched.len(), examples.join(", "));
    Ok((count > 0).then(|| {
        format!("{}: found no image for {count} of its lines, such as {examples}", path.display())
    }))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    // Without its folders, a path that is commented out would count again.
    let is_comment = |line: &str| line.starts_with('#') && line.contains(['/', '\\']);
    text.lines().map(str::trim).filter(move |line| !line.is_empty() && !is_comment(line))
}

fn keys(entry: &Entry) -> impl Iterator<Item = String> {
    [&entry.name].into_iter().chain(&entry.id).map(|name| key(name))
}

/// The form in which `42`, `000000000042` and `val2017/000000000042.jpg` are the same image.
fn key(name: &str) -> String {
    let stem = stem(name);
    stem.parse::<u64>().map_or_else(|_| stem.nfc().collect(), |id| id.to_string())
}
