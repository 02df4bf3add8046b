//! Scoring any source of pictures against a data set's photos.

use std::ops::Range;
use std::path::PathBuf;

use image::RgbImage;
use image::imageops::{FilterType, resize};
use rayon::prelude::*;
use serde::Serialize;

use super::feature_cache::cached_vectors;
use super::flat_colors::FlatColors;
use super::{Extractor, Features, scene};
use crate::data::{Dataset, Picture};
use crate::error::{Error, Result, ensure};
use crate::family::{NoiseKey, Painter, Progress};
use crate::pretrained::Lpips;
use crate::scene::{Graph, Layout, Vocabulary};

/// Bounds the pictures in memory at once.
const CHUNK: usize = 32;

/// What pictures are compared with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PictureSettings {
    /// The side at which photos are read, and to which pictures are brought.
    pub size: usize,
    /// The most scenes to score. They are the first that have a photo.
    pub scenes: usize,
    /// The most training photos for KID. They are evenly spaced.
    pub training_photos: usize,
    /// Where to keep the features of photos.
    pub cache: Option<PathBuf>,
}

impl PictureSettings {
    /// What [`training_photos`](Self::training_photos) starts as. More add little precision.
    pub const TRAINING_PHOTOS: usize = 5000;

    /// Every scene, at this size and without a cache.
    pub fn new(size: usize) -> Self {
        Self { size, scenes: usize::MAX, training_photos: Self::TRAINING_PHOTOS, cache: None }
    }
}

/// The scores of one set of pictures.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PictureScores {
    /// Against the scenes' photos.
    pub fid: f64,
    /// Against the training photos, if there are any.
    pub kid: Option<f64>,
    /// How far KID has come from its ceiling towards its floor, if the ceiling is the higher.
    pub gap_closed: Option<f64>,
    /// The mean LPIPS distance between two pictures of one graph, if two were drawn.
    pub diversity: Option<f64>,
}

/// What a score must be read with. Scores compare only where these are equal.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct References {
    /// The weights behind FID and KID.
    pub feature_weights: String,
    /// The scenes, and so the photos behind FID.
    pub pictures: usize,
    /// The side of the photos.
    pub picture_size: usize,
    /// The photos behind KID.
    pub training_photos: usize,
    /// The KID of the scenes' own photos.
    pub kid_floor: Option<f64>,
    /// The KID of their true layouts, with each class in its mean colour in the training photos.
    pub kid_ceiling: Option<f64>,
}

/// Measures a split's photos once, and then scores any number of models against them.
pub struct PictureScorer<'a> {
    measurer: Measurer<'a>,
    data: &'a Dataset,
    /// The indices of the scenes that are scored.
    scenes: Vec<usize>,
    photos: Features,
    training: Option<Features>,
    references: References,
}

impl<'a> PictureScorer<'a> {
    /// Prepares to score the scenes of `data`. Without a training split there is no KID.
    pub fn new(
        extractor: &'a mut dyn Extractor,
        data: &'a Dataset,
        training_split: Option<&Dataset>,
        settings: &PictureSettings,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let (size, cache) = (settings.size, settings.cache.clone());
        ensure(settings.scenes.min(settings.training_photos) >= 2, "pictures", "at least 2")?;
        let scenes = Self::scenes(data, settings.scenes)?;
        let references = References {
            feature_weights: extractor.name().into(),
            pictures: scenes.len(),
            picture_size: size,
            training_photos: 0,
            kid_floor: None,
            kid_ceiling: None,
        };
        let mut measurer = Measurer { extractor, cache, progress };
        let photos = measurer.measure("photos", scenes.len(), Keep::Yes, |part| {
            Ok(read_scenes(data, &scenes[part], size)?
                .into_iter()
                .map(|picture| picture.photo)
                .collect())
        })?;
        let mut scorer = Self { measurer, data, scenes, photos, training: None, references };
        if let Some(split) = training_split.filter(|split| split.picture_count() >= 2) {
            scorer.add_training(split, settings.training_photos.min(split.picture_count()))?;
        }
        Ok(scorer)
    }

    /// The first scenes that have a photo, up to `most`. It fails if they are too few to score.
    pub fn scenes(data: &Dataset, most: usize) -> Result<Vec<usize>> {
        let with_photos = (0..data.len()).filter(|&index| data.picture_of_scene(index).is_some());
        let scenes: Vec<_> = with_photos.take(most).collect();
        if scenes.len() < 2 {
            let split = &data.summary().split;
            return Err(Error::Setting(format!("FID needs 2 scenes with photos in `{split}`")));
        }
        Ok(scenes)
    }

    fn add_training(&mut self, split: &Dataset, count: usize) -> Result<()> {
        let (size, mut colors) = (self.references.picture_size, FlatColors::default());
        let chosen: Vec<_> = (0..count).map(|n| n * split.picture_count() / count).collect();
        let training = self.measurer.measure("training photos", count, Keep::Yes, |part| {
            let pictures = read(split, &chosen[part], size)?;
            pictures.iter().for_each(|picture| colors.add(picture, split.vocabulary()));
            Ok(pictures.into_iter().map(|picture| picture.photo).collect())
        })?;
        let vocabulary = self.data.vocabulary();
        let flat = self
            .paint("flat colours", Keep::Yes, |layout, _| Ok(colors.paint(layout, vocabulary)))?;
        self.references.training_photos = count;
        self.references.kid_floor = Some(self.photos.kid(&training)?);
        self.references.kid_ceiling = Some(flat.kid(&training)?);
        self.training = Some(training);
        Ok(())
    }

