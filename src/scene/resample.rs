//! Where the pixels of a resized image come from, along one axis.

use std::ops::Range;

/// The pixel of `source` under the centre of each of `count` pixels that span it.
pub(crate) fn nearest_samples(source: Range<usize>, count: usize) -> Vec<usize> {
    (0..count).map(|k| source.start + (2 * k + 1) * source.len() / (2 * count)).collect()
}

/// The two source pixels around a pixel's centre, for linear interpolation.
pub(crate) struct Tap {
    before: usize,
    after: usize,
    share: f32,
}

impl Tap {
    /// The taps of `count` pixels that span a `side`.
    pub fn spanning(side: usize, count: usize) -> Vec<Self> {
        let (scale, last) = (side as f32 / count as f32, side.saturating_sub(1));
        let tap = |k: usize| {
            let at = ((k as f32 + 0.5) * scale - 0.5).clamp(0.0, last as f32);
            let [before, after] = [0, 1].map(|step| (at as usize + step).min(last));
            Self { before, after, share: at.fract() }
        };
        (0..count).map(tap).collect()
    }

    #[inline]
    pub fn mix(&self, value_at: impl Fn(usize) -> f32) -> f32 {
        let before = value_at(self.before);
        before + (value_at(self.after) - before) * self.share
    }
}

/// The centres of `count` pixels that span a `side`, in pixels from its start.
pub(super) fn centres(side: usize, count: usize) -> Vec<f64> {
    (0..count).map(|k| (k as f64 + 0.5) * side as f64 / count as f64).collect()
}

/// Four neighbouring source pixels, and their weights.
pub(super) struct Spline {
    pub pixels: [usize; 4],
    pub weights: [f32; 4],
}

impl Spline {
    /// Catmull-Rom's spline, which passes through the source's values.
    pub fn interpolating(place: f64, side: usize) -> Self {
        let near = |t: f32| 1.0 + t * t * (1.5 * t - 2.5);
        let far = |t: f32| -0.5 * t * (1.0 - t) * (1.0 - t);
        Self::around(place, side, |t| [far(t), near(t), near(1.0 - t), far(1.0 - t)])
    }

    /// The cubic B-spline, which is smoother, and has no negative weight.
    pub fn smoothing(place: f64, side: usize) -> Self {
        let near = |t: f32| 2.0 / 3.0 + t * t * (0.5 * t - 1.0);
        let far = |t: f32| (1.0 - t).powi(3) / 6.0;
        Self::around(place, side, |t| [far(t), near(t), near(1.0 - t), far(1.0 - t)])
    }

    /// The mean of a pixel and its two neighbours.
    pub fn blurring(pixel: usize, side: usize) -> Self {
        Self::around(pixel as f64 + 0.5, side, |_| [0.3, 0.4, 0.3, 0.0])
    }

    fn around(place: f64, side: usize, weights: impl Fn(f32) -> [f32; 4]) -> Self {
        let last = side.saturating_sub(1);
        let at = (place - 0.5).clamp(0.0, last as f64);
        let pixels = [0, 1, 2, 3].map(|k| (at as usize + k).saturating_sub(1).min(last));
        Self { pixels, weights: weights(at.fract() as f32) }
    }

    #[inline]
    pub fn mix(&self, value_at: impl Fn(usize) -> f32) -> f32 {
        let ([a, b, c, d], [wa, wb, wc, wd]) = (self.pixels, self.weights);
        wa * value_at(a) + wb * value_at(b) + wc * value_at(c) + wd * value_at(d)
    }
}
