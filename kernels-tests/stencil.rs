//! Coarse masks, drawn inside their boxes.

use crate::harness::{Case, Values, check, live};

/// Boxes that are ordinary, open on some sides, the whole image, thin, and inside out.
const MARGINS: [[f64; 4]; 5] = [
    [0.125, 0.25, 0.375, 0.0625],
    [0.0, 0.5, -0.25, 0.125],
    [-0.125; 4],
    [0.5, 0.25, 0.484375, 0.25],
    [0.75, 0.125, 0.5, 0.125],
];

/// The eight guides at a pixel, and then its logit.
fn stencil_at(vector: &[f64], side: usize, pixel: [usize; 2]) -> [f64; 9] {
    let (margins, mask) = vector.split_at(4);
    let (cells, side) = (mask.len().isqrt(), side as f64);
    let point = pixel.map(|at| (at as f64 + 0.5) / side);
    let place = [0, 1].map(|axis| {
        let [low, high] = [margins[axis], margins[axis + 2]].map(|margin| margin.max(0.0));
        (point[axis] - low) / (1.0 - low - high).max(0.03)
    });
    let tent = |axis: usize, cell: usize| {
        let among_cells = (place[axis] * cells as f64 - 0.5).clamp(0.0, cells as f64 - 1.0);
        (1.0 - (among_cells - cell as f64).abs()).max(0.0)
    };
    let value: f64 =
        (0..mask.len()).map(|k| mask[k] * tent(0, k % cells) * tent(1, k / cells)).sum();

    let reaches = [point[0], point[1], 1.0 - point[0], 1.0 - point[1]];
    let depths =
        [0, 1, 2, 3].map(|k| reaches[k] - if margins[k] > 0.0 { margins[k] } else { -0.2 });
    let depth = depths.into_iter().fold(f64::MAX, f64::min);
    let inside = (depth * side + 0.5).clamp(0.0, 1.0);
    let mask = 2.0 * inside * value - 1.0;
    let [x, y] = place.map(|along| inside * (2.0 * along.clamp(0.0, 1.0) - 1.0));
    let [left, top, right, bottom] = depths.map(|depth| (depth * side / 3.0).clamp(-1.0, 1.0));
    [mask, 2.0 * inside - 1.0, x, y, left, top, right, bottom, 2.0 * mask + 100.0 * depth.min(0.0)]
}

/// Eight channels are the guides, and one is the logits.
fn stencil(cells: usize, side: usize, channels: usize) -> Case {
    let dimensions = [MARGINS.len(), 1, 1, 4 + cells * cells];
    let masks = Values::random(dimensions, 0);
    let vectors = Values::from_fn(dimensions, |at @ [row, .., channel]| {
        MARGINS[row].get(channel).copied().unwrap_or(masks[at].abs())
    });
    Case::new(
        format!("{channels} channels of a {cells}x{cells} stencil at {side}x{side}"),
        move |on| match channels {
            8 => on.x[0].stencil_guides(side),
            _ => on.x[0].stencil_logits(side),
        },
        move |on| {
            Values::from_fn([on.x[0].rows(), side, side, channels], |[row, y, x, channel]| {
                stencil_at(on.x[0].row(row), side, [x, y])[if channels == 8 { channel } else { 8 }]
            })
        },
    )
    .given(live(MARGINS.len(), 7), vectors)
    .held()
}

pub fn cases() -> Vec<Case> {
    vec![stencil(6, 16, 8), stencil(6, 32, 1), stencil(2, 7, 8), stencil(2, 1, 1)]
}

#[test]
fn match_their_references() {
    check(cases());
}
