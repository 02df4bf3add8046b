//! What a baseline draws, and how its overlapping masks become one layout.

use image::{DynamicImage, Rgb32FImage, RgbImage};

use crate::scene::{Layout, SoftLayout};

/// All that a baseline makes of one graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BaselineSample {
    /// The left, top, right and bottom of each object and then of the dummy, as shares of the side.
    /// Nothing keeps them within the picture, or in that order.
    pub boxes: Vec<[f32; 4]>,
    /// Their masks within those boxes, indexed `[object][y][x]`.
    pub masks: Vec<f32>,
    /// The objects' masks warped into their boxes, without the dummy's.
    pub soft: SoftLayout,
    /// A layout for another renderer to paint. Each pixel goes to the smallest object that holds
    /// it, or else to the nearest.
    pub layout: Layout,
    /// The model's own picture, from 0 to 1 and not yet clipped.
    pub colors: Rgb32FImage,
}

impl BaselineSample {
    /// The model's own picture.
    pub fn picture(&self) -> RgbImage {
        DynamicImage::from(self.colors.clone()).into_rgb8()
    }
}

/// Grid2Im's rule: a pixel belongs to the smallest plane that is above one half there, if any.
fn holders(soft: &SoftLayout) -> Vec<Option<usize>> {
    let mut planes: Vec<_> = soft.planes().map(|p| (p.iter().sum::<f32>(), p)).zip(0..).collect();
    planes.sort_by(|((one, _), _), ((other, _), _)| one.total_cmp(other));
    let holder = |pixel: usize| planes.iter().find(|((_, plane), _)| plane[pixel] > 0.5);
    (0..soft.size * soft.size).map(|pixel| holder(pixel).map(|&(_, index)| index)).collect()
}

/// Clears each plane wherever it is not the holder.
pub(super) fn separate(soft: &mut SoftLayout) {
    let holders = holders(soft);
    for (index, plane) in soft.values.chunks_mut(holders.len()).enumerate() {
        let lost = plane.iter_mut().zip(&holders).filter(|(_, holder)| **holder != Some(index));
        lost.for_each(|(claim, _)| *claim = 0.0);
    }
}

pub(super) fn harden(soft: &SoftLayout, classes: &[usize]) -> Layout {
    let holders = holders(soft);
    if holders.iter().all(Option::is_none) {
        return soft.harden(classes);
    }
    let owners = holders.iter().map(|holder| holder.map_or(0, |index| index as u8 + 1)).collect();
    Layout { size: soft.size, classes: classes.to_vec(), owners }.fill_void()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smaller_object_wins_an_overlap_and_the_nearest_an_empty_pixel() {
        let values = [[0.9, 0.9, 0.9, 0.9, 0.9, 0.0, 0.0, 0.0, 0.0], {
            let mut small = [0.1; 9];
            small[4..6].fill(0.6);
            small
        }];
        let mut soft = SoftLayout { size: 3, objects: 2, values: values.concat() };
        assert_eq!(harden(&soft, &[7, 8]), Layout::drawn(&[7, 8], "111 122 122"));
        separate(&mut soft);
        let held: Vec<_> = (0..18).filter(|&at| soft.values[at] > 0.0).collect();
        assert_eq!(held, [0, 1, 2, 3, 9 + 4, 9 + 5]);

        let faint = SoftLayout { size: 1, objects: 2, values: vec![0.1, 0.3] };
        assert_eq!(harden(&faint, &[7, 8]), Layout::drawn(&[7, 8], "2"));
    }
}
