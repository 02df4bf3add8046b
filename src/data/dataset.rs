use std::path::Path;

use image::RgbImage;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt, SeedableRng};

use super::augment::{Window, drop_slivers};
use super::cache::Cache;
use super::collect::{Contents, Progress, collect};
use super::folder::Folder;
use super::formats::Source;
use super::packed::PackedLayout;
use super::photos::PhotoCache;
use super::procedural::Landscapes;
use super::segment::check_size;
use super::splits::Part;
use super::{Augment, Error, Options, Result, Summary};
use crate::figure::Tile;
use crate::scene::{Layout, Vocabulary};

/// Scenes are kept at no less than this side, so that crops for small models stay sharp.
const MIN_STORED_SIZE: usize = 128;
/// A crop drops the objects that it leaves with less than one part in this many of its pixels.
const SLIVER_RATIO: usize = 400;
/// How many crops are tried for one that shows two objects.
const CROP_TRIES: usize = 4;
/// Oversampling past this would teach a rare class's few scenes by heart.
const MOST_REPEATS: f32 = 4.0;
/// How many scenes are drawn in search of one with a photo, before taking the first that has one.
const PHOTO_TRIES: usize = 1000;

/// A photo with everything that is labelled in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// The labels, small objects included.
    pub layout: Layout,
    /// The photo, at the layout's size.
    pub photo: RgbImage,
}

/// What a split must have at least one of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// For layout models.
    Scenes,
    /// For renderers.
    Pictures,
}

/// One split of a data set, which several threads can sample at once.
///
/// Its *scenes* are the images and objects that pass the filters, for layout models. Its
/// *pictures* are all images that have a photo and are not mostly void, for renderers.
pub struct Dataset {
    contents: Contents,
    photos: PhotoCache,
}

impl Dataset {
    /// Reads `split` of the data in `folder`, for use at sides of up to `size`.
    /// The result has at least one scene.
    pub fn open(folder: &Path, split: &str, size: usize, options: &Options) -> Result<Self> {
        Self::open_with_progress(folder, split, size, options, Need::Scenes, &|_, _| ())
    }

    /// As [`open`](Self::open), but the result has at least one of what is needed. It tells
    /// `progress` how many images are read out of how many.
    pub fn open_with_progress(
        folder: &Path,
        split: &str,
        size: usize,
        options: &Options,
        need: Need,
        progress: Progress,
    ) -> Result<Self> {
        options.validate()?;
        let size = stored_size(size)?;
        let folder = Folder::scan(folder)?;
        let source = Source::find(&folder, split, options)?;
        let cache = Cache::new(&folder.root, split, size, options, &source.files());
        if let Some(contents) = cache.as_ref().and_then(Cache::load) {
            return Self::new(contents, need);
        }
        let reader = source.reader(options)?;
        let mut contents = collect(&*reader, split, source.part, size, options, progress)?;
        if let Some(Err(error)) = cache.map(|cache| cache.store(&contents)) {
            contents.summary.warnings.push(format!("the cache was not written: {error}"));
        }
        Self::new(contents, need)
    }

    /// Built-in landscapes with painted photos: 2,000 for `train`, and 200 for any other split.
    /// The result has at least one scene.
    pub fn procedural(split: &str, size: usize, options: &Options) -> Result<Self> {
        options.validate()?;
        let (reader, size) = (Landscapes::new(split)?, stored_size(size)?);
        Self::new(collect(&reader, split, Part::Whole, size, options, &|_, _| ())?, Need::Scenes)
    }

    fn new(contents: Contents, need: Need) -> Result<Self> {
        let data = Self { photos: PhotoCache::new(contents.pictures.len()), contents };
        data.ensure(need).map(|()| data)
    }

    /// Checks that there is at least one of what is needed.
    pub fn ensure(&self, need: Need) -> Result<()> {
        match need {
            Need::Scenes if self.contents.scenes.is_empty() => {
                Err(Error::NoScenes(Box::new(self.summary().clone())))
            }
            Need::Pictures if self.picture_count() == 0 => Err(self.no_picture(0)),
            _ => Ok(()),
        }
    }

