//! What a case should give: its reference's output, and that reference's finite differences.

use super::case::{OnHost, to_halves};
use super::tolerance::{Error, root_mean_square};
use super::{Case, Values};

/// Small enough that a step rarely crosses a kink, such as ReLU's.
const STEP: f64 = 1e-7;
const DIRECTIONS: u64 = 2;
const ELEMENTS: usize = 4;

/// The derivative of `seed` . `output` by one input, along `direction`.
struct Probe {
    name: String,
    direction: Vec<f64>,
    derivative: f64,
}

pub struct Expected {
    pub inputs: OnHost,
    pub seed: Values,
    pub output: Values,
    /// For each differentiated input.
    probes: Vec<Vec<Probe>>,
}

impl Expected {
    pub fn new(case: &Case, empty: bool) -> Self {
        let inputs = case.on_host(empty);
        let output = (case.reference)(&inputs);
        let seed = to_halves(&Values::random(output.dimensions, u64::MAX));
        let mut expected = Self { inputs, seed, output, probes: Vec::new() };
        expected.probes = case.differentiated().map(|x| expected.probe(case, x)).collect();
        expected
    }

    /// Random signs weigh every element of a gradient at once, so one wrong element among many
    /// thousands shows. Single elements, the first and last among them, are held more tightly.
    fn probe(&self, case: &Case, input: usize) -> Vec<Probe> {
        let x = &self.inputs.x[input];
        let signs = (0..DIRECTIONS).map(|n| {
            let direction = Values::random(x.dimensions, u64::MAX / 2 + n).map(f64::signum);
            (format!("gradient {input} along direction {n}"), direction.data)
        });
        let elements = (0..ELEMENTS.min(x.data.len())).map(|n| {
            let element = n * (x.data.len() - 1) / (ELEMENTS - 1);
            let direction = (0..x.data.len()).map(|i| f64::from(i == element));
            (format!("gradient {input}[{element}]"), direction.collect())
        });
        let probes = signs.chain(elements).map(|(name, direction)| {
            let [ahead, behind] = [STEP, -STEP].map(|step| {
                let mut moved = self.inputs.clone();
                moved.x[input].data.iter_mut().zip(&direction).for_each(|(x, d)| *x += step * d);
                (case.reference)(&moved).data
            });
            let slopes = ahead.iter().zip(&behind).map(|(a, b)| (a - b) / (2.0 * STEP));
            Probe { name, derivative: dot(slopes, &self.seed.data), direction }
        });
        probes.collect()
    }

    /// The worst error among a program's output and gradients.
    pub fn compare(&self, results: &[Vec<f32>]) -> Error {
        assert_eq!(results.len(), 1 + self.probes.len(), "an input has no gradient");
        let mut worst = Error::between("output", &results[0], &self.output.data);
        for (gradient, probes) in results[1..].iter().zip(&self.probes) {
            let gradient = || gradient.iter().copied().map(f64::from);
            let size = root_mean_square(gradient());
            for Probe { name, direction, derivative } in probes {
                let length = dot(direction.iter().copied(), direction).sqrt();
                let found = dot(gradient(), direction);
                worst = worst.or_worse(Error::new(name, found, *derivative, size * length));
            }
        }
        worst
    }
}

fn dot(left: impl Iterator<Item = f64>, right: &[f64]) -> f64 {
    left.zip(right).map(|(a, b)| a * b).sum()
}
