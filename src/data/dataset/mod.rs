//! One split of a data set.

mod sampling;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use image::RgbImage;

use super::augment::Window;
use super::cache::Cache;
use super::collect::{Contents, ImagesRead, collect};
use super::folder::Folder;
use super::formats::Source;
use super::image_list::unmatched_in_list;
use super::packed::PackedLayout;
use super::photos::PhotoCache;
use super::procedural::Landscapes;
use super::segment::check_size;
use super::splits::Part;
use super::{Augment, Digests, Error, Options, Result, Summary};
use crate::hold_out::HoldOut;
use crate::scene::{Layout, SoftLayout, Vocabulary};

/// Scenes are kept at no less than this side, so that crops for small models stay sharp.
const MIN_STORED_SIZE: usize = 128;

/// A photo with everything that is labelled in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// The labels, small objects included.
    pub layout: Layout,
    /// The photo, at the layout's size.
    pub photo: RgbImage,
}

/// What a split must have at least one of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// For layout models.
    Scenes,
    /// For renderers. Each photo is then decoded once, so that none fails in the middle of a run.
    Pictures,
}

/// One split of a data set, which several threads can sample at once.
///
/// Its *scenes* are the images and objects that pass the filters, for layout models. Its
/// *pictures* are all images that have a photo and are not mostly void, for renderers.
pub struct Dataset {
    contents: Contents,
    photos: PhotoCache,
    /// By the index of their picture: other layouts of its scene's objects.
    stand_ins: BTreeMap<usize, PackedLayout>,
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
        progress: ImagesRead,
    ) -> Result<Self> {
        options.validate()?;
        let size = stored_size(size)?;
        let (folder, exports) = (Folder::scan(folder)?, OnceCell::new());
        let source = match Source::find(&folder, split, options) {
            // A folder of results is data when it is named itself.
            Err(Error::UnknownFormat(root)) => {
                let found = Folder::of_exports(&root)?;
                Source::find(exports.get_or_init(|| found), split, options)
            }
            found => found,
        }?;
        let cache = Cache::new(&folder.root, split, size, options, need, &source.files());
        if let Some(contents) = cache.as_ref().and_then(Cache::load) {
            return Self::new(contents, need);
        }
        let reader = source.reader(options)?;
        let mut contents = collect(&*reader, split, source.part, size, options, need, progress)?;
        if let Some(list) = &options.image_list {
            // One list may serve several splits.
            let unmatched = unmatched_in_list(list, &reader.catalog().entries, &folder)?;
            contents.summary.warnings.splice(..0, unmatched);
        }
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
        let need = Need::Scenes;
        Self::new(collect(&reader, split, Part::Whole, size, options, need, &|_, _| ())?, need)
    }

    fn new(contents: Contents, need: Need) -> Result<Self> {
        let photos = PhotoCache::new(contents.pictures.len());
        let data = Self { contents, photos, stand_ins: BTreeMap::new() };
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

    /// How `val` was cut from the training images, if the data has no such split of its own.
    pub fn held_out(&self) -> Option<&HoldOut> {
        self.contents.held_out.as_ref()
    }

    /// What its images hold, by which a change to any is noticed.
    pub(crate) fn digests(&self) -> Digests {
        Digests::of(&self.contents)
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

    /// The number of pictures, which is 0 for data without photos.
    pub fn picture_count(&self) -> usize {
        self.contents.pictures.len()
    }

    /// The index of the picture that shows the same image as a scene, if there is one.
    pub fn picture_of_scene(&self, index: usize) -> Option<usize> {
        self.contents.scenes.get(index)?.picture
    }

    /// Keeps a layout that was `drawn` of a scene's objects, to stand in for its picture's own.
    pub(crate) fn set_stand_in(&mut self, index: usize, drawn: &SoftLayout) {
        let Contents { scenes, size, .. } = &self.contents;
        let layout = PackedLayout::new(drawn.harden_at(scenes[index].layout.classes(), *size));
        self.stand_ins.extend(scenes[index].picture.map(|picture| (picture, layout)));
    }

    pub(crate) fn has_stand_ins(&self) -> bool {
        !self.stand_ins.is_empty()
    }

    /// A whole picture with its void.
    pub fn picture(&self, index: usize, size: usize) -> Result<Picture> {
        self.view(index, Window::whole(self.contents.size), size, &Augment::default())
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

fn unpack(layout: &PackedLayout, augment: &Augment) -> Layout {
    if augment.fill_void { layout.unpack_filled() } else { layout.unpack() }
}

fn stored_size(size: usize) -> Result<usize> {
    check_size(size).map(|()| size.max(MIN_STORED_SIZE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_that_leave_nothing_name_the_option() {
        let options = Options { min_objects: 20, max_objects: 30, ..Options::default() };
        let message = Dataset::procedural("val", 32, &options).err().unwrap().to_string();
        assert!(message.contains("too few objects in 200 (lower --min-objects"), "{message}");
    }
}
