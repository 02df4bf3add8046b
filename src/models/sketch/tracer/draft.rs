//! What the tracer is told of a layout: roughly where its objects are, and exactly their boxes.

use crate::scene::{Layout, Region};

/// The side of a cell, in pixels.
const CELL: usize = 4;
/// The cells that repeat the border's, so that a pixel can look around it without a check.
const MARGIN: usize = 3;
/// The share of a cell that blurring moves to each neighbour along an axis.
const SPREAD: f32 = 1.0 / 6.0;

/// A layout, blurred by about three pixels.
pub(crate) struct Draft {
    /// The cells along a side, with both margins.
    side: usize,
    /// The share of each cell that each object holds, indexed `[object][y][x]`.
    shares: Vec<f32>,
    /// No object is traced beyond its region's box, on which its relations may rely.
    pub regions: Vec<Option<Region>>,
}

impl Draft {
    pub fn new(layout: &Layout, regions: Vec<Option<Region>>) -> Self {
        let cells = layout.size / CELL;
        let mut pooled = vec![0.0; (regions.len() + 1) * cells * cells];
        for (y, row) in layout.owners.chunks(layout.size).enumerate() {
            for (x, &owner) in row.iter().enumerate() {
                let cell = (usize::from(owner) * cells + y / CELL) * cells + x / CELL;
                pooled[cell] += 1.0 / (CELL * CELL) as f32;
            }
        }
        let side = cells + 2 * MARGIN;
        let blurred = |at: usize, value: &dyn Fn(usize) -> f32| {
            let near = |step: usize| value((at + step).saturating_sub(MARGIN + 1).min(cells - 1));
            SPREAD * (near(0) + near(2)) + (1.0 - 2.0 * SPREAD) * near(1)
        };
        let mut shares = Vec::with_capacity(regions.len() * side * side);
        for plane in pooled.chunks(cells * cells).skip(1) {
            for y in 0..side {
                let line: Vec<_> =
                    (0..cells).map(|x| blurred(y, &|y| plane[y * cells + x])).collect();
                shares.extend((0..side).map(|x| blurred(x, &|x| line[x])));
            }
        }
        Self { side, shares, regions }
    }

    /// An object's share of the place that is `cells` away from `pixel`, by two at most.
    #[inline]
    pub(super) fn share(&self, object: usize, pixel: [usize; 2], cells: [isize; 2]) -> f32 {
        let between = |axis: usize| {
            let from_first_centre = pixel[axis] + MARGIN * CELL - CELL / 2;
            let cell = (from_first_centre / CELL).wrapping_add_signed(cells[axis]);
            (cell, ((from_first_centre % CELL) as f32 + 0.5) / CELL as f32)
        };
        let ((x, across), (y, down)) = (between(0), between(1));
        let line = |y: usize| {
            let at = (object * self.side + y) * self.side + x;
            self.shares[at] + (self.shares[at + 1] - self.shares[at]) * across
        };
        line(y) + (line(y + 1) - line(y)) * down
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_border_is_blurred_evenly_and_the_frame_is_none() {
        let layout = Layout::drawn(&[0, 1], "12 12").resized(32);
        let draft = Draft::new(&layout, layout.regions());
        let near = |a: f32, b: f32| (a - b).abs() < 1e-6;
        for (x, y) in (0..32).zip((0..32).rev()) {
            let share = |object, x| draft.share(object, [x, y], [0, 0]);
            assert!(near(share(0, x), share(1, 31 - x)) && near(share(0, x) + share(1, x), 1.0));
        }
        assert!(near(draft.share(0, [15, 9], [0, 0]), 7.0 / 12.0));
        assert!(near(draft.share(0, [0, 0], [-2, -2]), 1.0));
        assert!(near(draft.share(1, [31, 31], [2, 2]), 1.0));
    }
}