    /// The data set's classes, whether or not this split uses them.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.contents.vocabulary
    }

    /// What was found, kept and left out.
    pub fn summary(&self) -> &Summary {
        &self.contents.summary
    }

    /// The number of scenes.
    #[expect(clippy::len_without_is_empty, reason = "`ensure` asks that, and says why")]
    pub fn len(&self) -> usize {
        self.contents.scenes.len()
    }

    /// The file name of a scene's image, without its extension.
    pub fn name(&self, index: usize) -> Option<&str> {
        self.contents.scenes.get(index).map(|scene| scene.name.as_str())
    }

    /// A whole scene with its void, for scoring. An object that others hide has no pixels.
    ///
    /// # Panics
    ///
    /// As a slice does, if `index` is not below [`len`](Self::len).
    pub fn layout(&self, index: usize, size: usize) -> Layout {
        self.contents.scenes[index].layout.unpack().resized(size)
    }

    /// A random view of a random scene, without the objects that the view hardly shows.
    /// It has at least one object, and nearly always two.
    ///
    /// # Panics
    ///
    /// If the data was opened for its pictures, and has no scene.
    pub fn sample_layout(&self, rng: &mut impl Rng, size: usize, augment: &Augment) -> Layout {
        let scene = loop {
            let scene = &self.contents.scenes[rng.random_range(0..self.len())].layout;
            let below = augment.oversample_below;
            if below <= 0.0 || rng.random::<f32>() * MOST_REPEATS < self.repeats(scene, below) {
                break scene;
            }
        };
        random_view(&unpack(scene, augment), rng, size, augment).1
    }

    /// How much more often than others a scene is drawn (Gupta, Dollár and Girshick, 2019).
    fn repeats(&self, scene: &PackedLayout, below: f32) -> f32 {
        let count = |&class| self.summary().classes.get(self.vocabulary().name(class));
        let rarest = scene.classes().iter().filter_map(count).min();
        rarest.map_or(1.0, |&count| (below * self.len() as f32 / count as f32).sqrt().max(1.0))
    }

    /// A random view of a random scene that has a photo, and the same view of that photo.
    pub fn sample_scene(
        &self,
        rng: &mut impl Rng,
        size: usize,
        augment: &Augment,
    ) -> Result<Picture> {
        self.ensure(Need::Scenes)?;
        let scenes = &self.contents.scenes;
        let drawn = (0..PHOTO_TRIES).map(|_| &scenes[rng.random_range(0..scenes.len())]);
        let found = drawn.chain(scenes).find_map(|scene| Some((scene, scene.picture?)));
        let (scene, picture) =
            found.ok_or_else(|| Error::NoPictures(self.summary().split.clone()))?;
        let (window, layout) = random_view(&unpack(&scene.layout, augment), rng, size, augment);
        Ok(Picture { layout, ..self.view(picture, window, size, augment)? })
    }

    /// The number of pictures, which is 0 for data without photos.
    pub fn picture_count(&self) -> usize {
        self.contents.pictures.len()
    }

    /// The index of the picture that shows the same image as a scene, if there is one.
    pub fn picture_of_scene(&self, index: usize) -> Option<usize> {
        self.contents.scenes.get(index)?.picture
    }

    /// A whole picture with its void.
    pub fn picture(&self, index: usize, size: usize) -> Result<Picture> {
        self.view(index, Window::whole(self.contents.size), size, &Augment::default())
    }

    /// A random view of a random picture.
    pub fn sample_picture(
        &self,
        rng: &mut impl Rng,
        size: usize,
        augment: &Augment,
    ) -> Result<Picture> {
        let index = rng.random_range(0..self.picture_count().max(1));
        self.view(index, Window::random(rng, self.contents.size, augment), size, augment)
    }

    /// Up to `count` evenly spaced scenes as training sees them: the photo if there is one, the
    /// layout, and the name and a random graph as the caption.
    pub fn preview(&self, count: usize, size: usize, augment: &Augment) -> Result<Vec<Tile>> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let count = count.min(self.len());
        let tile = |k: usize| {
            let scene = &self.contents.scenes[k * self.len() / count];
            let (window, layout) =
                random_view(&unpack(&scene.layout, augment), &mut rng, size, augment);
            let picture =
                scene.picture.map(|index| self.view(index, window, size, augment)).transpose()?;
            let photo = picture.map(|picture| picture.photo);
            let graph = layout.random_graph(&mut rng).describe(self.vocabulary());
            Ok(Tile {
                images: photo.into_iter().chain([layout.color_image(self.vocabulary())]).collect(),
                caption: format!("{}\n{graph}", scene.name),
            })
        };
        (0..count).map(tile).collect()
    }

    fn view(
        &self,
        index: usize,
        window: Window,
        size: usize,
        augment: &Augment,
    ) -> Result<Picture> {
        let stored = self.contents.pictures.get(index).ok_or_else(|| self.no_picture(index))?;
        let photo =
            self.photos.get(index, || stored.photo.load(stored.shape, self.contents.size))?;
        let layout = window.layout(&unpack(&stored.layout, augment), size);
        Ok(Picture { layout, photo: window.photo(&photo, size) })
    }

    fn no_picture(&self, index: usize) -> Error {
        match self.picture_count() {
            0 => Error::NoPictures(self.summary().split.clone()),
            count => Error::PictureOutOfRange { index, count },
        }
    }
}

