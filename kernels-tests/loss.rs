//! Losses.

use sceneloom::autograd::Verdict;

use crate::harness::{Case, Rows, Values, check, groups, live, mean, members, random_indices};

/// For sums by one invocation, by a team, and in two stages.
const SIZES: [(Rows, [usize; 3]); 3] =
    [(Rows::Fixed(1), [1, 3, 1]), (live(3, 5), [3, 2, 6]), (live(2, 3), [41, 43, 7])];

fn l1(x: &Values, y: &Values) -> impl Iterator<Item = f64> {
    x.data.iter().zip(&y.data).map(|(x, y)| (x - y).abs())
}

fn distances(rows: Rows, image: [usize; 3]) -> [Case; 2] {
    let scenes = live(2, 7);
    [
        Case::new(
            format!("L1 of {image:?}"),
            |on| on.x[0].l1_loss(on.x[1]),
            |on| Values::scalar(mean(l1(&on.x[0], &on.x[1]))),
        ),
        Case::new(
            format!("L1 of {image:?}, over a live divisor"),
            move |on| on.x[0].l1_loss_per(on.x[1], on.rows(scenes) * 3),
            move |on| {
                let divisor = (3 * on.rows(scenes)).max(1) as f64;
                Values::scalar(l1(&on.x[0], &on.x[1]).sum::<f64>() / divisor)
            },
        ),
    ]
    .map(|case| case.input(rows, image).input(rows, image))
}

fn adversarial(rows: Rows, image: [usize; 3], verdict: Verdict) -> [Case; 3] {
    let sign = if verdict == Verdict::Real { 1.0 } else { -1.0 };
    let mean_of = move |x: &Values, cost: fn(f64) -> f64| {
        Values::scalar(mean(x.data.iter().map(|x| cost(sign * x))))
    };
    let name = |loss: &str| format!("{loss} loss of {image:?} as {verdict:?}");
    [
        Case::new(
            name("hinge"),
            move |on| on.x[0].hinge_loss(verdict),
            move |on| mean_of(&on.x[0], |x| (1.0 - x).max(0.0)),
        ),
        Case::new(
            name("logistic"),
            move |on| on.x[0].logistic_loss(verdict),
            move |on| mean_of(&on.x[0], |x| (-x).exp().ln_1p()),
        ),
        Case::new(
            name("linear"),
            move |on| on.x[0].linear_loss(verdict),
            move |on| mean_of(&on.x[0], |x| -x),
        ),
    ]
    .map(|case| case.input(rows, image).ranging(-2.0, 4.0))
}

fn squares(rows: Rows, image: [usize; 3]) -> [Case; 4] {
    let least_squares = |verdict, level: f64| {
        Case::new(
            format!("least squares as {verdict:?}"),
            move |on| on.x[0].least_squares_loss(verdict),
            move |on| Values::scalar(mean(on.x[0].map(|x| (x - level).powi(2)).data)),
        )
    };
    [
        least_squares(Verdict::Real, 1.0),
        least_squares(Verdict::Fake, 0.0),
        Case::new(
            "the mean squared difference",
            |on| on.x[0].squared_loss(on.x[1]),
            |on| Values::scalar(mean(l1(&on.x[0], &on.x[1]).map(|distance| distance.powi(2)))),
        )
        .input(rows, image),
        Case::new(
            "the divergence from a standard normal",
            |on| on.x[0].gaussian_divergence(on.x[1]),
            |on| {
                Values::scalar(mean((0..on.x[0].rows()).map(|row| {
                    let moments = on.x[0].row(row).iter().zip(on.x[1].row(row));
                    moments.map(|(mean, log)| (mean * mean + log.exp() - log - 1.0) / 2.0).sum()
                })))
            },
        )
        .input(rows, image),
    ]
    .map(|case| case.input(rows, image))
}

fn cross_entropy(rows: Rows, [height, width, channels]: [usize; 3]) -> Case {
    Case::new(
        format!("cross-entropy of {height}x{width} over {channels} classes"),
        |on| on.x[0].cross_entropy(on.indices[0]),
        move |on| {
            Values::scalar(mean(on.x[0].pixels().zip(&on.indices[0]).map(|(logits, &label)| {
                let chosen = logits[label.min(channels - 1)];
                logits.iter().map(|logit| (logit - chosen).exp()).sum::<f64>().ln()
            })))
        },
    )
    .input(rows, [height, width, channels])
    .indices(rows, [height, width], random_indices(rows.live() * height * width, channels))
}