    /// The weights, counts, floor and ceiling that go with every score.
    pub fn references(&self) -> &References {
        &self.references
    }

    /// Scores pictures that exist already. FID compares with the others only at the same count.
    pub fn score(&mut self, pictures: &[RgbImage]) -> Result<PictureScores> {
        let part = |part: Range<usize>| Ok(pictures[part].to_vec());
        let features = self.measurer.measure("pictures", pictures.len(), Keep::No, part)?;
        self.scores(&features)
    }

    /// Scores what `painter` makes of the true layouts.
    pub fn score_true_layouts(&mut self, painter: &mut Painter) -> Result<PictureScores> {
        let (vocabulary, size) = (self.data.vocabulary(), self.references.picture_size);
        let paint =
            |layout: &Layout, key| Ok(fitted(&painter.paint(layout, vocabulary, key)?, size));
        let features = self.paint("true layouts", Keep::No, paint)?;
        self.scores(&features)
    }

    /// Scores the picture that `draw` gives for a seeded random graph of each scene, whose classes
    /// are indices into `vocabulary`. With `lpips`, a second one of each graph gives the diversity.
    pub fn score_graphs(
        &mut self,
        vocabulary: &Vocabulary,
        mut lpips: Option<&mut Lpips>,
        mut draw: impl FnMut(&[(&Graph, NoiseKey)]) -> Result<Vec<RgbImage>>,
    ) -> Result<PictureScores> {
        let Self { data, ref scenes, references: References { picture_size, .. }, .. } = *self;
        let mut distances = Vec::new();
        let features =
            self.measurer.measure("generated layouts", scenes.len(), Keep::No, |part| {
                let graph = |&index: &usize| {
                    Ok((
                        scene(data, index, picture_size, vocabulary)?.0,
                        NoiseKey::new(index as u64),
                    ))
                };
                let graphs = scenes[part].iter().map(graph).collect::<Result<Vec<_>>>()?;
                let mut sample = |number| {
                    let requests = graphs.iter().map(|(graph, key)| (graph, key.child(number)));
                    let pictures = draw(&requests.collect::<Vec<_>>())?;
                    ensure(pictures.len() == graphs.len(), "pictures", "one for each graph")?;
                    Ok::<Vec<_>, Error>(pictures.iter().map(|x| fitted(x, picture_size)).collect())
                };
                let first = sample(0)?;
                if let Some(lpips) = &mut lpips {
                    distances.extend(lpips.distances(&first, &sample(1)?)?);
                }
                Ok(first)
            })?;
        let diversity = lpips.map(|_| distances.iter().sum::<f64>() / distances.len() as f64);
        Ok(PictureScores { diversity, ..self.scores(&features)? })
    }

    /// The features of pictures of the true layouts. Those lose their void, as generated ones do.
    fn paint(
        &mut self,
        task: &str,
        keep: Keep,
        mut paint: impl FnMut(&Layout, NoiseKey) -> Result<RgbImage>,
    ) -> Result<Features> {
        self.measurer.measure(task, self.scenes.len(), keep, |part| {
            let scenes = &self.scenes[part];
            let pictures = read_scenes(self.data, scenes, self.references.picture_size)?;
            let keys = scenes.iter().map(|&index| NoiseKey::new(index as u64).child(0));
            pictures.iter().zip(keys).map(|(p, key)| paint(&p.layout.fill_void(), key)).collect()
        })
    }

    fn scores(&self, features: &Features) -> Result<PictureScores> {
        let kid = self.training.as_ref().map(|training| features.kid(training)).transpose()?;
        let gap_closed = match (kid, self.references.kid_floor, self.references.kid_ceiling) {
            (Some(kid), Some(floor), Some(ceiling)) if ceiling > floor => {
                Some((ceiling - kid) / (ceiling - floor))
            }
            _ => None,
        };
        Ok(PictureScores { fid: features.fid(&self.photos)?, kid, gap_closed, diversity: None })
    }
}

fn fitted(picture: &RgbImage, size: usize) -> RgbImage {
    resize(picture, size as u32, size as u32, FilterType::Triangle)
}

fn read(data: &Dataset, pictures: &[usize], size: usize) -> Result<Vec<Picture>> {
    pictures.par_iter().map(|&index| Ok(data.picture(index, size)?)).collect()
}

fn read_scenes(data: &Dataset, scenes: &[usize], size: usize) -> Result<Vec<Picture>> {
    let pictures = scenes.iter().filter_map(|&index| data.picture_of_scene(index));
    read(data, &pictures.collect::<Vec<_>>(), size)
}

/// Whether features go in the cache. Those of a model's pictures are never needed again.
#[derive(Clone, Copy)]
enum Keep {
    Yes,
    No,
}

struct Measurer<'a> {
    extractor: &'a mut dyn Extractor,
    cache: Option<PathBuf>,
    progress: Progress<'a>,
}

impl Measurer<'_> {
    /// The features of `count` pictures, which `make` gives a part at a time.
    fn measure(
        &mut self,
        task: &str,
        count: usize,
        keep: Keep,
        mut make: impl FnMut(Range<usize>) -> Result<Vec<RgbImage>>,
    ) -> Result<Features> {
        let mut values = Vec::new();
        for start in (0..count).step_by(CHUNK) {
            (self.progress)(task, start, count);
            let pictures = make(start..count.min(start + CHUNK))?;
            values.extend(match (keep, &self.cache) {
                (Keep::Yes, Some(cache)) => cached_vectors(self.extractor, &pictures, cache)?,
                _ => self.extractor.vectors(&pictures)?,
            });
        }
        (self.progress)(task, count, count);
        Features::new(&values, self.extractor.width())
    }
}
