//! How far the device may be from a reference.

/// The one tolerance, as a share of a result's typical size. An `f32` sum of a few thousand terms
/// uses about a fifth of it, and a single `f16` rounding would exceed it.
const TOLERANCE: f64 = 2e-5;
/// The noise of a finite difference in `f64`, which only matters where a result is zero.
const FLOOR: f64 = 1e-8;

/// One value from the device, beside what it should be.
#[derive(Clone, Debug, Default)]
pub struct Error {
    /// As a share of the tolerance.
    pub share: f64,
    what: String,
}

impl Error {
    pub fn new(place: impl std::fmt::Display, found: f64, expected: f64, size: f64) -> Self {
        let what = format!("{place} is {found:e}, not {expected:e}");
        Self { share: share(found, expected, size), what }
    }

    /// The worst among a tensor's values.
    pub fn between(name: &str, found: &[f32], expected: &[f64]) -> Self {
        assert_eq!(found.len(), expected.len(), "the length of {name}");
        let size = root_mean_square(expected.iter().copied());
        let share_at = |&i: &usize| share(found[i].into(), expected[i], size);
        let worst = (0..found.len()).max_by(|a, b| share_at(a).total_cmp(&share_at(b)));
        worst.map_or_else(Self::default, |i| {
            Self::new(format!("{name}[{i}]"), found[i].into(), expected[i], size)
        })
    }

    pub fn or_worse(self, other: Self) -> Self {
        if other.share > self.share { other } else { self }
    }

    pub fn is_tolerable(&self) -> bool {
        self.share <= 1.0
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.2} of the tolerance ({})", self.share, self.what)
    }
}

fn share(found: f64, expected: f64, size: f64) -> f64 {
    let share = (found - expected).abs() / (TOLERANCE * (expected.abs() + size) + FLOOR);
    if share.is_nan() { f64::INFINITY } else { share }
}

pub fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    super::mean(values.map(|value| value * value)).sqrt()
}

#[track_caller]
pub fn assert_close(name: &str, found: &[f32], expected: &[f64]) {
    let error = Error::between(name, found, expected);
    assert!(error.is_tolerable(), "{error}");
}
