//! A score for a renderer that is cheap enough for every checkpoint.

use image::RgbImage;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::family::NoiseKey;

const SIDE: u32 = 4;
const VALUES: usize = (3 * SIDE * SIDE) as usize;
const DIRECTIONS: usize = 16;

type Patch = [f32; VALUES];

/// How far a picture's 4x4 patches are from a photo's, wherever they lie. Lower is better.
///
/// It is the sliced 1-Wasserstein distance between the two sets of patches, plus that between the
/// same patches less their mean colours. So unlike a distance between pixels, it punishes blur.
/// The two images should have one size.
pub fn patch_distance(photo: &RgbImage, picture: &RgbImage) -> f64 {
    let whole = [photo, picture].map(patches);
    let detail = whole.each_ref().map(|patches| patches.iter().map(centered).collect());
    sliced_distance(&whole) + sliced_distance(&detail)
}

fn patches(image: &RgbImage) -> Vec<Patch> {
    let patch = |column: u32, row: u32| {
        std::array::from_fn(|index| {
            let (pixel, channel) = (index as u32 / 3, index % 3);
            let (x, y) = (SIDE * column + pixel % SIDE, SIDE * row + pixel / SIDE);
            f32::from(image[(x, y)][channel]) / 255.0
        })
    };
    let (columns, rows) = (image.width() / SIDE, image.height() / SIDE);
    (0..columns * rows).map(|nth| patch(nth % columns, nth / columns)).collect()
}

fn centered(patch: &Patch) -> Patch {
    let mean = [0, 1, 2].map(|k| patch[k..].iter().step_by(3).sum::<f32>() / (SIDE * SIDE) as f32);
    std::array::from_fn(|index| patch[index] - mean[index % 3])
}

fn sliced_distance(sets: &[Vec<Patch>; 2]) -> f64 {
    let mut rng = NoiseKey::new(0).rng();
    let along_a_direction = |_| {
        let direction: Patch = std::array::from_fn(|_| rng.sample(StandardNormal));
        let dot = |patch: &Patch| patch.iter().zip(&direction).map(|(a, b)| a * b).sum::<f32>();
        let [ours, theirs] = sets.each_ref().map(|patches| {
            let mut places: Vec<f32> = patches.iter().map(dot).collect();
            places.sort_by(f32::total_cmp);
            places
        });
        let moved: f32 = ours.iter().zip(&theirs).map(|(a, b)| (a - b).abs()).sum();
        f64::from(moved / dot(&direction).sqrt()) / ours.len().max(1) as f64
    };
    (0..DIRECTIONS).map(along_a_direction).sum::<f64>() / DIRECTIONS as f64
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    fn grain(seed: u64, mean: u8) -> RgbImage {
        let mut rng = NoiseKey::new(seed).rng();
        RgbImage::from_fn(64, 64, |_, _| Rgb([mean - 40 + rng.random_range(0..=80); 3]))
    }

    #[test]
    fn the_right_texture_elsewhere_beats_blur_and_the_wrong_color() {
        let photo = grain(1, 100);
        let blurred = RgbImage::from_pixel(64, 64, Rgb([100; 3]));
        let [same, alike, blurred, brighter] = [&photo, &grain(2, 100), &blurred, &grain(2, 180)]
            .map(|picture| patch_distance(&photo, picture));
        assert_eq!(same, 0.0);
        assert!(3.0 * alike < blurred.min(brighter), "{alike} {blurred} {brighter}");
    }
}
