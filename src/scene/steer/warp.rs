//! Stretching a layout along its axes, which moves objects and keeps their neighbours beside them.

use crate::scene::resample::{Spline, centres};
use crate::scene::{Layout, Pin, Region};

/// The most that any stretch may grow or shrink, across and down. Scenes are layered from top to
/// bottom, so they bear more in that direction.
const MOST_STRETCH: [f64; 2] = [2.0, 4.0];

/// A line that moves from one place to another.
type Knot = [f64; 2];
/// Knots, each with its axis.
pub(super) type Wishes = Vec<(usize, Knot)>;

/// A piecewise linear map of each axis, in pixels. The borders stay.
pub(super) struct Warp([Vec<Knot>; 2]);

impl Warp {
    /// The warp that comes near every wish.
    pub fn new(side: usize, wishes: &[(usize, Knot)]) -> Self {
        let side = side as f64;
        Self([0, 1].map(|axis| {
            let most = MOST_STRETCH[axis];
            let within_reach = |[from, to]: Knot| {
                let rest = side - from;
                let to = to.max(from / most).max(side - rest * most);
                [from, to.min(from * most).min(side - rest / most)]
            };
            let own = wishes
                .iter()
                .filter(|(own, [from, _])| *own == axis && (0.5..side - 0.5).contains(from));
            let mut wishes: Vec<_> = own.map(|&(_, knot)| within_reach(knot)).collect();
            wishes.sort_by(|a, b| a[0].total_cmp(&b[0]));

            // Neighbours that ask too much of the stretch between them meet halfway.
            let mut knots: Vec<Knot> = Vec::new();
            for mut knot in wishes {
                while let Some(last) = knots.pop_if(|last| {
                    let stretch = (knot[1] - last[1]) / (knot[0] - last[0]);
                    !(1.0 / most..=most).contains(&stretch)
                }) {
                    knot = [0, 1].map(|end| last[end].midpoint(knot[end]));
                }
                knots.push(knot);
            }
            [vec![[0.0; 2]], knots, vec![[side; 2]]].concat()
        }))
    }

    /// Where a point goes.
    pub fn moved(&self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.map(axis, point[axis], 0))
    }

    /// The stretched layout.
    pub fn apply(&self, layout: &Layout) -> Layout {
        if self.0.iter().flatten().all(|[from, to]| (from - to).abs() < 0.5) {
            return layout.clone();
        }
        let places = centres(layout.size, layout.size);
        let [columns, rows] =
            [0, 1].map(|axis| places.iter().map(|&to| self.map(axis, to, 1)).collect::<Vec<_>>());
        layout.voted(&columns, &rows)
    }

    /// Takes a `place` from the knots' end `start` to their other end.
    fn map(&self, axis: usize, place: f64, start: usize) -> f64 {
        let knots = &self.0[axis];
        let next = knots.partition_point(|knot| knot[start] < place).clamp(1, knots.len() - 1);
        let (low, high, end) = (knots[next - 1], knots[next], 1 - start);
        low[end] + (high[end] - low[end]) * (place - low[start]) / (high[start] - low[start])
    }
}

/// Takes the top and bottom of one region to those of another.
pub(super) fn same_height(from: Option<Region>, to: Option<Region>) -> Wishes {
    let edges = from.zip(to).map(|(from, to)| [0, 1].map(|k| [from.span(1)[k], to.span(1)[k]]));
    edges.into_iter().flatten().map(|knot| (1, knot)).collect()
}

/// Where the edges of a part of the ground must go for it to be about on its pin.
pub(super) fn stretch(region: Region, pin: Pin, side: usize) -> Wishes {
    let touches = [0, 1].map(|axis| region.touches(axis, side));
    let free_axes = touches.iter().filter(|&&ends| ends != [true; 2]).count().max(1);
    let side = side as f64;
    let growth = pin.size.map_or(1.0, |size| size * side * side / region.area as f64);
    let scale = growth.powf(1.0 / free_axes as f64);
    let wishes = |axis: usize| {
        let (edges, centroid) = (region.span(axis), region.centroid[axis]);
        let at = pin.at.map(|at| at[axis] * side);
        // It grows from the border that it touches, or else moves and grows about its centroid.
        let from_border = |border: f64| {
            let scale = at.map_or(scale, |at| (at - border) / (centroid - border));
            edges.map(|edge| border + (edge - border) * scale)
        };
        let goals = match (pin.bounds, touches[axis]) {
            (Some(bounds), _) => [bounds[axis] * side, bounds[axis + 2] * side],
            (_, [true, _]) => from_border(0.0),
            (_, [_, true]) => from_border(side),
            _ => edges.map(|edge| at.unwrap_or(centroid) + (edge - centroid) * scale),
        };
        [0, 1].map(|end| (axis, [edges[end], goals[end]]))
    };
    [wishes(0), wishes(1)].concat()
}

impl Layout {
    /// The layout where `columns` and `rows` cross, by a weighted vote of the pixels around.
    fn voted(&self, columns: &[f64], rows: &[f64]) -> Self {
        let [columns, rows] = [columns, rows].map(|places| {
            places.iter().map(|&place| Spline::smoothing(place, self.size)).collect::<Vec<_>>()
        });
        let mut owners = Vec::with_capacity(columns.len() * rows.len());
        for row in &rows {
            let strips: Vec<_> =
                (0..self.size.max(1)).map(|x| row.pixels.map(|y| self.owner(x, y))).collect();
            owners.extend(columns.iter().map(|column| {
                let [a, b, c, d] = column.pixels.map(|x| strips[x]);
                if [a, b, c, d] == [[a[0]; 4]; 4] {
                    return a[0];
                }
                let votes = |owner: &u8| {
                    let share = |x: usize| -> f32 {
                        (0..4).filter(|&k| strips[x][k] == *owner).map(|k| row.weights[k]).sum()
                    };
                    column.mix(share)
                };
                let nearest = [b[1], b[2], c[1], c[2]].map(|owner| (votes(&owner), owner));
                nearest.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1)
            }));
        }
        Self { size: rows.len(), classes: self.classes.clone(), owners }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_knot_moves_a_border_and_opposed_knots_meet_halfway() {
        let layout = Layout::drawn(&[0, 1], "11 22").resized(16);
        let horizon = |wishes: &[_]| Warp::new(16, wishes).apply(&layout).regions()[1].unwrap().top;
        assert_eq!(horizon(&[(1, [8.0, 4.0])]), 4);
        assert_eq!(horizon(&[(1, [8.0, 4.0]), (1, [8.0, 8.0])]), 6);
        assert_eq!(horizon(&[(1, [8.0, -50.0])]), 2);
    }
}
