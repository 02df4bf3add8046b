//! Additions, activations and gates that ride on another kernel, and the same on their own.
//!
//! The convolutions use only ReLU, which keeps every operand exact in `f16`. `elementwise` has the
//! other activations.

use sceneloom::autograd::{Convolution, Statistics};

use crate::conv::{conv, in_turn};
use crate::harness::{Case, Choice, Rows, Values, check, gpu, live, mean, random_indices};
use crate::{gather, norm};

const ROWS: Rows = live(2, 3);
const IMAGE: [usize; 3] = [5, 3, 6];
const SAME: Convolution = Convolution::same(3);

fn with_image_and_filter(case: Case) -> Case {
    case.input(ROWS, IMAGE).input(3, [3, 6, 6])
}

fn on_convolutions() -> Vec<Case> {
    let biased = |name: &str, inputs: usize| {
        Case::new(
            name,
            |on| (on.x[0].conv(on.x[1], SAME) + on.x[2] + on.x[3]).relu(),
            |on| conv(&on.x[0], &on.x[1], SAME).plus(&on.x[2]).plus(&on.x[3]).relu(),
        )
        .input(ROWS, [5, 3, inputs])
        .input(3, [3, inputs, 6])
    };
    let gated = Case::new(
        "a residual block, whose gradient is accumulated and gated",
        |on| {
            let hidden = on.x[0].relu();
            hidden.conv(on.x[1], SAME) + hidden
        },
        |on| conv(&on.x[0].relu(), &on.x[1], SAME).plus(&on.x[0].relu()),
    );
    let shared = Case::new(
        "a filter used twice, whose gradient is accumulated",
        |on| on.x[0].conv(on.x[1], SAME) + on.x[2].conv(on.x[1], SAME),
        |on| conv(&on.x[0], &on.x[1], SAME).plus(&conv(&on.x[2], &on.x[1], SAME)),
    );
    let cases = [
        biased("a bias and a vector for each image", 6).input(1, [1, 1, 6]).input(ROWS, [1, 1, 6]),
        biased("one image and a full addend", 6).input(1, IMAGE).input(ROWS, IMAGE),
        with_image_and_filter(gated),
        with_image_and_filter(shared).input(ROWS, IMAGE),
        biased("addends after a split sum", 122).input(ROWS, [1, 1, 6]).input(1, IMAGE),
    ];
    in_turn(cases.map(Case::in_halves))
}

fn on_other_kernels() -> Vec<Case> {
    vec![
        Case::new(
            "more stages than one epilogue holds",
            |on| ((on.x[0] * 0.5 + on.x[1] + on.x[2] + on.x[3]).relu() + on.x[1]).tanh().relu(),
            |on| {
                let sum = on.x[0].map(|x| 0.5 * x).plus(&on.x[1]).plus(&on.x[2]).plus(&on.x[3]);
                sum.relu().plus(&on.x[1]).map(f64::tanh).relu()
            },
        )
        .input(ROWS, IMAGE)
        .input(1, [1, 1, 6])
        .input(ROWS, IMAGE)
        .input(1, IMAGE),
        Case::new(
            "addends on both sides of a reshape",
            |on| ((on.x[0] + on.x[1]).flatten() + on.x[2] + on.x[3]).relu().reshape(3, 4, 4),
            |on| {
                let flat = on.x[0].plus(&on.x[1]).reshaped([1, 1, 48]);
                flat.plus(&on.x[2]).plus(&on.x[3]).relu().reshaped([3, 4, 4])
            },
        )
        .input(ROWS, [2, 3, 8])
        .input(1, [1, 1, 8])
        .input(ROWS, [1, 1, 48])
        .input(1, [1, 1, 48]),
        Case::new(
            "a bias on a sum in two stages",
            |on| (on.x[0].scatter_mean(on.indices[0], 3) + on.x[1]).tanh(),
            |on| gather::scatter_mean(&on.x[0], &on.indices[0], 3).plus(&on.x[1]).map(f64::tanh),
        )
        .input(live(4400, 4500), [1, 1, 5])
        .input(1, [1, 1, 5])
        .indices(live(4400, 4500), [1, 1], random_indices(4400, 3)),
        Case::new(
            "a sum of losses",
            |on| on.x[0].l1_loss(on.x[1]) + on.x[0].tanh().l1_loss(on.x[1]) * 3.0,
            |on| {
                let pairs = on.x[0].data.iter().zip(&on.x[1].data);
                Values::scalar(mean(pairs.map(|(x, y)| (x - y).abs() + 3.0 * (x.tanh() - y).abs())))
            },
        )
        .input(ROWS, IMAGE)
        .input(ROWS, IMAGE),
        // The gradient of a norm has five inputs, so this epilogue would need too many bindings.
        Case::new(
            "a norm whose input has three readers",
            |on| {
                let x = on.x[0].relu();
                x.normalize(Statistics::Instance, on.x[1]) + x * 2.0 + x
            },
            |on| {
                let x = on.x[0].relu();
                norm::normalize(&x, &norm::moments(&x, true), &on.x[1]).plus(&x.map(|x| 3.0 * x))
            },
        )
        .input(ROWS, IMAGE)
        .input(1, [1, 1, 16]),
    ]
}

pub fn cases() -> Vec<Case> {
    let unfused = Choice { fuse: false, ..Choice::SOFTWARE };
    let mut cases: Vec<Case> = on_convolutions().into_iter().chain(on_other_kernels()).collect();
    cases.iter_mut().for_each(|case| case.choices.push(unfused));
    cases
}

#[test]
fn fused_and_unfused_match_their_references() {
    check(cases());
}

#[test]
fn a_layer_is_one_dispatch() {
    use sceneloom::autograd::{Shape, Tape};
    let dispatches = |fuse| {
        let tape = Tape::new();
        let (x, bias) = (tape.input(Shape::new(2, 5, 3, 6)), tape.input(Shape::vectors(1, 6)));
        (x.conv(tape.input(Shape::new(3, 3, 6, 6)), SAME) + bias + x).relu().port();
        tape.compile_with(gpu(), Choice { fuse, ..Choice::SOFTWARE }.here()).unwrap().dispatches()
    };
    assert_eq!([true, false].map(dispatches), [1, 4]);
}
