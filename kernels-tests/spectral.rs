//! Spectral normalisation.

use sceneloom::autograd::{Shape, Tape};
use sceneloom::gpu::Result;
use sceneloom::nn::{Mode, Weights};

use crate::harness::{Case, Choice, Values, assert_close, check, gpu};

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn unit(vector: Vec<f64>) -> Vec<f64> {
    let length = dot(&vector, &vector).sqrt();
    vector.into_iter().map(|value| value / length).collect()
}

/// The estimates of the first singular vectors, as one power iteration leaves them.
struct Singular {
    v: Vec<f64>,
    u: Vec<f64>,
}

impl Singular {
    fn iterate(filter: &Values, u: &[f64]) -> Self {
        let v = unit(filter.pixels().map(|row| dot(row, u)).collect());
        let column = |c: usize| filter.pixels().zip(&v).map(|(row, v)| row[c] * v).sum();
        Self { u: unit((0..filter.channels()).map(column).collect()), v }
    }

    fn shrink(&self, filter: &Values) -> Values {
        let sigma: f64 = filter.pixels().zip(&self.v).map(|(row, v)| v * dot(row, &self.u)).sum();
        filter.map(|weight| weight / sigma)
    }
}

/// As in Miyato and others (2018), the gradient holds the singular vectors constant.
fn spectral(dimensions: [usize; 4]) -> Case {
    let (filter, u) = (Values::random(dimensions, 0), Values::random([1, 1, 1, dimensions[3]], 1));
    let singular = Singular::iterate(&filter, &u.data);
    Case::new(
        format!("spectral norm of {dimensions:?}"),
        |on| on.x[0].spectral_norm(on.x[1]),
        move |on| singular.shrink(&on.x[0]),
    )
    .given(dimensions[0], filter)
    .given(1, u)
    .held()
}

pub fn cases() -> Vec<Case> {
    [[3, 3, 5, 7], [1, 1, 3, 1], [1, 1, 2, 300], [4, 4, 270, 6]].map(spectral).into()
}

#[test]
fn match_their_references() {
    check(cases());
}

#[test]
fn each_run_continues_the_power_iteration() -> Result<()> {
    let (filter, start) = (Values::random([3, 3, 5, 7], 0), Values::random([1, 1, 1, 7], 1));
    let tape = Tape::new();
    let u = tape.constant(Shape::vectors(1, 7), &start.to_f32());
    let shrunk = tape.constant(Shape::new(3, 3, 5, 7), &filter.to_f32()).spectral_norm(u);
    let (u, shrunk) = (u.port(), shrunk.port());
    let mut program = tape.compile_with(gpu(), Choice::GPU.here())?;

    let mut previous = start.data;
    for run in 1..=8 {
        program.run()?;
        let singular = Singular::iterate(&filter, &previous);
        assert_close(&format!("u after run {run}"), &program.read(u)?, &singular.u);
        let expected = singular.shrink(&filter).data;
        assert_close(&format!("the filter after run {run}"), &program.read(shrunk)?, &expected);
        previous = singular.u;
    }
    Ok(())
}

#[test]
fn inference_leaves_the_iteration_where_it_is() -> Result<()> {
    let (tape, weights) = (Tape::new(), Weights::random(0));
    let x = tape.input(Shape::vectors(1, 2));
    weights.scope(&tape, Mode::Inference).spectral(1.0).linear(x, 3).port();
    let before = weights.arrays()?;
    tape.compile_with(gpu(), Choice::GPU.here())?.run()?;
    assert_eq!(weights.arrays()?, before);
    Ok(())
}
