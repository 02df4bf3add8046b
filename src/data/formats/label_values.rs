//! What the values and colours of a label map mean.

use std::collections::HashMap;

use super::label_image::{Encoding, LabelImage, TRANSPARENT, pack_color, unpack_color};
use crate::data::categories::Categories;
use crate::scene::runs;

/// The class of a pixel that has none. No vocabulary is this long.
pub const VOID: u16 = u16::MAX;

/// The way from a label map's pixels to classes.
pub struct Legend {
    pub categories: Categories,
    /// A value plus this is a category id.
    pub id_offset: i32,
    /// A value that is void even if a category claims it.
    pub void_value: Option<u32>,
    /// Whether the maps are black and white masks, where 255 stands for id 1.
    pub binary: bool,
    by_color: HashMap<u32, usize>,
}

impl Legend {
    pub fn new(categories: Categories, id_offset: i32, void_value: Option<u32>) -> Self {
        let classes = categories.vocabulary.classes().iter().enumerate().rev();
        let by_color = classes
            .map(|(index, class)| (pack_color(class.color), index))
            .collect();
        Self {
            categories,
            id_offset,
            void_value,
            binary: false,
            by_color,
        }
    }

    /// The rules in force, for the user to check.
    pub fn describe(&self) -> String {
        let mut void: Vec<_> = [0, 255].into_iter().chain(self.void_value).collect();
        void.retain(|&value| self.class_of_value(value) == Some(None));
        void.sort_unstable();
        void.dedup();
        let void: Vec<_> = void.iter().map(u32::to_string).collect();
        let void = if void.is_empty() {
            "none".into()
        } else {
            void.join(" and ")
        };
        let binary = if self.binary {
            "; masks of 0 and 255, where 255 is id 1"
        } else {
            ""
        };
        format!(
            "id offset {} (category id = value + offset); void value {void}{binary}",
            self.id_offset
        )
    }

    /// Each pixel's class, or [`VOID`].
    pub fn classify(&self, image: &LabelImage) -> Result<Vec<u16>, String> {
        let painted = image.encoding == Encoding::Color && !self.holds_grey_values(image);
        let mut classes = Vec::with_capacity(image.values.len());
        for (raw, run) in runs(&image.values) {
            let value = if image.encoding == Encoding::Color {
                raw & 0xff
            } else {
                raw
            };
            let class = match raw {
                TRANSPARENT => Some(None),
                _ if painted => self.class_of_color(raw),
                _ => self.class_of_value(value),
            };
            let Some(class) = class else {
                let at = format!(
                    "x {}, y {}",
                    run.start % image.shape[0],
                    run.start / image.shape[0]
                );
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
        let colors = || {
            runs(&image.values)
                .map(|run| run.0)
                .filter(|&color| color != TRANSPARENT)
        };
        let painted = colors().all(|color| self.class_of_color(color).is_some())
            && colors().any(|color| self.by_color.contains_key(&color));
        !painted
            && colors()
                .map(unpack_color)
                .all(|[red, green, blue]| red == green && green == blue)
    }

    /// `None` if the value is an error, and `Some(None)` if it is void.
    fn class_of_value(&self, value: u32) -> Option<Option<usize>> {
        if Some(value) == self.void_value {
            return Some(None);
        }
        let id = if self.binary && value == 255 {
            Some(1)
        } else {
            value.checked_add_signed(self.id_offset)
        };
        let claimed = id.and_then(|id| self.categories.class_of(id));
        claimed.or(matches!(value, 0 | 255).then_some(None))
    }

    fn class_of_color(&self, color: u32) -> Option<Option<usize>> {
        self.by_color
            .get(&color)
            .map(|&class| Some(class))
            .or((color == 0).then_some(None))
    }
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
