//! What a run read, so that it never goes on with something else.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Recipe, Settings};
use crate::data::{Dataset, Digests, Need};
use crate::error::{Error, Result};
use crate::scene::Vocabulary;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    vocabulary: Vocabulary,
    objects_by_class: BTreeMap<String, usize>,
    scenes: usize,
    pictures: usize,
    /// A checkpoint of 0.6.0 has only the counts.
    #[serde(default)]
    images: Option<Digests>,
    /// The checksums of the [recipe's files](Recipe::files) that can be read.
    #[serde(default)]
    files: Vec<Option<u32>>,
}

impl Fingerprint {
    pub fn of<R: Recipe>(settings: &Settings<R>, data: &Dataset) -> Self {
        let (digests, mut recipe) = (data.digests(), settings.recipe.clone());
        Self {
            vocabulary: data.vocabulary().clone(),
            objects_by_class: data.summary().classes.clone(),
            scenes: data.len(),
            pictures: if R::NEED == Need::Pictures { data.picture_count() } else { 0 },
            images: Some(if R::NEED == Need::Pictures {
                digests
            } else {
                digests.of_scenes_alone()
            }),
            files: recipe.files().iter().map(|file| checksum(file).ok()).collect(),
        }
    }

    pub fn has_content(&self) -> bool {
        self.images.is_some()
    }

    /// Fails unless a run that began with this can go on. It gives a warning if a few photos have
    /// been dropped or repaired.
    pub fn admits<R: Recipe>(
        &self,
        settings: &Settings<R>,
        data: &Dataset,
    ) -> Result<Option<String>> {
        let (now, mut recipe) = (Self::of(settings, data), settings.recipe.clone());
        for (file, sums) in recipe.files().iter().zip(self.files.iter().zip(&now.files)) {
            // A file that is missing is reported by its reader, with the remedy.
            if matches!(sums, (Some(old), Some(new)) if old != new) {
                let problem = "it is not the file that the run began with; put that one back, or \
                               start a new run with --init";
                return Err(Error::in_file(file)(problem));
            }
        }
        let changed = now.photos_changed_since(self, R::NEED).map_err(|difference| {
            Error::Setting(format!(
                "`DATA` must be what the run began with, but {difference}; to train on other data, \
                 start a new run with --init"
            ))
        })?;
        Ok((changed > 0).then(|| {
            format!(
                "{changed} of the run's photos were dropped or repaired; it goes on with {}",
                now.pictures
            )
        }))
    }

    fn photos_changed_since(&self, earlier: &Self, need: Need) -> Result<usize, String> {
        if self.vocabulary != earlier.vocabulary {
            return Err("its classes differ".into());
        }
        if let (Some(now), Some(earlier)) = (&self.images, &earlier.images) {
            return now.photos_changed_since(earlier);
        }
        let dropped = match need {
            Need::Scenes => Some(0),
            Need::Pictures => earlier.pictures.checked_sub(self.pictures),
        };
        let keeps_scenes = |&dropped: &usize| match earlier.scenes.checked_sub(self.scenes) {
            Some(0) => self.objects_by_class == earlier.objects_by_class,
            fewer => fewer.is_some_and(|fewer| fewer <= dropped),
        };
        let few = dropped.filter(|&dropped| Digests::tolerates(dropped, earlier.pictures));
        few.filter(keeps_scenes).ok_or_else(|| "its scenes or photos differ".into())
    }
}

fn checksum(path: &Path) -> io::Result<u32> {
    let (mut file, mut block) = (File::open(path)?, vec![0; 1 << 18]);
    let mut sum = crc32fast::Hasher::new();
    while let count @ 1.. = file.read(&mut block)? {
        sum.update(&block[..count]);
    }
    Ok(sum.finalize())
}
