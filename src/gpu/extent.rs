use std::ops::Mul;

use super::Origin;

/// A number of items that is either fixed, or follows a count set before each run.
///
/// Buffers are sized for the [capacity](Self::capacity), while parameters and grids take the live
/// value. Kernels therefore never see padding, and never spend time on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    counter: Option<(Origin, usize)>,
    rows: usize,
    per_row: usize,
}

impl Extent {
    pub(crate) fn counted(origin: Origin, counter: usize, capacity: usize) -> Self {
        Self { counter: Some((origin, counter)), rows: capacity, per_row: 1 }
    }

    /// The largest value that the extent can take.
    pub fn capacity(self) -> usize {
        self.rows.saturating_mul(self.per_row)
    }

    /// Whether it can change between runs.
    pub fn is_counted(self) -> bool {
        self.counter.is_some()
    }

    /// Whether it is fixed, or follows a counter of that origin.
    pub(crate) fn suits(self, origin: Origin) -> bool {
        self.counter.is_none_or(|counter| counter.0 == origin)
    }

    /// The counter that this extent is, if it is nothing but a counter of that origin.
    pub(super) fn counter(self, origin: Origin) -> Option<usize> {
        self.counter.filter(|_| self.per_row == 1 && self.suits(origin)).map(|counter| counter.1)
    }

    pub(super) fn live(self, counts: &[usize]) -> usize {
        let count = self.counter.and_then(|counter| counts.get(counter.1));
        count.map_or(self.rows, |&count| count.min(self.rows)) * self.per_row
    }
}

impl From<usize> for Extent {
    fn from(rows: usize) -> Self {
        Self { counter: None, rows, per_row: 1 }
    }
}

impl Mul<usize> for Extent {
    type Output = Self;

    fn mul(self, factor: usize) -> Self {
        match self.counter {
            Some(_) => Self { per_row: self.per_row.saturating_mul(factor), ..self },
            None => self.rows.saturating_mul(factor).into(),
        }
    }
}
