//! Where a sketch's mass lies, and how to move it.

use std::array::from_fn;
use std::ops::Range;

use super::{CELLS, Sketch, cell_overlaps};

/// No box is thinner.
pub(super) const LEAST_SIDE: f32 = 0.06;
/// A cell that is this full is nearly sure to get some pixels.
const FOOTHOLD: f32 = 0.7;
/// How steeply a mask is tilted to move its centroid: twice what an even one would need, since
/// full and empty cells respond to one direction only.
const TILT: f32 = 24.0;
/// The side of the grid on which objects contest the picture.
const GRID: usize = 16;

/// Each object's centroid, once all have shared out the picture as the inker roughly will.
pub(super) fn contested_centroids(sketches: &[Sketch]) -> Vec<[f32; 2]> {
    let claims: Vec<_> = sketches.iter().map(Sketch::claims).collect();
    let totals: [f32; GRID * GRID] = from_fn(|at| claims.iter().map(|claims| claims[at]).sum());
    let centroid = |claims: &[f32; GRID * GRID]| {
        let (mut mass, mut moments) = (f32::MIN_POSITIVE, [0.0; 2]);
        for (at, (claim, total)) in claims.iter().zip(totals).enumerate() {
            let (share, point) = (claim / (total + 1e-6), [at % GRID, at / GRID]);
            mass += share;
            moments = from_fn(|k| moments[k] + share * (point[k] as f32 + 0.5) / GRID as f32);
        }
        moments.map(|moment| moment / mass)
    };
    claims.iter().map(centroid).collect()
}

impl Sketch {
    /// Its box along an axis.
    fn span(&self, axis: usize) -> Range<f32> {
        let start = self.margins[axis].clamp(0.0, 1.0 - LEAST_SIDE);
        start..(1.0 - self.margins[axis + 2].max(0.0)).max(start + LEAST_SIDE)
    }

    /// How strongly it claims each square of the grid. Squaring lets the stronger claim win more.
    fn claims(&self) -> [f32; GRID * GRID] {
        let square = |k: usize| k as f32 / GRID as f32..(k + 1) as f32 / GRID as f32;
        let [columns, rows]: [[_; GRID]; 2] =
            from_fn(|axis| from_fn(|k| cell_overlaps(self.span(axis), square(k))));
        let strengths = self.mask.map(|line| line.map(|cell| cell.clamp(0.02, 1.0).powi(2)));
        let dot = |a: [f32; CELLS], b: [f32; CELLS]| (0..CELLS).map(|k| a[k] * b[k]).sum();
        let by_column = columns.map(|column| strengths.map(|line| dot(line, column)));
        from_fn(|at| dot(by_column[at % GRID], rows[at / GRID]))
    }

    /// Moves its mass along an axis. Edges of its box that are on the border stay there, and the
    /// mask tilts to make up for them.
    pub(super) fn shift(&mut self, axis: usize, distance: f32) {
        let free = [axis, axis + 2].map(|side| f32::from(self.margins[side] > 0.0));
        self.margins[axis] += free[0] * distance;
        self.margins[axis + 2] -= free[1] * distance;
        self.keep_open(axis);

        let along = |at: usize| ([at % CELLS, at / CELLS][axis] as f32 + 0.5) / CELLS as f32;
        let (span, cells) = (self.span(axis), self.mask.as_flattened_mut());
        let masses = || cells.iter().map(|cell| cell.clamp(1e-3, 1.0));
        let mass: f32 = masses().sum();
        let middle = masses().enumerate().map(|(at, cell)| cell * along(at)).sum::<f32>() / mass;
        let left_over = distance * (1.0 - (free[0] + free[1]) / 2.0) / (span.end - span.start);
        let slope = TILT * left_over * mass / cells.len() as f32;
        cells.iter_mut().enumerate().for_each(|(at, cell)| *cell += slope * (along(at) - middle));
    }

    /// Gives its mask a foothold on one side of the box, where it is fullest.
    pub(super) fn reach(&mut self, side: usize) {
        let outermost = if side < 2 { 0 } else { CELLS - 1 };
        let cells = self.mask.as_flattened_mut().iter_mut().enumerate();
        let line = cells.filter(|(at, _)| [at % CELLS, at / CELLS][side % 2] == outermost);
        if let Some((_, fullest)) = line.max_by(|a, b| a.1.total_cmp(b.1)) {
            *fullest = fullest.max(FOOTHOLD);
        }
    }

    /// Widens a box that is too thin to be seen, about its middle.
    fn keep_open(&mut self, axis: usize) {
        let [low, high] = [axis, axis + 2].map(|side| self.margins[side].max(0.0));
        if 1.0 - low - high < LEAST_SIDE {
            let start = ((1.0 + low - high - LEAST_SIDE) / 2.0).clamp(0.0, 1.0 - LEAST_SIDE);
            (self.margins[axis], self.margins[axis + 2]) = (start, 1.0 - LEAST_SIDE - start);
        }
    }
}
