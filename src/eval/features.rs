//! Distances between two sets of pictures, from their features.

use std::sync::OnceLock;

use image::RgbImage;
use nalgebra::{DMatrix, DVector};

use crate::error::{Result, ensure};
use crate::pretrained::Inception;

/// Bounds the kernel values that are in memory at once to this many rows.
const BLOCK: usize = 512;

/// Something that describes each picture by a vector, such as [`Inception`].
pub trait Extractor {
    /// Its weights, as a score should cite them.
    fn name(&self) -> &str;

    /// A number that changes whenever its results would. Cached features are filed under it.
    fn fingerprint(&self) -> u64;

    /// The length of its vectors.
    fn width(&self) -> usize;

    /// The pictures' vectors, one after another.
    fn vectors(&mut self, pictures: &[RgbImage]) -> Result<Vec<f32>>;

    /// The same vectors, ready to be compared. There must be two pictures or more.
    fn features(&mut self, pictures: &[RgbImage]) -> Result<Features> {
        Features::new(&self.vectors(pictures)?, self.width())
    }
}

impl Extractor for Inception {
    fn name(&self) -> &str {
        &self.name
    }

    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn width(&self) -> usize {
        Self::WIDTH
    }

    fn vectors(&mut self, pictures: &[RgbImage]) -> Result<Vec<f32>> {
        self.embed(pictures)
    }
}

/// A vector for each picture of a set.
#[derive(Clone, Debug)]
pub struct Features {
    /// A column for each picture.
    vectors: DMatrix<f64>,
    /// The mean kernel between distinct pictures. A large reference set serves many comparisons.
    cohesion: OnceLock<f64>,
}

impl Features {
    /// Two or more finite vectors of `width` values, one after another.
    pub fn new(values: &[f32], width: usize) -> Result<Self> {
        let count = values.len().checked_div(width).unwrap_or(0);
        let whole = count >= 2 && count * width == values.len();
        ensure(whole, "features", "whole vectors of at least 2 pictures")?;
        ensure(values.iter().all(|value| value.is_finite()), "features", "finite")?;
        let vectors =
            DMatrix::from_iterator(width, count, values.iter().map(|&value| value.into()));
        Ok(Self { vectors, cohesion: OnceLock::new() })
    }

    /// The number of pictures.
    pub fn count(&self) -> usize {
        self.vectors.ncols()
    }

    /// The Fréchet distance between Gaussians fitted to the two sets (Heusel and others, 2017).
    /// It is biased upwards, the more so the fewer the pictures.
    pub fn fid(&self, other: &Self) -> Result<f64> {
        self.check_width(other)?;
        let [(mean, factor), (other_mean, other_factor)] = [self, other].map(Self::gaussian);
        // With C = A'B, the eigenvalues of AA' BB' are those of CC'. So the trace of its root needs
        // no root of a matrix, and singular covariances need no special care.
        let mut between = factor.transpose() * &other_factor;
        if between.nrows() > between.ncols() {
            between = between.transpose();
        }
        let squares = (&between * between.transpose()).symmetric_eigenvalues();
        // A root would make much of the rounding in what should be zero.
        let floor = squares.max() * f64::EPSILON;
        let roots: f64 = squares.iter().filter(|&&square| square > floor).map(|s| s.sqrt()).sum();
        let traces = factor.norm_squared() + other_factor.norm_squared();
        Ok(((mean - other_mean).norm_squared() + traces - 2.0 * roots).max(0.0))
    }

    /// The squared maximum mean discrepancy under the kernel (x·y / width + 1)³ (Bińkowski and
    /// others, 2018), over all pairs. It is unbiased, so it can be slightly negative.
    pub fn kid(&self, other: &Self) -> Result<f64> {
        self.check_width(other)?;
        let pairs = self.count() as f64 * other.count() as f64;
        let between = kernel_sum(&self.vectors, &other.vectors) / pairs;
        Ok(self.cohesion() + other.cohesion() - 2.0 * between)
    }

    fn check_width(&self, other: &Self) -> Result<()> {
        ensure(self.vectors.nrows() == other.vectors.nrows(), "features", "from one network")
    }

    /// The mean, and a matrix A for which AA' is the covariance. It has no more columns than rows.
    fn gaussian(&self) -> (DVector<f64>, DMatrix<f64>) {
        let ((width, count), mean) = (self.vectors.shape(), self.vectors.column_mean());
        let scale = ((count - 1) as f64).sqrt().recip();
        let factor =
            DMatrix::from_fn(width, count, |i, j| (self.vectors[(i, j)] - mean[i]) * scale);
        (mean, if count > width { cholesky(&factor * factor.transpose()) } else { factor })
    }

    fn cohesion(&self) -> f64 {
        *self.cohesion.get_or_init(|| {
            let (vectors, count) = (&self.vectors, self.count() as f64);
            let own = vectors.column_iter().map(|own| kernel(own.norm_squared(), vectors.nrows()));
            (kernel_sum(vectors, vectors) - own.sum::<f64>()) / (count * (count - 1.0))
        })
    }
}

/// A factor of a covariance, which pivoting lets be singular: some features are always zero.
fn cholesky(covariance: DMatrix<f64>) -> DMatrix<f64> {
    let (width, mut variances) = (covariance.nrows(), covariance.diagonal());
    let floor = variances.max() * f64::EPSILON * width as f64;
    let mut factor = DMatrix::<f64>::zeros(width, width);
    for done in 0..width {
        let (pivot, variance) = variances.argmax();
        if variance <= floor {
            break;
        }
        let known = factor.columns(0, done);
        let column =
            (covariance.column(pivot) - known * known.row(pivot).transpose()) / variance.sqrt();
        variances -= column.component_mul(&column);
        factor.set_column(done, &column);
    }
    factor
}

