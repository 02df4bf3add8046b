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
