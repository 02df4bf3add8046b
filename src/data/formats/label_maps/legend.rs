//! What the values and colours of a label map mean.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use rayon::prelude::*;

use crate::data::categories::Categories;
use crate::data::formats::label_image::{
    Encoding, LabelImage, TRANSPARENT, pack_color, unpack_color,
};
use crate::data::{Options, Result};
use crate::scene::runs;

/// The class of a pixel that has none. No vocabulary is this long.
pub const VOID: u16 = u16::MAX;

/// The way from a label map's pixels to classes.
pub struct Legend {
    pub categories: Categories,
    /// A value plus this is a category id.
    id_offset: i32,
    /// A value that is void even if a category claims it.
    void_value: Option<u32>,
    /// Whether the maps are masks of 0 and 255, where 255 is the last class.
    binary: bool,
    by_color: HashMap<u32, usize>,
}

impl Legend {
    /// Settles what `options` leave open by looking at `maps`, of which there is at least one.
    pub fn new(categories: Categories, maps: &[&Path], options: &Options) -> Result<Self> {
        // COCO-Stuff's grey maps hold the id minus one, and its palette maps the id itself.
        let shifted =
            categories.coco_stuff && LabelImage::read(maps[0])?.encoding != Encoding::Palette;
        let id_offset = options.id_offset.unwrap_or(shifted.into());

        // In maps of 0 and 1 a value of 255 is void, so only all maps together can tell.
        let classes = categories.vocabulary.classes();
        let one_foreground = matches!(classes, [_]) || matches!(classes, [_, last] if last.id == 1);
        let binary = one_foreground
            && options.void_value != Some(255)
            && maps.par_iter().all(|map| is_black_and_white(map));

        // Seam colours make drawn layouts readable as label maps. Later entries win.
        let seams = classes.iter().map(|class| class.seam_color()).zip(0..classes.len()).rev();
        let colors = classes.iter().map(|class| class.color).zip(0..classes.len()).rev();
        let by_color =
            seams.chain(colors).map(|(color, class)| (pack_color(color), class)).collect();
        Ok(Self { categories, id_offset, void_value: options.void_value, binary, by_color })
    }

    /// The rules in force, for the user to check.
    pub fn describe(&self) -> String {
        let candidates = BTreeSet::from_iter([0, 255].into_iter().chain(self.void_value));
        let void = candidates.into_iter().filter(|&value| self.class_of_value(value) == Some(None));
        let void: Vec<_> = void.map(|value| value.to_string()).collect();
        let void = if void.is_empty() { "none".into() } else { void.join(" and ") };
        let vocabulary = &self.categories.vocabulary;
        if self.binary {
            let foreground = vocabulary.name(vocabulary.len() - 1);
            return format!("masks of 0 and 255, where 255 is {foreground:?}; void value {void}");
        }
        format!("id offset {} (category id = value + offset); void value {void}", self.id_offset)
    }

    /// Each pixel's class, or [`VOID`].
    pub fn classify(&self, image: &LabelImage) -> Result<Vec<u16>, String> {
        let painted = image.encoding == Encoding::Color && !self.holds_grey_values(image);
        let mut classes = Vec::with_capacity(image.values.len());
        for (raw, run) in runs(&image.values) {
            let value = if image.encoding == Encoding::Color { raw & 0xff } else { raw };
            let class = match raw {
                TRANSPARENT => Some(None),
                _ if painted => self.class_of_color(raw),
                _ => self.class_of_value(value),
            };
            let Some(class) = class else {
                let at =
                    format!("x {}, y {}", run.start % image.shape[0], run.start / image.shape[0]);
                return Err(if painted {
                    unclaimed_color(raw, &at)
                } else {
                    unclaimed_value(value, &at)
                });
            };
            classes.resize(run.end, class.map_or(VOID, |class| class as u16));
        }
        Ok(classes)
    }

    /// Whether a colour image is just a grey one saved as RGB, as opposed to painted in greys.
    fn holds_grey_values(&self, image: &LabelImage) -> bool {
        let colors = || runs(&image.values).map(|run| run.0).filter(|&color| color != TRANSPARENT);
        let classes = self.categories.vocabulary.classes();
        let painted = || {
            colors().all(|color| self.class_of_color(color).is_some())
                && colors()
                    .any(|color| classes.iter().any(|class| pack_color(class.color) == color))
        };
        colors().map(unpack_color).all(|[red, green, blue]| red == green && green == blue)
            && !painted()
    }

    /// `None` if the value is an error, and `Some(None)` if it is void.
    fn class_of_value(&self, value: u32) -> Option<Option<usize>> {
        if Some(value) == self.void_value {
            return Some(None);
        }
        if self.binary {
            let from_end = if value == 0 { 2 } else { 1 };
            return Some(self.categories.vocabulary.len().checked_sub(from_end));
        }
        let id = value.checked_add_signed(self.id_offset);
        let claimed = id.and_then(|id| self.categories.class_of(id));
        claimed.or(matches!(value, 0 | 255).then_some(None))
    }

    fn class_of_color(&self, color: u32) -> Option<Option<usize>> {
        let claimed = self.by_color.get(&color).map(|&class| Some(class));
        claimed.or((color == 0).then_some(None))
    }
}

fn is_black_and_white(map: &Path) -> bool {
    LabelImage::read(map).is_ok_and(|image| {
        let white = if image.encoding == Encoding::Color { pack_color([255; 3]) } else { 255 };
        image.values.iter().all(|value| [0, white, TRANSPARENT].contains(value))
    })
}

fn unclaimed_value(value: u32, at: &str) -> String {
    format!(
        "no category has the value {value} (at {at}); add it to the class list, pass \
         --void-value {value}, or shift the values with --id-offset (-1 if a plain list starts at 1)"
    )
}

fn unclaimed_color(color: u32, at: &str) -> String {
    format!(
        "no category has the colour {:?} (at {at}); give each category its \"color\" in \
         categories.json, and paint without smoothing",
        unpack_color(color)
    )
}
