//! Batch, instance, SPADE and layer normalisation.

use sceneloom::autograd::{Shape, Statistics, Tape};
use sceneloom::gpu::Result;

use crate::harness::{
    Case, Choice, Rows, Values, assert_close, check, gpu, live, mean, random_indices,
};

const EPSILON: f64 = 1e-5;

fn paired(channels: usize) -> usize {
    2 * channels.next_multiple_of(4)
}

fn mean_and_variance(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let centre = mean(values.clone());
    [centre, mean(values.map(|value| (value - centre).powi(2)))]
}

/// The means, then the variances, of the whole batch or of each image.
pub fn moments(x: &Values, per_image: bool) -> Values {
    let (sets, half) = (if per_image { x.rows() } else { 1 }, paired(x.channels()) / 2);
    Values::from_fn([sets, 1, 1, 2 * half], |[set, _, _, at]| {
        let pixels = if per_image { x.row(set) } else { &x.data }.chunks(x.channels());
        mean_and_variance(pixels.filter_map(|pixel| pixel.get(at % half).copied()))[at / half]
    })
}

pub fn normalize(x: &Values, moments: &Values, modulation: &Values) -> Values {
    let half = paired(x.channels()) / 2;
    Values::from_fn(x.dimensions, |at @ [row, y, column, channel]| {
        let halves =
            |pairs: &Values| [0, half].map(|h| pairs.broadcast([row, y, column, h + channel]));
        let ([mean, variance], [gamma, beta]) = (halves(moments), halves(modulation));
        (x[at] - mean) / (variance + EPSILON).sqrt() * (1.0 + gamma) + beta
    })
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Batch,
    Tracking,
    Instance,
    Fixed,
}

fn norm(kind: Kind, rows: Rows, image: [usize; 3], per_pixel: bool, centre: f64) -> Case {
    let vector = [1, 1, paired(image[2])];
    let case = Case::new(
        format!("{kind:?} norm of {rows:?} of {image:?} around {centre}, per pixel: {per_pixel}"),
        move |on| {
            let statistics = match kind {
                Kind::Batch => Statistics::Batch(None),
                Kind::Tracking => Statistics::Batch(Some(on.x[1])),
                Kind::Instance => Statistics::Instance,
                Kind::Fixed => Statistics::Fixed(on.x[1]),
            };
            on.x[0].normalize(statistics, on.x[2])
        },
        move |on| {
            let moments = match kind {
                Kind::Batch | Kind::Tracking => moments(&on.x[0], false),
                Kind::Instance => moments(&on.x[0], true),
                Kind::Fixed => on.x[1].clone(),
            };
            normalize(&on.x[0], &moments, &on.x[2])
        },
    );
    let case = case.input(rows, image).ranging(centre - 1.0, centre + 1.0);
    let case = case.input(1, vector).ranging(0.2, 2.0).held();
    if per_pixel {
        case.input(rows, [image[0], image[1], vector[2]])
    } else {
        case.input(1, vector)
    }
}

/// Some of its places name no block.
fn in_blocks(rows: Rows, grid: [usize; 2], side: usize, channels: usize, blocks: Rows) -> Case {
    let [down, across] = grid;
    Case::new(
        format!("norm of {rows:?} of {grid:?} blocks of {side}x{side}x{channels} from {blocks:?}"),
        |on| on.x[0].normalize_in_blocks(on.x[1], on.x[2], on.indices[0]),
        move |on| {
            let whole = [on.rows(rows), down * side, across * side, paired(channels)];
            let modulation = Values::from_fn(whole, |[row, y, x, channel]| {
                let block = on.indices[0][(row * down + y / side) * across + x / side];
                on.x[2][[block.min(on.rows(blocks) - 1), y % side, x % side, channel]]
            });
            normalize(&on.x[0], &on.x[1], &modulation)
        },
    )
    .input(rows, [down * side, across * side, channels])
    .held()
    .input(1, [1, 1, paired(channels)])
    .ranging(0.2, 2.0)
    .held()
    .input(blocks, [side, side, paired(channels)])
    .held()
    .indices(rows, grid, random_indices(rows.live() * down * across, blocks.live()))
}

fn layer_norm(rows: Rows, image: [usize; 3]) -> Case {
    Case::new(
        format!("layer norm of {image:?}"),
        |on| on.x[0].layer_norm(),
        |on| {
            let data = on.x[0].pixels().flat_map(|pixel| {
                let [mean, variance] = mean_and_variance(pixel.iter().copied());
                pixel.iter().map(move |x| (x - mean) / (variance + EPSILON).sqrt())
            });
            Values { data: data.collect(), ..on.x[0] }
        },
    )
    .input(rows, image)
}

pub fn cases() -> Vec<Case> {
    let mut cases = vec![
        norm(Kind::Batch, live(7, 9), [1, 1, 10], false, 0.0),
        norm(Kind::Instance, 1.into(), [3, 5, 4], false, 0.0),
        norm(Kind::Batch, 1.into(), [3, 5, 1], true, 0.0),
        // A variance from raw sums of squares would drown in this mean.
        norm(Kind::Batch, live(3, 4), [5, 7, 6], false, 30.0),
        in_blocks(live(2, 3), [5, 3], 3, 10, live(7, 9)),
        in_blocks(1.into(), [2, 4], 8, 8, 3.into()),
        layer_norm(live(5, 8), [1, 1, 64]),
        layer_norm(1.into(), [3, 2, 7]),
        layer_norm(live(2, 3), [1, 2, 13]).ranging(29.0, 31.0),
    ];
    for kind in [Kind::Batch, Kind::Tracking, Kind::Instance, Kind::Fixed] {
        for per_pixel in [false, true] {
            cases.push(norm(kind, live(3, 4), [3, 5, 6], per_pixel, 0.5));
            // Large enough for sums in two stages.
            cases.push(norm(kind, live(2, 3), [65, 67, 3], per_pixel, 0.5));
        }
    }
    cases
}

#[test]
fn match_their_references() {
    check(cases());
}

#[test]
fn running_moments_follow_the_batches_that_have_any() -> Result<()> {
    for (choice, side) in Choice::BOTH.into_iter().flat_map(|choice| [(choice, 3), (choice, 47)]) {
        let tape = Tape::new();
        let rows = tape.rows(3);
        let x = tape.input(Shape::new(rows, side, side, 3));
        let mut expected = Values::random([1, 1, 1, 8], 0);
        let running = tape.constant(Shape::vectors(1, 8), &expected.to_f32());
        // Nothing reads the result, and the moments must move all the same.
        x.normalize(Statistics::Batch(Some(running)), tape.input(running.shape()));
        let (x, running) = (x.port(), running.port());
        let mut program = tape.compile_with(gpu(), choice.here())?;

        for (run, (images, finite)) in (1..).zip([(2, true), (0, true), (1, false), (3, true)]) {
            let batch = Values::random([images, side, side, 3], run);
            let batch = batch.map(|x| if finite { x + 2.0 } else { f64::INFINITY });
            program.set_rows(rows, images)?;
            program.write(x, &batch.to_f32())?;
            program.run()?;
            if images > 0 && finite {
                let (measured, count) = (moments(&batch, false), (images * side * side) as f64);
                let unbiased = |at: [usize; 4]| if at[3] < 4 { 1.0 } else { count / (count - 1.0) };
                expected = Values::from_fn(expected.dimensions, |at| {
                    0.9 * expected[at] + 0.1 * measured[at] * unbiased(at)
                });
            }
            let name = format!("the moments after run {run} [{choice}]");
            assert_close(&name, &program.read(running)?, &expected.data);
        }
    }
    Ok(())
}
