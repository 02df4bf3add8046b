//! Changes of resolution.

use crate::harness::{Case, Rows, Values, check, live, mean};

fn resized(x: &Values, side: impl Fn(usize) -> usize, value: impl Fn([usize; 4]) -> f64) -> Values {
    let [rows, height, width, channels] = x.dimensions;
    Values::from_fn([rows, side(height), side(width), channels], value)
}

fn nearest(factor: usize) -> Case {
    Case::new(
        format!("repeating by {factor}"),
        move |on| on.x[0].upsample_nearest(factor),
        move |on| {
            let value = |[row, y, x, c]: [usize; 4]| on.x[0][[row, y / factor, x / factor, c]];
            resized(&on.x[0], |side| side * factor, value)
        },
    )
}

fn pool(factor: usize) -> Case {
    Case::new(
        format!("pooling by {factor}"),
        move |on| on.x[0].average_pool(factor),
        move |on| {
            let value = |[row, y, x, c]: [usize; 4]| {
                let block = (0..factor * factor).map(|i| (i / factor, i % factor));
                mean(block.map(|(dy, dx)| on.x[0][[row, y * factor + dy, x * factor + dx, c]]))
            };
            resized(&on.x[0], |side| side / factor, value)
        },
    )
}

fn maximum() -> Case {
    Case::new(
        "the maximum of each block",
        |on| on.x[0].max_pool(),
        |on| {
            let value = |[row, y, x, c]: [usize; 4]| {
                let block = (0..4).map(|i| on.x[0][[row, 2 * y + i / 2, 2 * x + i % 2, c]]);
                block.fold(f64::MIN, f64::max)
            };
            resized(&on.x[0], |side| side / 2, value)
        },
    )
}

/// The two pixels of a side on either hand of a pixel of the doubled side, with their weights.
fn neighbours(doubled: usize, side: usize) -> [(usize, f64); 2] {
    let place = ((doubled as f64 + 0.5) / 2.0 - 0.5).clamp(0.0, (side - 1) as f64);
    [(place.floor() as usize, 1.0 - place.fract()), (place.ceil() as usize, place.fract())]
}

fn bilinear(rows: Rows, image @ [height, width, _]: [usize; 3]) -> Case {
    Case::new(
        format!("doubling {image:?} bilinearly"),
        |on| on.x[0].upsample_bilinear(),
        move |on| {
            let value = |[row, y, x, c]: [usize; 4]| {
                let line =
                    |y| neighbours(x, width).map(|(x, share)| share * on.x[0][[row, y, x, c]]);
                neighbours(y, height)
                    .map(|(y, share)| share * (line(y)[0] + line(y)[1]))
                    .iter()
                    .sum()
            };
            resized(&on.x[0], |side| 2 * side, value)
        },
    )
    .input(rows, image)
}

pub fn cases() -> Vec<Case> {
    vec![
        nearest(1).input(2, [2, 3, 4]),
        nearest(2).input(live(2, 3), [5, 7, 9]),
        nearest(3).input(1, [2, 1, 3]),
        pool(2).input(live(2, 3), [10, 14, 9]),
        pool(3).input(1, [6, 3, 3]),
        pool(8).input(2, [8, 16, 4]),
        maximum().input(live(2, 3), [6, 10, 5]),
        maximum().input(1, [2, 2, 4]),
        bilinear(live(2, 3), [5, 7, 9]),
        bilinear(1.into(), [1, 1, 4]),
        bilinear(2.into(), [1, 2, 3]),
    ]
}

#[test]
fn match_their_references() {
    check(cases());
}
