//! Random crops and flips.

use image::RgbImage;
use image::imageops::{self, FilterType};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::scene::{Layout, Tap, nearest_samples, runs};

/// How a training sample may differ from its scene. The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Augment {
    /// Mirrors half of the samples from left to right.
    pub flip: bool,
    /// The smallest side of a square crop, as a share of the scene's. 1 never crops.
    pub min_crop: f32,
    /// Gives void pixels to the nearest object.
    pub fill_void: bool,
    /// A scene or picture is drawn more often if one of its classes has fewer objects than this for
    /// each scene: by the root of the shortfall, and at most four times as often.
    pub oversample_below: f32,
}

impl Default for Augment {
    fn default() -> Self {
        Self { flip: false, min_crop: 1.0, fill_void: false, oversample_below: 0.0 }
    }
}

/// A square part of a scene, in the scene's pixels.
#[derive(Clone, Copy)]
pub(super) struct Window {
    left: usize,
    top: usize,
    pub side: usize,
    mirrored: bool,
}

impl Window {
    pub fn whole(side: usize) -> Self {
        Self { left: 0, top: 0, side, mirrored: false }
    }

    pub fn random(rng: &mut impl Rng, full_side: usize, augment: &Augment) -> Self {
        let smallest = (augment.min_crop * full_side as f32).ceil() as usize;
        let side = rng.random_range(smallest.clamp(1, full_side)..=full_side);
        let [left, top] = [(); 2].map(|()| rng.random_range(0..=full_side - side));
        Self { left, top, side, mirrored: augment.flip && rng.random() }
    }

    /// What the window shows of `layout`, with a side of `size`.
    pub fn layout(&self, layout: &Layout, size: usize) -> Layout {
        let [mut columns, rows] =
            [self.left, self.top].map(|start| nearest_samples(start..start + self.side, size));
        if self.mirrored {
            columns.reverse();
        }
        layout.sampled(&columns, &rows)
    }

    /// What the window shows of `photo`, with a side of `size`.
    pub fn photo(&self, photo: &RgbImage, size: usize) -> RgbImage {
        let [left, top, side] = [self.left, self.top, self.side].map(|n| n as u32);
        let mut shown = imageops::crop_imm(photo, left, top, side, side).to_image();
        if size > self.side {
            shown = enlarged(&shown, size);
        } else if size < self.side {
            shown = imageops::resize(&shown, size as u32, size as u32, FilterType::Triangle);
        }
        if self.mirrored {
            imageops::flip_horizontal_in_place(&mut shown);
        }
        shown
    }
}

/// Bilinear interpolation. It runs for every cropped sample, and needing no low-pass filter it is
/// several times faster than a general resize.
fn enlarged(photo: &RgbImage, size: usize) -> RgbImage {
    let (side, bytes) = (photo.width() as usize, photo.as_raw());
    let taps = Tap::spanning(side, size);
    let mut wide = Vec::with_capacity(side * size * 3);
    for row in bytes.chunks(side * 3) {
        for tap in &taps {
            wide.extend([0, 1, 2].map(|channel| tap.mix(|x| row[3 * x + channel].into())));
        }
    }
    let mut result = RgbImage::new(size as u32, size as u32);
    for (row, tap) in result.chunks_mut(size * 3).zip(&taps) {
        for (at, byte) in row.iter_mut().enumerate() {
            *byte = (tap.mix(|y| wide[y * size * 3 + at]) + 0.5) as u8;
        }
    }
    result
}

/// Turns the objects that have fewer than `min_pixels` into void, and renumbers the rest.
pub(super) fn drop_slivers(layout: &mut Layout, min_pixels: usize) {
    let mut areas = [0; 256];
    for (owner, run) in runs(&layout.owners) {
        areas[usize::from(owner)] += run.len();
    }
    let kept: Vec<_> =
        areas[1..=layout.classes.len()].iter().map(|&area| area >= min_pixels).collect();
    layout.retain(&kept);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_crops_mirrors_and_scales() {
        let layout = Layout::drawn(&[0; 4], "000 012 034");
        let window = Window { left: 1, top: 1, side: 2, mirrored: true };
        assert_eq!(window.layout(&layout, 4), Layout::drawn(&[0; 4], "2211 2211 4433 4433"));
        let photo =
            RgbImage::from_fn(3, 3, |x, y| [layout.owner(x as usize, y as usize); 3].into());
        let reds: Vec<_> = window.photo(&photo, 2).pixels().map(|pixel| pixel[0]).collect();
        assert_eq!(reds, [2, 1, 4, 3]);
    }

    #[test]
    fn slivers_become_void() {
        let mut layout = Layout::drawn(&[5, 6, 7, 8], "111 244 444");
        drop_slivers(&mut layout, 2);
        assert_eq!(layout, Layout::drawn(&[5, 8], "111 022 222"));
    }
}
