//! Shapes as real values on a grid, which can be moved, scaled and mixed between pixels.

use super::Layout;
use super::resample::Spline;

/// How far an object reaches beyond the border, as a share of the side, where it is that deep.
const END: f64 = 0.0625;
/// Enough to level steps that are about eight pixels long.
const BLURS: usize = 8;

/// A square of values, row by row. The greater the value, the stronger an object's claim.
#[derive(Clone)]
pub(super) struct Field {
    pub side: usize,
    pub values: Vec<f32>,
}

impl Field {
    /// The distance in pixels from an object's outline: positive inside, and negative outside. The
    /// layout's border is no outline, since the object goes on behind it.
    pub fn of_owner(layout: &Layout, owner: u8) -> Self {
        let side = layout.size;
        let inside: Vec<_> = layout.owners.iter().map(|&other| other == owner).collect();
        let mut distances = vec![side as f32; inside.len()];
        // A chamfer transform: each of two sweeps looks at the four neighbours that it has passed.
        let mut relax = |at: usize, direction: isize| {
            let (x, y) = (at % side, at / side);
            for (dx, dy, length) in [(1, 0, 1.0), (0, 1, 1.0), (1, 1, 1.4), (-1, 1, 1.4)] {
                let x = x.wrapping_add_signed(dx * direction);
                let y = y.wrapping_add_signed(dy * direction);
                if x < side && y < side {
                    let from = y * side + x;
                    let start = if inside[from] == inside[at] { distances[from] } else { -0.5 };
                    distances[at] = distances[at].min(start + length);
                }
            }
        };
        (0..inside.len()).for_each(|at| relax(at, -1));
        (0..inside.len()).rev().for_each(|at| relax(at, 1));
        let signed = |(distance, inside): (f32, bool)| if inside { distance } else { -distance };
        Self { side, values: distances.into_iter().zip(inside).map(signed).collect() }
    }

    /// These distances without the steps of the pixel grid, which would show when it is magnified.
    /// The outline moves by less than half a pixel, so thin parts stay.
    pub fn softened(&self) -> Self {
        let taps: Vec<_> = (0..self.side).map(|k| Spline::blurring(k, self.side)).collect();
        (0..BLURS).fold(self.clone(), |field, _| {
            let blurred = field.filtered(&taps, &taps).into_iter().zip(&self.values);
            let values = blurred.map(|(value, own)| value.clamp(own - 0.4, own + 0.4)).collect();
            Self { side: self.side, values }
        })
    }

    /// The values where `columns` and `rows` cross. They fall off beyond the border, so an object
    /// that the border cuts gets a rounded end.
    pub fn sampled(&self, columns: &[f64], rows: &[f64]) -> Vec<f32> {
        let taps = |places: &[f64]| -> Vec<_> {
            places.iter().map(|&place| Spline::interpolating(place, self.side)).collect()
        };
        let side = self.side as f64;
        let beyond =
            |&place: &f64| ((place - place.clamp(0.0, side)).powi(2) / (END * side)) as f32;
        let mut values = self.filtered(&taps(columns), &taps(rows));
        let across: Vec<_> = columns.iter().map(beyond).collect();
        for (row, down) in values.chunks_mut(columns.len().max(1)).zip(rows.iter().map(beyond)) {
            row.iter_mut().zip(&across).for_each(|(value, across)| *value -= across + down);
        }
        values
    }

    fn filtered(&self, columns: &[Spline], rows: &[Spline]) -> Vec<f32> {
        let mut values = Vec::with_capacity(columns.len() * rows.len());
        let mut line = vec![0.0; self.side];
        for row in rows {
            for (x, value) in line.iter_mut().enumerate() {
                *value = row.mix(|y| self.values[y * self.side + x]);
            }
            values.extend(columns.iter().map(|column| column.mix(|x| line[x])));
        }
        values
    }
}

impl Layout {
    /// Gives each pixel to the object with the strongest claim, and to the first on a tie. Each
    /// item is an owner with its `size * size` claims.
    pub(super) fn of_strongest<P: AsRef<[f32]>>(
        size: usize,
        classes: &[usize],
        claims: impl Iterator<Item = (u8, P)>,
    ) -> Self {
        let mut claims = claims.peekable();
        let first = claims.peek().map_or(0, |(owner, _)| *owner);
        let mut owners = vec![first; size * size];
        let mut strongest = vec![f32::NEG_INFINITY; size * size];
        for (claimant, plane) in claims {
            for ((owner, best), &claim) in owners.iter_mut().zip(&mut strongest).zip(plane.as_ref())
            {
                if claim > *best {
                    (*owner, *best) = (claimant, claim);
                }
            }
        }
        Self { size, classes: classes.to_vec(), owners }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_signed_and_fall_off_beyond_the_border() {
        let field = Field::of_owner(&Layout::drawn(&[0, 1], "1122 1122 1122 1122"), 1);
        assert_eq!(field.values[4..8], [1.5, 0.5, -0.5, -1.5]);
        assert_eq!(field.sampled(&[-1.0, 0.5, 2.0], &[1.5]), [-2.5, 1.5, 0.0]);
    }
}
