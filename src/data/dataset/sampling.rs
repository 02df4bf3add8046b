//! Random views of a split's scenes and pictures, as training sees them.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt, SeedableRng};

use super::{Dataset, Need, Picture, unpack};
use crate::data::augment::{Window, drop_slivers};
use crate::data::packed::PackedLayout;
use crate::data::{Augment, Error, Result};
use crate::figure::Tile;
use crate::scene::Layout;

/// A crop drops the objects that it leaves with less than one part in this many of its pixels.
const SLIVER_RATIO: usize = 400;
/// How many crops are tried for one that shows two objects.
const CROP_TRIES: usize = 4;
/// Oversampling past this would teach a rare class's few scenes by heart.
const MOST_REPEATS: f32 = 4.0;
/// How many scenes are drawn in search of one with a photo, before taking the first that has one.
const PHOTO_TRIES: usize = 1000;

impl Dataset {
    /// A random view of a random scene, without the objects that the view hardly shows.
    /// It has at least one object, and nearly always two.
    ///
    /// # Panics
    ///
    /// If the data was opened for its pictures, and has no scene.
    pub fn sample_layout(&self, rng: &mut impl Rng, size: usize, augment: &Augment) -> Layout {
        self.sample_view(rng, size, augment).0
    }

    /// As [`sample_layout`](Self::sample_layout), with the share of the scene's side that it shows.
    pub(crate) fn sample_view(
        &self,
        rng: &mut impl Rng,
        size: usize,
        augment: &Augment,
    ) -> (Layout, f32) {
        let scenes = &self.contents.scenes;
        let scene = &scenes[self.draw(rng, scenes, |scene| &scene.layout, augment)].layout;
        let (window, layout) = random_view(&unpack(scene, augment), rng, size, augment);
        (layout, window.side as f32 / self.contents.size as f32)
    }

    /// A random index into `items` that favours rare classes (Gupta, Dollár and Girshick, 2019).
    fn draw<T>(
        &self,
        rng: &mut impl Rng,
        items: &[T],
        layout: impl Fn(&T) -> &PackedLayout,
        augment: &Augment,
    ) -> usize {
        let below = augment.oversample_below;
        let repeats = |item| {
            let shortfalls =
                layout(item).classes().iter().map(|&class| self.shortfall(class, below));
            shortfalls.fold(1.0, f32::max).sqrt()
        };
        loop {
            let index = rng.random_range(0..items.len().max(1));
            let item = items.get(index).filter(|_| below > 0.0);
            if item.is_none_or(|item| rng.random::<f32>() * MOST_REPEATS < repeats(item)) {
                return index;
            }
        }
    }

    /// How many times over a class's objects fall short of `below` for each scene.
    pub(crate) fn shortfall(&self, class: usize, below: f32) -> f32 {
        let count = self.summary().classes.get(self.vocabulary().name(class));
        below * self.len() as f32 / count.map_or(1.0, |&count| count as f32)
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

    /// A random view of a random picture.
    pub fn sample_picture(
        &self,
        rng: &mut impl Rng,
        size: usize,
        augment: &Augment,
    ) -> Result<Picture> {
        Ok(self.sample_with_stand_in(rng, size, augment)?.0)
    }

    /// As [`sample_picture`](Self::sample_picture), with the same view of any layout that stands in.
    pub(crate) fn sample_with_stand_in(
        &self,
        rng: &mut impl Rng,
        size: usize,
        augment: &Augment,
    ) -> Result<(Picture, Option<Layout>)> {
        let index = self.draw(rng, &self.contents.pictures, |picture| &picture.layout, augment);
        let window = Window::random(rng, self.contents.size, augment);
        let stand_in = self.stand_ins.get(&index).map(|drawn| window.layout(&drawn.unpack(), size));
        Ok((self.view(index, window, size, augment)?, stand_in))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Options;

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
    fn oversampling_favours_the_scenes_and_pictures_of_rare_classes() {
        let dataset = landscapes();
        let (name, &count) = dataset.summary().classes.iter().min_by_key(|class| class.1).unwrap();
        let rarest = dataset.vocabulary().find(name).unwrap();
        for of_pictures in [false, true] {
            let seen = |oversample_below| {
                let augment = Augment { oversample_below, ..Augment::default() };
                let mut rng = ChaCha8Rng::seed_from_u64(0);
                let samples = (0..1000).map(|_| match of_pictures {
                    true => dataset.sample_picture(&mut rng, 32, &augment).unwrap().layout,
                    false => dataset.sample_layout(&mut rng, 32, &augment),
                });
                samples.filter(|layout| layout.classes.contains(&rarest)).count()
            };
            let (plain, favoured) = (seen(0.0), seen(4.0 * count as f32 / dataset.len() as f32));
            assert!(favoured * 10 > plain * 12, "{favoured} against {plain}");
        }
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
}
