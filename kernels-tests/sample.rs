//! Crops and warps through boxes.

use crate::harness::{Case, Rows, Values, check, live};

/// The whole, a part, one that overhangs, one that is mirrored, and one without width.
const BOXES: [[f32; 4]; 5] = [
    [0.0, 0.0, 1.0, 1.0],
    [0.21, 0.1, 0.64, 0.83],
    [-0.3, 0.45, 0.7, 1.4],
    [0.9, 0.2, 0.3, 0.7],
    [0.4, 0.2, 0.4, 0.9],
];
const ROWS: Rows = live(BOXES.len(), 7);

fn boxes() -> Values {
    Values::from_fn([BOXES.len(), 1, 1, 4], |[row, .., corner]| BOXES[row][corner].into())
}

/// A channel of an image at a point given in shares of its sides, across and down.
fn sample(images: &Values, row: usize, channel: usize, point: [f64; 2]) -> f64 {
    let [_, height, width, _] = images.dimensions;
    let share = |at: usize, point: f64, side: usize| {
        (1.0 - (point * (side - 1) as f64 - at as f64).abs()).max(0.0)
    };
    let pixels = (0..height).flat_map(|y| (0..width).map(move |x| (y, x)));
    pixels
        .map(|(y, x)| {
            share(x, point[0], width) * share(y, point[1], height) * images[[row, y, x, channel]]
        })
        .sum()
}

fn fraction(at: usize, side: usize) -> f64 {
    at as f64 / (side - 1).max(1) as f64
}

fn crop(side: usize) -> Case {
    Case::new(
        format!("crops of {side}x{side}"),
        move |on| on.x[0].crop(on.x[1], on.indices[0], side),
        move |on| {
            Values::from_fn([on.rows(ROWS), side, side, 5], |[row, y, x, channel]| {
                let corners = on.x[1].row(row);
                let point = [(0, x), (1, y)].map(|(axis, at)| {
                    corners[axis] + (corners[axis + 2] - corners[axis]) * fraction(at, side)
                });
                sample(&on.x[0], on.indices[0][row].min(2), channel, point)
            })
        },
    )
    .input(live(3, 4), [7, 9, 5])
    .given(ROWS, boxes())
    .held()
    // No box names the second image, and one names an image that is not live.
    .indices(ROWS, [1, 1], vec![2, 0, 0, 3, 0])
}

fn warp(mask: usize, side: usize) -> Case {
    Case::new(
        format!("masks of {mask}x{mask} on planes of {side}x{side}"),
        move |on| on.x[0].warp(on.x[1], side),
        move |on| {
            Values::from_fn([on.rows(ROWS), 1, side, side], |[row, _, y, x]| {
                let corners = on.x[1].row(row);
                let point = [(0, x), (1, y)].map(|(axis, at)| {
                    (fraction(at, side) - corners[axis]) / (corners[axis + 2] - corners[axis])
                });
                if point[0].is_finite() { sample(&on.x[0], row, 0, point) } else { 0.0 }
            })
        },
    )
    .input(ROWS, [mask, mask, 1])
    .given(ROWS, boxes())
    .held()
}

pub fn cases() -> Vec<Case> {
    vec![crop(1), crop(4), crop(13), warp(4, 16), warp(7, 4)]
}

#[test]
fn match_their_references() {
    check(cases());
}
