//! The indices behind [`Groups`](sceneloom::autograd::Groups).

use std::ops::Range;

/// The two indices of every row, for consecutive groups of these lengths.
pub fn groups(lengths: &[usize]) -> Vec<usize> {
    let mut indices = Vec::new();
    for &length in lengths {
        indices.extend([indices.len() / 2, length].repeat(length));
    }
    indices
}

/// The rows of the group that holds `row`. A group ends where the live rows do.
pub fn members(groups: &[usize], row: usize) -> Range<usize> {
    let (first, length) = (groups[2 * row], groups[2 * row + 1]);
    first..(first + length).min(groups.len() / 2)
}
