use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Error, Region, Result};

/// Where an object must be, and how large. Lengths are shares of the side, from the top left
/// corner. The default asks for nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// The x and y of its centroid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<[f64; 2]>,
    /// The share of all pixels that it covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<f64>,
    /// The left, top, right and bottom of its box. It excludes the other two.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub bounds: Option<[f64; 4]>,
}

/// An error of a fifth in area counts as much as [`Pin::TOLERANCE`] in place.
const AREA_WEIGHT: f64 = 0.25;

impl Pin {
    /// How far a centroid or a box's edge may be from its pin, as a share of the side.
    pub const TOLERANCE: f64 = 0.05;

    /// A pin on the centroid alone.
    pub fn at(x: f64, y: f64) -> Self {
        Self { at: Some([x, y]), ..Self::default() }
    }

    /// Whether it asks for nothing.
    pub fn is_free(&self) -> bool {
        *self == Self::default()
    }

    /// Checks that some object could satisfy it.
    pub fn validate(&self) -> Result<()> {
        let Self { at, size, bounds } = *self;
        let mut numbers = at.into_iter().flatten().chain(size).chain(bounds.into_iter().flatten());
        let problem = if !numbers.all(|number| (0.0..=1.0).contains(&number)) {
            "its numbers are shares of the picture, from 0 to 1 or from 0% to 100%"
        } else if size == Some(0.0) {
            "a size must be more than 0"
        } else if bounds.is_some_and(|[left, top, right, bottom]| left >= right || top >= bottom) {
            "a box is its left, top, right and bottom, in that order"
        } else if bounds.is_some() && (at.is_some() || size.is_some()) {
            "a box sets place and size already, so it takes no \"at\" or \"size\""
        } else {
            return Ok(());
        };
        Err(Error::Pin { pin: self.to_string(), problem })
    }

    /// Whether an object's `region`, in a layout of that `side`, is within the tolerance.
    pub fn holds(&self, region: Option<Region>, side: usize) -> bool {
        self.miss(region, side) <= Self::TOLERANCE
    }

    /// The worst of its errors, as a share of the side.
    pub(super) fn miss(&self, region: Option<Region>, side: usize) -> f64 {
        let Some(region) = region else {
            return if self.is_free() { 0.0 } else { f64::INFINITY };
        };
        let side = side as f64;
        let [x, y] = region.centroid.map(|pixels| pixels / side);
        let edges = [region.left, region.top, region.right, region.bottom];
        let place = self.at.map(|at| (at[0] - x).hypot(at[1] - y));
        let area = self.size.map(|size| region.area as f64 / (size * side * side) - 1.0);
        let bounds = self.bounds.into_iter().flatten().zip(edges);
        let errors = bounds.map(|(wanted, edge)| wanted - edge as f64 / side);
        errors.chain(place).chain(area.map(|e| e * AREA_WEIGHT)).map(f64::abs).fold(0.0, f64::max)
    }

    /// This pin, with whatever `later` asks for in place of its own.
    pub(super) fn updated(self, later: Self) -> Self {
        match (self.bounds, later.bounds) {
            _ if later.is_free() => self,
            (None, None) => {
                Self { at: later.at.or(self.at), size: later.size.or(self.size), bounds: None }
            }
            _ => later,
        }
    }

    /// The pin that `words` start with, which may be free, and the words after it.
    pub(super) fn leading<'w>(mut words: &'w [&'w str]) -> (Self, &'w [&'w str]) {
        let mut pin = Self::default();
        while let Some((keyword, rest)) = words.split_first() {
            let numbers: Vec<_> = rest.iter().map_while(|word| share(word)).collect();
            match (keyword.to_lowercase().as_str(), &numbers[..]) {
                ("at", &[x, y]) => pin.at = Some([x, y]),
                ("size", &[size]) => pin.size = Some(size),
                ("box", &[left, top, right, bottom]) => {
                    pin.bounds = Some([left, top, right, bottom]);
                }
                _ => break,
            }
            words = &rest[numbers.len()..];
        }
        (pin, words)
    }
}

pub(super) fn is_keyword(word: &str) -> bool {
    ["at", "size", "box"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}

/// A number as people type it: `0.3`, `.3`, `30%` or `(0.3`.
pub(super) fn share(word: &str) -> Option<f64> {
    let word = word.trim_start_matches(['(', '[']).trim_end_matches([')', ']', '.']);
    match word.strip_suffix('%') {
        Some(percent) => format!("{percent}e-2").parse().ok(),
        None => word.parse().ok(),
    }
}

/// The text form, such as `at 0.3 0.7 size 0.02`.
impl fmt::Display for Pin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.at.map(|[x, y]| format!("at {x} {y}")),
            self.size.map(|size| format!("size {size}")),
            self.bounds.map(|[l, t, r, b]| format!("box {l} {t} {r} {b}")),
        ];
        formatter.pad(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
