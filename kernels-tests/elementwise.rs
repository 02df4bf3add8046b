//! Scaling, activations, broadcast additions, and the sums that are their gradients.

use sceneloom::autograd::{Activation, Shape, Tape};
use sceneloom::gpu::Result;

use crate::harness::{Case, Choice, Rows, Values, check, gpu, live, mean};

fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::Relu => x.max(0.0),
        Activation::LeakyRelu => x.max(0.2 * x),
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Activation::Tanh => x.tanh(),
    }
}

fn activations() -> impl Iterator<Item = Case> {
    use Activation::{LeakyRelu, Relu, Sigmoid, Tanh};
    [Relu, LeakyRelu, Sigmoid, Tanh].into_iter().flat_map(|activation| {
        let within = move |reach: f64| {
            Case::new(
                format!("{activation:?} within {reach}"),
                move |on| on.x[0].activate(activation),
                move |on| on.x[0].map(|x| activate(activation, x)),
            )
            .input(live(3, 4), [7, 5, 7])
            .ranging(-reach, reach)
        };
        // The second is far enough out for `exp` to overflow.
        [within(3.0), within(200.0).held()]
    })
}

fn add(name: &str, rows: Rows, image: [usize; 3]) -> Case {
    let name = format!("{rows:?} of {image:?} plus {name}");
    Case::new(name, |on| on.x[0] + on.x[1], |on| on.x[0].plus(&on.x[1])).input(rows, image)
}

/// The sizes take the gradients' sums from one invocation, through teams, to two stages.
fn additions() -> impl Iterator<Item = Case> {
    let sizes = [
        (Rows::Fixed(1), [1, 3, 1]),
        (live(3, 5), [5, 3, 10]),
        (live(2, 3), [67, 71, 5]),
        (live(4400, 4500), [1, 2, 3]),
    ];
    sizes.into_iter().flat_map(|(rows, image)| {
        [
            add("its like", rows, image).input(rows, image),
            add("a bias", rows, image).input(1, [1, 1, image[2]]),
            add("a vector for each row", rows, image).input(rows, [1, 1, image[2]]),
            add("an image", rows, image).input(1, image),
        ]
    })
}

/// Each of its three chains repeats z = a z + b, with a and b the first two channels of a quad.
fn fma_ceiling() -> Case {
    Case::new(
        "the fma ceiling",
        |on| on.x[0].fma_ceiling(2).0,
        |on| {
            Values::from_fn(on.x[0].dimensions, |[row, ..]| {
                3.0 * on.x[0].row(row)[1] / (1.0 - on.x[0].row(row)[0])
            })
        },
    )
    .input(live(300, 310), [1, 1, 4])
    .ranging(-0.5, 0.5)
    .held()
}

pub fn cases() -> Vec<Case> {
    let others = [
        fma_ceiling(),
        Case::new("scaling", |on| on.x[0] * -2.5, |on| on.x[0].map(|x| -2.5 * x))
            .input(live(2, 3), [9, 11, 13]),
        Case::new("exp", |on| on.x[0].exp(), |on| on.x[0].map(f64::exp))
            .input(live(2, 3), [3, 5, 7])
            .ranging(-3.0, 3.0),
        Case::new(
            "a product",
            |on| on.x[0] * on.x[1],
            |on| Values::from_fn(on.x[0].dimensions, |at| on.x[0][at] * on.x[1][at]),
        )
        .input(live(2, 3), [3, 5, 7])
        .input(live(2, 3), [3, 5, 7]),
        Case::new(
            "each image's mean",
            |on| on.x[0].global_average(),
            |on| {
                Values::from_fn([on.x[0].rows(), 1, 1, 7], |[row, .., channel]| {
                    mean(on.x[0].row(row)[channel..].iter().step_by(7).copied())
                })
            },
        )
        .input(live(2, 3), [3, 5, 7]),
        Case::new("a tensor plus itself", |on| on.x[0] + on.x[0], |on| on.x[0].map(|x| 2.0 * x))
            .input(1, [3, 3, 2]),
        Case::new("reshaping", |on| on.x[0].reshape(1, 3, 8), |on| on.x[0].reshaped([1, 3, 8]))
            .input(live(2, 3), [3, 2, 4]),
    ];
    activations().chain(additions()).chain(others).collect()
}

#[test]
fn match_their_references() {
    check(cases());
}

#[test]
fn no_gradient_passes_a_detached_tensor() -> Result<()> {
    let tape = Tape::new();
    let [x, seed] = [[2.0, -3.0], [1.0; 2]].map(|v| tape.constant(Shape::vectors(1, 2), &v));
    let square = x * x.detach();
    let ports = [square, tape.gradients(square, seed, &[x])[0].unwrap()].map(|t| t.port());
    let mut program = tape.compile_with(gpu(), Choice::GPU.here())?;
    program.run()?;
    assert_eq!([program.read(ports[0])?, program.read(ports[1])?], [[4.0, 9.0], [2.0, -3.0]]);
    Ok(())
}
