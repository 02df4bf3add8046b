//! Changes of resolution.

use sceneloom::autograd::{Convolution, Pooling};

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

fn windows(pooling: Pooling, [kernel, stride, padding]: [usize; 3], image: [usize; 3]) -> Case {
    let window = Convolution { kernel, stride, padding };
    let along = move |at: usize, side| {
        (at * stride).saturating_sub(padding)..(at * stride + kernel - padding).min(side)
    };
    Case::new(
        format!("{pooling:?} of {window:?}"),
        move |on| on.x[0].pool(pooling, window),
        move |on| {
            let value = |[row, y, x, c]: [usize; 4]| {
                let line = |y| along(x, image[1]).map(move |x| on.x[0][[row, y, x, c]]);
                let inside = along(y, image[0]).flat_map(line);
                match pooling {
                    Pooling::Max => inside.fold(f64::MIN, f64::max),
                    Pooling::Mean => inside.sum::<f64>() / (kernel * kernel) as f64,
                    Pooling::MeanInside => mean(inside),
                }
            };
            resized(&on.x[0], |side| (side + 2 * padding - kernel) / stride + 1, value)
        },
    )
    .input(live(2, 3), image)
}

fn reflect(margin: usize, image @ [height, width, _]: [usize; 3]) -> Case {
    let mirrored = move |at: usize, side: usize| match at.abs_diff(margin) {
        at if at >= side => 2 * (side - 1) - at,
        at => at,
    };
    Case::new(
        format!("a mirrored margin of {margin} around {image:?}"),
        move |on| on.x[0].pad_reflect(margin),
        move |on| {
            let value = |[row, y, x, c]: [usize; 4]| {
                on.x[0][[row, mirrored(y, height), mirrored(x, width), c]]
            };
            resized(&on.x[0], |side| side + 2 * margin, value)
        },
    )
    .input(live(2, 3), image)
}

/// The two pixels of the `old` side on either hand of a pixel of the `new` one, with their weights.
fn neighbours(at: usize, old: usize, new: usize) -> [(usize, f64); 2] {
    let place = ((at as f64 + 0.5) * old as f64 / new as f64 - 0.5).clamp(0.0, (old - 1) as f64);
    [(place.floor() as usize, 1.0 - place.fract()), (place.ceil() as usize, place.fract())]
}

fn interpolated(old: &Values, height: usize, width: usize) -> Values {
    let [rows, old_height, old_width, channels] = old.dimensions;
    Values::from_fn([rows, height, width, channels], |[row, y, x, c]| {
        let line =
            |y| neighbours(x, old_width, width).map(|(x, share)| share * old[[row, y, x, c]]);
        let lines = neighbours(y, old_height, height);
        lines.map(|(y, share)| share * (line(y)[0] + line(y)[1])).iter().sum()
    })
}

fn bilinear(rows: Rows, image @ [height, width, _]: [usize; 3]) -> Case {
    Case::new(
        format!("doubling {image:?} bilinearly"),
        |on| on.x[0].upsample_bilinear(),
        move |on| interpolated(&on.x[0], 2 * height, 2 * width),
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
        windows(Pooling::Max, [3, 2, 0], [8, 7, 5]).held(),
        windows(Pooling::Max, [3, 1, 1], [4, 5, 5]).ranging(-3.0, -1.0).held(),
        windows(Pooling::Max, [3, 3, 0], [3, 6, 5]),
        windows(Pooling::Mean, [3, 1, 1], [4, 5, 5]),
        // Some pixels are in no window.
        windows(Pooling::Mean, [2, 3, 0], [7, 6, 5]),
        windows(Pooling::MeanInside, [3, 2, 1], [8, 7, 5]),
        reflect(1, [5, 6, 5]),
        // Both mirrors show the middle pixels.
        reflect(3, [4, 5, 5]),
        reflect(0, [1, 2, 5]),
        Case::new("resizing", |on| on.x[0].resize(13, 4), |on| interpolated(&on.x[0], 13, 4))
            .input(live(2, 3), [5, 11, 5])
            .held(),
        bilinear(live(2, 3), [5, 7, 9]),
        bilinear(1.into(), [1, 1, 4]),
        bilinear(2.into(), [1, 2, 3]),
    ]
}

#[test]
fn match_their_references() {
    check(cases());
}
