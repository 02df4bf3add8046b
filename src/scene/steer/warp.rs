//! Stretching a layout along its axes, which moves objects and keeps their neighbours beside them.

use crate::scene::Layout;
use crate::scene::resample::centres;

/// The most that any stretch may grow or shrink, across and down. Scenes are layered from top to
/// bottom, so they bear more in that direction.
const MOST_STRETCH: [f64; 2] = [2.0, 4.0];

/// A line that moves from one place to another.
type Knot = [f64; 2];

/// A piecewise linear map of each axis, in pixels. The borders stay.
pub(super) struct Warp([Vec<Knot>; 2]);

impl Warp {
    /// The warp that comes near every wish: an axis, and a knot on it.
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
