//! How far the shapes of generated objects are from those of real ones, class by class.

use std::collections::BTreeMap;

use crate::scene::{Layout, Region};

const FEATURES: usize = 7;
/// A class with fewer real objects says too little about its distribution.
const MIN_REAL_OBJECTS: usize = 20;

/// The features of a set of objects, by class.
#[derive(Clone, Debug, Default)]
pub(super) struct Shapes(BTreeMap<usize, Vec<[f64; FEATURES]>>);

impl Shapes {
    /// Adds the one object of `mask`, whose region is `region`.
    pub fn add(&mut self, class: usize, mask: &Layout, region: Option<Region>) {
        self.0.entry(class).or_default().push(features(mask, region));
    }

    /// The Wasserstein distance of each feature, in standard deviations of all `real` objects,
    /// averaged over features, and over classes by their real count.
    pub fn distance_to(&self, real: &Self) -> Option<f64> {
        let deviations: [f64; FEATURES] =
            std::array::from_fn(|k| deviation(&sorted_feature(real.0.values().flatten(), k)));
        let (mut sum, mut weight) = (0.0, 0);
        for (class, real) in real.0.iter().filter(|(_, real)| real.len() >= MIN_REAL_OBJECTS) {
            let Some(generated) = self.0.get(class) else {
                continue;
            };
            // A feature that never varies has no scale to measure in.
            for k in (0..FEATURES).filter(|&k| deviations[k] > 1e-9) {
                let distance = wasserstein(&sorted_feature(generated, k), &sorted_feature(real, k));
                sum += real.len() as f64 * distance / deviations[k];
            }
            weight += real.len() * FEATURES;
        }
        (weight > 0).then(|| sum / weight as f64)
    }
}

/// Area, centroid x and y, box width and height, area over box area, perimeter over box perimeter.
fn features(mask: &Layout, region: Option<Region>) -> [f64; FEATURES] {
    let Some(region) = region else {
        return [0.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0];
    };
    let [side, area, width, height] =
        [mask.size, region.area, region.width(), region.height()].map(|n| n as f64);
    [
        area / (side * side),
        region.centroid[0] / side,
        region.centroid[1] / side,
        width / side,
        height / side,
        area / (width * height),
        mask.perimeter(1, &region) as f64 / (2.0 * (width + height)),
    ]
}

fn sorted_feature<'a>(
    objects: impl IntoIterator<Item = &'a [f64; FEATURES]>,
    k: usize,
) -> Vec<f64> {
    let mut values: Vec<_> = objects.into_iter().map(|features| features[k]).collect();
    values.sort_by(f64::total_cmp);
    values
}

fn deviation(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
}

/// The 1-Wasserstein distance between two sorted samples: the area between their quantile functions.
fn wasserstein(a: &[f64], b: &[f64]) -> f64 {
    // In units of 1 / (|a| |b|), a value of `a` lasts |b| units and one of `b` lasts |a|.
    let total = a.len() * b.len();
    let (mut at, mut area) = (0, 0.0);
    while at < total {
        let (i, j) = (at / b.len(), at / a.len());
        let next = ((i + 1) * b.len()).min((j + 1) * a.len());
        area += (a[i] - b[j]).abs() * (next - at) as f64;
        at = next;
    }
    area / total as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_of_a_u_shape() {
        let mask = Layout::drawn(&[0], "1010 1110 0000 0000");
        let expected = [5.0 / 16.0, 1.5 / 4.0, 1.1 / 4.0, 0.75, 0.5, 5.0 / 6.0, 1.2];
        assert_eq!(features(&mask, mask.regions()[0]), expected);
    }

    #[test]
    fn wasserstein_handles_samples_of_different_sizes() {
        assert_eq!(wasserstein(&[0.0, 1.0, 3.0], &[5.0, 6.0, 8.0]), 5.0);
        assert_eq!(wasserstein(&[0.0, 6.0], &[0.0, 3.0, 6.0]), 1.0);
    }

    #[test]
    fn classes_count_by_their_real_objects_and_rare_ones_not_at_all() {
        let shapes = |classes: &[(f64, usize)]| {
            let objects = classes.iter().map(|&(value, count)| vec![[value; FEATURES]; count]);
            Shapes(objects.enumerate().collect())
        };
        // Half of the real objects are at -2 and half at 2, so the deviation is 2.
        let real = shapes(&[(-2.0, 30), (2.0, 20), (2.0, 10)]);
        let generated = shapes(&[(-1.0, 3), (6.0, 5), (99.0, 1)]);
        assert_eq!(generated.distance_to(&real), Some((30.0 * 0.5 + 20.0 * 2.0) / 50.0));
        assert_eq!(real.distance_to(&generated), None);
    }
}