fn kernel(product: f64, width: usize) -> f64 {
    (product / width as f64 + 1.0).powi(3)
}

fn kernel_sum(left: &DMatrix<f64>, right: &DMatrix<f64>) -> f64 {
    let block = |first| {
        let products = left.columns(first, BLOCK.min(left.ncols() - first)).transpose() * right;
        products.iter().map(|&product| kernel(product, left.nrows())).sum::<f64>()
    };
    (0..left.ncols()).step_by(BLOCK).map(block).sum()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::family::NoiseKey;

    fn random(count: usize, width: usize, seed: u64) -> Vec<f32> {
        let mut rng = NoiseKey::new(seed).rng();
        (0..count * width).map(|_| rng.random_range(-1.0..2.0)).collect()
    }

    #[track_caller]
    fn assert_near(found: f64, expected: f64) {
        assert!((found - expected).abs() < 1e-5 * (1.0 + expected.abs()), "{found} {expected}");
    }

    /// The mean, then the covariance's xx, xy and yy, of points in the plane.
    fn moments(points: &[f32]) -> [f64; 5] {
        let points: Vec<[f64; 2]> = points.as_chunks().0.iter().map(|p| p.map(f64::from)).collect();
        let count = points.len() as f64;
        let mean = [0, 1].map(|axis| points.iter().map(|p| p[axis]).sum::<f64>() / count);
        let covariance = |a: usize, b: usize| {
            points.iter().map(|p| (p[a] - mean[a]) * (p[b] - mean[b])).sum::<f64>() / (count - 1.0)
        };
        [mean[0], mean[1], covariance(0, 0), covariance(0, 1), covariance(1, 1)]
    }

    #[test]
    fn fid_has_its_closed_form_in_the_plane() -> Result<()> {
        for counts in [[2, 2], [2, 9], [30, 7]] {
            let sets = [0, 1].map(|set| random(counts[set], 2, set as u64));
            let ([x, y, a, b, c], [u, v, d, e, f]) = (moments(&sets[0]), moments(&sets[1]));
            // The root of a 2x2 matrix has the trace sqrt(trace + 2 sqrt(determinant)).
            let determinant = ((a * c - b * b) * (d * f - e * e)).max(0.0);
            let root = (a * d + 2.0 * b * e + c * f + 2.0 * determinant.sqrt()).sqrt();
            let expected = (x - u).powi(2) + (y - v).powi(2) + a + c + d + f - 2.0 * root;
            assert_near(Features::new(&sets[0], 2)?.fid(&Features::new(&sets[1], 2)?)?, expected);
        }
        Ok(())
    }

    #[test]
    fn fid_of_a_shifted_set_is_the_squared_shift() -> Result<()> {
        for count in [5, 40] {
            let values = random(count, 12, 0);
            let shifted: Vec<f32> = values.iter().map(|value| value + 0.5).collect();
            let set = Features::new(&values, 12)?;
            assert_near(set.fid(&set)?, 0.0);
            assert_near(set.fid(&Features::new(&shifted, 12)?)?, 12.0 * 0.25);
        }
        Ok(())
    }

    #[test]
    fn fid_is_unchanged_by_features_that_are_zero_or_repeated() -> Result<()> {
        // Each feature twice, over the root of two, keeps all distances.
        let padded = |seed| {
            let pad = |&[x, y]: &[f32; 2]| [0.0, x, x, y, y].map(|value| value / 2.0_f32.sqrt());
            Features::new(
                &Vec::from_iter(random(40, 2, seed).as_chunks().0.iter().flat_map(pad)),
                5,
            )
        };
        let plain = |seed| Features::new(&random(40, 2, seed), 2);
        assert_near(padded(1)?.fid(&padded(2)?)?, plain(1)?.fid(&plain(2)?)?);
        let constant = Features::new(&[1.0; 12], 3)?;
        assert_eq!(constant.fid(&constant)?, 0.0);
        Ok(())
    }

    #[test]
    fn kid_is_the_sum_over_pairs_of_distinct_pictures() -> Result<()> {
        let sets = [random(BLOCK + 3, 3, 0), random(6, 3, 1)];
        let mean = |left: usize, right: usize| {
            let (mut sum, mut pairs) = (0.0, 0.0);
            for (i, x) in sets[left].chunks(3).enumerate() {
                let others = sets[right].chunks(3).enumerate();
                for (_, y) in others.filter(|&(j, _)| (left, i) != (right, j)) {
                    let dot: f64 = (0..3).map(|k| f64::from(x[k]) * f64::from(y[k])).sum();
                    (sum, pairs) = (sum + (dot / 3.0 + 1.0).powi(3), pairs + 1.0);
                }
            }
            sum / pairs
        };
        let found = Features::new(&sets[0], 3)?.kid(&Features::new(&sets[1], 3)?)?;
        assert_near(found, mean(0, 0) + mean(1, 1) - 2.0 * mean(0, 1));
        Ok(())
    }

    #[test]
    fn sets_that_cannot_be_compared_are_refused() -> Result<()> {
        for (values, width) in [(&[1.0, 2.0][..], 2), (&[1.0; 5], 2), (&[], 0), (&[f32::NAN; 2], 1)]
        {
            assert!(Features::new(values, width).is_err(), "{values:?}");
        }
        let (narrow, wide) = (Features::new(&[1.0; 4], 1)?, Features::new(&[1.0; 4], 2)?);
        assert!(narrow.fid(&wide).is_err() && narrow.kid(&wide).is_err());
        Ok(())
    }
}
