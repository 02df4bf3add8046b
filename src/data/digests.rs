//! A checksum of each image's content, so that a run can tell whether its data has changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::collect::Contents;

/// Past two, this share of a run's photos may be dropped or repaired.
const TOLERATED_SHARE: f64 = 0.1;

/// The checksums of a split, by image name. They are of what was decoded, so a label map that is
/// saved again by another program keeps its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digests {
    scenes: BTreeMap<String, u32>,
    /// `None` is a photo that cannot be used.
    pictures: BTreeMap<String, Option<u32>>,
}

impl Digests {
    pub(super) fn of(contents: &Contents) -> Self {
        let mut digests = Self {
            scenes: BTreeMap::new(),
            pictures: contents.broken_photos.iter().map(|name| (name.clone(), None)).collect(),
        };
        // COCO lets images share a name.
        for scene in &contents.scenes {
            let sum = digests.scenes.entry(scene.name.clone()).or_default();
            *sum = scene.layout.digest(*sum);
        }
        for picture in &contents.pictures {
            let sum = digests.pictures.entry(picture.name.clone()).or_default();
            *sum = Some(picture.layout.digest(sum.unwrap_or(0) ^ picture.photo_digest));
        }
        digests
    }

    /// One checksum for all.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&postcard::to_stdvec(self).unwrap_or_default())
    }

    /// The same without the photos, for a run that reads none.
    pub fn of_scenes_alone(self) -> Self {
        Self { pictures: BTreeMap::new(), ..self }
    }

    /// How many photos were dropped or repaired since `earlier`. Any other difference is the error.
    pub fn photos_changed_since(&self, earlier: &Self) -> Result<usize, String> {
        let photo = |digests: &Self, name: &str| digests.pictures.get(name).copied().flatten();
        for (name, digest) in &self.scenes {
            match earlier.scenes.get(name) {
                None => return Err(format!("the scene `{name}` is new")),
                Some(old) if old != digest => return Err(format!("`{name}` has other labels")),
                Some(_) => {}
            }
        }
        // The labels of a dropped photo may go with it.
        let is_lost = |name: &&String| {
            !self.scenes.contains_key(*name)
                && (!earlier.pictures.contains_key(*name) || photo(self, name).is_some())
        };
        if let Some(name) = earlier.scenes.keys().find(is_lost) {
            return Err(format!("the scene `{name}` is gone"));
        }
        let is_new = |name: &&String| !earlier.pictures.contains_key(*name);
        if let Some(name) = self.pictures.keys().filter(is_new).find(|n| photo(self, n).is_some()) {
            return Err(format!("the photo `{name}` is new"));
        }
        let mut changed = Vec::new();
        for (name, &old) in &earlier.pictures {
            match (old, photo(self, name)) {
                (old, new) if old == new => {}
                (Some(_), Some(_)) => return Err(format!("`{name}` has another photo or labels")),
                _ => changed.push(name.as_str()),
            }
        }
        match changed.len() {
            count if Self::tolerates(count, earlier.pictures.len()) => Ok(count),
            count => Err(format!("{count} photos have come or gone, such as `{}`", changed[0])),
        }
    }

    /// Whether a run with `all` photos is still the same one after so many have `changed`.
    pub fn tolerates(changed: usize, all: usize) -> bool {
        changed <= 2 || changed as f64 <= TOLERATED_SHARE * all as f64
    }
}