/// A window on `scene` that shows two of its objects, and what it shows of them.
fn random_view(
    scene: &Layout,
    rng: &mut impl Rng,
    size: usize,
    augment: &Augment,
) -> (Window, Layout) {
    for _ in 0..CROP_TRIES {
        let window = Window::random(rng, scene.size, augment);
        let mut view = window.layout(scene, size);
        drop_slivers(&mut view, (size * size / SLIVER_RATIO).max(1));
        if view.classes.len() >= scene.classes.len().min(2) {
            return (window, if augment.fill_void { view.fill_void() } else { view });
        }
    }
    (Window::whole(scene.size), scene.resized(size))
}

fn unpack(layout: &PackedLayout, augment: &Augment) -> Layout {
    if augment.fill_void { layout.unpack_filled() } else { layout.unpack() }
}

fn stored_size(size: usize) -> Result<usize> {
    check_size(size).map(|()| size.max(MIN_STORED_SIZE))
}

#[cfg(test)]
mod tests {
    use super::*;

    const AUGMENT: Augment =
        Augment { flip: true, min_crop: 0.55, fill_void: true, oversample_below: 0.0 };

    fn landscapes() -> Dataset {
        Dataset::procedural("val", 32, &Options::default()).unwrap()
    }

    #[test]
    fn samples_are_seeded_full_and_without_empty_objects() {
        let dataset = landscapes();
        let sample =
            |seed| dataset.sample_layout(&mut ChaCha8Rng::seed_from_u64(seed), 32, &AUGMENT);
        assert_eq!(sample(1), sample(1));
        assert_ne!(sample(1), sample(2));
        for layout in (0..300).map(sample) {
            assert!((2..=8).contains(&layout.classes.len()));
            assert!(layout.regions().iter().all(Option::is_some));
            assert_eq!(layout.owners.iter().filter(|&&owner| owner != 0).count(), 32 * 32);
        }
    }

    #[test]
    fn oversampling_favours_the_scenes_of_rare_classes() {
        let dataset = landscapes();
        let (name, &count) = dataset.summary().classes.iter().min_by_key(|class| class.1).unwrap();
        let rarest = dataset.vocabulary().find(name).unwrap();
        let seen = |oversample_below| {
            let augment = Augment { oversample_below, ..Augment::default() };
            let mut rng = ChaCha8Rng::seed_from_u64(0);
            let samples = (0..1000).map(|_| dataset.sample_layout(&mut rng, 32, &augment));
            samples.filter(|layout| layout.classes.contains(&rarest)).count()
        };
        let (plain, favoured) = (seen(0.0), seen(4.0 * count as f32 / dataset.len() as f32));
        assert!(favoured * 10 > plain * 12, "{favoured} against {plain}");
    }

    #[test]
    fn a_sampled_photo_lines_up_with_its_layout() {
        let dataset = landscapes();
        let sky = dataset.vocabulary().find("sky").ok();
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let (mut blue, mut all) = (0, 0);
        for _ in 0..20 {
            let Picture { layout, photo } = dataset.sample_picture(&mut rng, 64, &AUGMENT).unwrap();
            let pixels = layout.owners.iter().zip(photo.pixels());
            for (_, color) in pixels.filter(|&(&owner, _)| layout.class_of(owner) == sky) {
                blue += usize::from(color[2] > 170 && color[2] > color[0]);
                all += 1;
            }
        }
        assert!(all > 5000 && blue * 100 > all * 98, "{blue} of {all}");
    }

    #[test]
    fn filters_that_leave_nothing_name_the_option() {
        let options = Options { min_objects: 20, max_objects: 30, ..Options::default() };
        let message = Dataset::procedural("val", 32, &options).err().unwrap().to_string();
        assert!(message.contains("too few objects in 200 (lower --min-objects"), "{message}");
    }
}
