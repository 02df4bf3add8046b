//! The plainest renderer: each class in its mean colour.

use std::collections::BTreeMap;

use image::{Rgb, RgbImage};

use crate::data::Picture;
use crate::scene::{Layout, Vocabulary};

/// Sums of red, green and blue, and the number of pixels.
type Tally = [u64; 4];

/// Classes go by name, since two splits need not number them alike.
#[derive(Default)]
pub(super) struct FlatColors {
    classes: BTreeMap<String, Tally>,
    /// It stands in for void, and for a class that no photo showed.
    all: Tally,
}

impl FlatColors {
    pub fn add(&mut self, Picture { layout, photo }: &Picture, vocabulary: &Vocabulary) {
        let mut owners = [Tally::default(); 256];
        for (&owner, &Rgb([red, green, blue])) in layout.owners.iter().zip(photo.pixels()) {
            add(&mut owners[usize::from(owner)], [red, green, blue, 1].map(u64::from));
        }
        for (&class, &tally) in layout.classes.iter().zip(&owners[1..]) {
            add(self.classes.entry(vocabulary.name(class).into()).or_default(), tally);
            add(&mut self.all, tally);
        }
    }

    pub fn paint(&self, layout: &Layout, vocabulary: &Vocabulary) -> RgbImage {
        let color = |owner: u8| {
            let class = layout.class_of(owner).and_then(|c| self.classes.get(vocabulary.name(c)));
            let &[sums @ .., count] = class.filter(|tally| tally[3] > 0).unwrap_or(&self.all);
            Rgb(sums.map(|sum| ((sum + count / 2) / count.max(1)) as u8))
        };
        let colors: Vec<_> = (0..=u8::MAX).map(color).collect();
        let side = layout.size as u32;
        RgbImage::from_fn(side, side, |x, y| colors[usize::from(layout.owner(x as _, y as _))])
    }
}

fn add(total: &mut Tally, part: Tally) {
    total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Dataset, Options};

    #[test]
    fn a_class_has_its_mean_colour_and_an_unseen_one_that_of_all() {
        let data = Dataset::procedural("val", 32, &Options::default()).unwrap();
        let photo = RgbImage::from_fn(2, 2, |x, y| Rgb([10 + 20 * x as u8, 90 * y as u8, 7]));
        let mut colors = FlatColors::default();
        colors
            .add(&Picture { layout: Layout::drawn(&[0, 1, 0], "13 22"), photo }, data.vocabulary());
        let picture = colors.paint(&Layout::drawn(&[1, 0, 2], "12 30"), data.vocabulary());
        assert_eq!(picture.into_raw(), [20, 90, 7, 20, 0, 7, 20, 45, 7, 20, 45, 7]);
    }
}