fn coverage(lengths: &[usize], height: usize, width: usize) -> Case {
    let objects = lengths.iter().sum();
    let (rows, scenes) = (live(objects, objects + 2), live(lengths.len(), lengths.len() + 1));
    Case::new(
        format!("coverage of {height}x{width} by groups of {lengths:?}"),
        move |on| on.x[0].coverage_loss(on.groups(), on.rows(scenes), 0.4),
        move |on| {
            let all = (0..on.rows(rows)).map(|row| (row, members(&on.indices[0], row)));
            let scenes = all.filter(|(row, scene)| *row == scene.start).map(|(_, scene)| scene);
            Values::scalar(mean(scenes.map(|scene| {
                mean((0..height * width).map(|pixel| {
                    let sum: f64 = scene.clone().map(|row| on.x[0].row(row)[pixel]).sum();
                    (1.0 - sum).max(0.0) + 0.4 * (sum - 1.0).max(0.0)
                }))
            })))
        },
    )
    .input(rows, [1, height, width])
    .ranging(0.0, 0.7)
    .indices(rows, [1, 2], groups(lengths))
}

const MARGIN: f64 = 0.06;

fn violation(subject: &[f64], object: &[f64], relation: usize) -> f64 {
    let (right, down) = (subject[0] - object[0], subject[1] - object[1]);
    let insets = [4, 5, 6, 7].map(|side| subject[side] - object[side]);
    let outsets = insets.map(|inset| -inset);
    let direction = |along: f64, across: f64| {
        let containment = |sides: [f64; 4]| sides.into_iter().fold(f64::MAX, f64::min).max(0.0);
        (MARGIN - (along - across.abs())).max(0.0) + containment(insets) + containment(outsets)
    };
    let within = |sides: [f64; 4]| sides.iter().map(|side| (MARGIN - side).max(0.0)).sum();
    match relation {
        0 => direction(-right, down),
        1 => direction(right, down),
        2 => direction(-down, right),
        3 => direction(down, right),
        4 => within(insets),
        _ => within(outsets),
    }
}

fn relations(rows: Rows) -> Case {
    Case::new(
        format!("the relations of {rows:?}"),
        |on| on.x[0].relation_loss(on.indices[0], MARGIN as f32),
        |on| {
            let pairs = on.x[0].data.chunks(16).zip(&on.indices[0]);
            Values::scalar(mean(pairs.map(|(pair, &kind)| violation(pair, &pair[8..], kind))))
        },
    )
    .input(rows, [1, 2, 8])
    .ranging(0.0, 1.0)
    .indices(rows, [1, 1], random_indices(rows.live(), 6))
}

pub fn cases() -> Vec<Case> {
    let mut cases = vec![
        cross_entropy(1.into(), [1, 3, 4]),
        cross_entropy(live(9, 12), [1, 1, 6]).ranging(-4.0, 4.0),
        cross_entropy(live(2, 3), [41, 43, 5]),
        // Logits whose `exp` overflows, or leaves the padding's zeros far ahead.
        cross_entropy(live(9, 12), [1, 1, 6]).ranging(-200.0, 200.0).held(),
        cross_entropy(live(9, 12), [1, 1, 6]).ranging(-104.0, -96.0),
        coverage(&[3, 1, 4], 3, 4),
        coverage(&[2, 5], 45, 48),
        relations(3.into()),
        relations(live(100, 120)),
        relations(live(4400, 4500)),
    ];
    for (rows, image) in SIZES {
        cases.extend(distances(rows, image));
        cases.extend(adversarial(rows, image, Verdict::Real));
        cases.extend(adversarial(rows, image, Verdict::Fake));
    }
    cases.extend(squares(live(3, 5), [3, 2, 6]));
    let confident = adversarial(live(3, 5), [3, 2, 6], Verdict::Real);
    cases.extend(confident.map(|case| case.ranging(-100.0, 0.0).held()));
    cases
}

#[test]
fn match_their_references() {
    check(cases());
}
