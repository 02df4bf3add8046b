//! Polygon filling that matches pycocotools pixel for pixel.
//!
//! pycocotools snaps vertices to a grid five times finer than the pixels, walks each side on that
//! grid, and toggles the mask wherever the walk crosses the centre of a column. Here each crossing
//! is solved for directly, so a vertex far outside the image costs nothing.

use std::ops::Range;

use super::mask::check_run_count;

const FINE: i64 = 5;
/// Keeps differences of coordinates exact in an `f64`.
const FARTHEST: f64 = 1e12;

type Point = [i64; 2];

/// The union of `rings` in an image of `shape`, as ordered ranges of column-major indices.
/// Rings of fewer than three points enclose nothing.
pub fn fill(rings: &[Vec<f64>], shape: [usize; 2]) -> Result<Vec<Range<usize>>, String> {
    let mut runs = Vec::new();
    for ring in rings.iter().filter(|ring| ring.len() >= 6) {
        let points = snapped(ring);
        let mut toggles = Vec::new();
        for (&from, &to) in points.iter().zip(points.iter().cycle().skip(1)) {
            toggles.extend(crossings(from, to, shape));
            check_run_count(2 * runs.len() + toggles.len())?;
        }
        toggles.sort_unstable();
        runs.extend(toggles.as_chunks().0.iter().map(|&[start, end]| start..end));
    }
    runs.retain(|run| !run.is_empty());
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|next, run| {
        let joined = next.start <= run.end;
        if joined {
            run.end = run.end.max(next.end);
        }
        joined
    });
    Ok(runs)
}

fn snapped(ring: &[f64]) -> Vec<Point> {
    let snap = |coordinate: f64| (FINE as f64 * coordinate.clamp(-FARTHEST, FARTHEST) + 0.5) as i64;
    ring.as_chunks().0.iter().map(|point| point.map(snap)).collect()
}

/// A side as a walk along its longer axis, from its lower end on that axis.
struct Walk {
    start: Point,
    axis: usize,
    steps: i64,
    slope: f64,
}

impl Walk {
    fn new(from: Point, to: Point) -> Self {
        let axis = usize::from(from[1].abs_diff(to[1]) > from[0].abs_diff(to[0]));
        let (start, end) = if from[axis] <= to[axis] { (from, to) } else { (to, from) };
        let steps = end[axis] - start[axis];
        Self {
            start,
            axis,
            steps,
            slope: (end[1 - axis] - start[1 - axis]) as f64 / steps.max(1) as f64,
        }
    }

    fn point(&self, step: i64) -> Point {
        let mut point = [self.start[self.axis] + step; 2];
        point[1 - self.axis] =
            (self.start[1 - self.axis] as f64 + self.slope * step as f64 + 0.5) as i64;
        point
    }

    /// The step after which the walk passes between fine columns `x` and `x + 1`, as it must.
    fn step_before(&self, x: i64) -> i64 {
        if self.axis == 0 {
            return x - self.start[0];
        }
        let starts_left = self.start[0] <= x;
        let (mut before, mut after) = (0, self.steps);
        while after - before > 1 {
            let middle = before.midpoint(after);
            if (self.point(middle)[0] <= x) == starts_left {
                before = middle
            } else {
                after = middle
            }
        }
        before
    }
}

/// The index at which a side toggles the mask, in each column whose centre it crosses.
fn crossings(from: Point, to: Point, [width, height]: [usize; 2]) -> impl Iterator<Item = usize> {
    // The number of pixel centres, which are at 2, 7, 12 and so on, before a fine coordinate.
    let centres_before =
        |fine: i64, side: usize| (fine + 2).div_euclid(FINE).clamp(0, side as i64) as usize;
    let walk = Walk::new(from, to);
    let columns =
        centres_before(from[0].min(to[0]), width)..centres_before(from[0].max(to[0]), width);
    columns.map(move |column| {
        let step = walk.step_before(FINE * column as i64 + 2);
        let y = walk.point(step)[1].min(walk.point(step + 1)[1]);
        column * height + centres_before(y, height)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::rle;
    use super::*;

    /// The definition: visit every point of every side, and scan the toggles.
    fn fill_by_walking(ring: &[f64], [width, height]: [usize; 2]) -> Vec<bool> {
        let points = snapped(ring);
        let mut outline = Vec::new();
        for (k, &from) in points.iter().enumerate() {
            let walk = Walk::new(from, points[(k + 1) % points.len()]);
            let directed = |step| {
                if walk.start == from { step } else { walk.steps - step }
            };
            outline.extend((0..=walk.steps).map(|step| walk.point(directed(step))));
        }
        let mut toggles = vec![false; width * height + 1];
        for pair in outline.windows(2).filter(|pair| pair[0][0] != pair[1][0]) {
            let [x, y] = [0, 1].map(|axis| pair[0][axis].min(pair[1][axis]));
            if x % 5 == 2 && x / 5 < width as i64 {
                let row = ((y - 2) as f64 / 5.0).clamp(0.0, height as f64).ceil();
                toggles[x as usize / 5 * height + row as usize] ^= true;
            }
        }
        let flip = |inside: &mut bool, toggle: &bool| {
            *inside ^= toggle;
            Some(*inside)
        };
        toggles.iter().scan(false, flip).collect()
    }

    #[test]
    fn a_triangle_from_pycocotools() {
        let expected = rle::foreground(&[8, 1, 6, 3, 4, 5, 2, 3, 4, 2, 5, 1, 12], 56);
        assert_eq!(fill(&[vec![0.5, 0.5, 7.2, 1.3, 3.4, 5.8]], [8, 7]), expected);
    }

    #[test]
    fn vertices_may_be_very_far_outside() {
        let runs = fill(&[vec![-1e300, -1e9, 1e9, -1e9, 2.0, 1e15]], [4, 3]).unwrap();
        assert!(runs.into_iter().flatten().eq(0..12));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn solving_for_crossings_equals_walking(
            rings in prop::collection::vec(prop::collection::vec([-8.0..28.0, -8.0..24.0], 3..8), 1..4)
        ) {
            let rings: Vec<Vec<f64>> = rings.iter().map(|points| points.concat()).collect();
            let walked: Vec<_> = rings.iter().map(|ring| fill_by_walking(ring, [20, 16])).collect();
            let expected: Vec<_> = (0..=320).filter(|&at| walked.iter().any(|mask| mask[at])).collect();
            let found: Vec<_> = fill(&rings, [20, 16]).unwrap().into_iter().flatten().collect();
            prop_assert_eq!(found, expected);
        }
    }
}
