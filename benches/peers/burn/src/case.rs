//! One workload in one mode, and how its results are compared with sceneloom's.

use anyhow::{Result, ensure};
use burn::tensor::Tensor;

#[derive(Clone, Copy)]
pub struct Mode {
    /// Whether a captured graph replays the run.
    pub graphed: bool,
    /// Whether products have `f16` operands, which tensor cores need on Vulkan.
    pub half: bool,
}

pub trait Case {
    /// Runs once on the fixture's inputs.
    fn results(&mut self) -> Vec<Group>;

    /// Starts a run, and gives what it makes.
    fn run(&mut self) -> Tensor<4>;

    /// Uploads the next run's inputs.
    fn upload(&mut self) {}

    /// Whether a run ends with its result on the host.
    fn downloads(&self) -> bool {
        false
    }

    /// The runs after which its inputs repeat.
    fn period(&self) -> usize {
        1
    }
}

/// Results of one kind, each with its name, its size and its distance from what it should be.
pub struct Group {
    name: String,
    members: Vec<(String, f64, f64)>,
}

impl Group {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), members: Vec::new() }
    }

    pub fn of_one(name: &str, found: Tensor<4>, expected: &[f32]) -> Self {
        Self::new(name).with("", found, expected)
    }

    pub fn with(mut self, name: &str, found: Tensor<4>, expected: &[f32]) -> Self {
        let found = values(found);
        assert_eq!(found.len(), expected.len(), "{} {name} has another size", self.name);
        let misses = found.iter().zip(expected).map(|(a, b)| f64::from(a - b));
        self.members.push((
            name.into(),
            length(expected.iter().map(|&x| x.into())),
            length(misses),
        ));
        self
    }
}

pub fn values(tensor: Tensor<4>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

fn length(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum::<f64>().sqrt()
}

/// The worst relative error, by the rule and the tolerances of `torch_peer/case.py`.
pub fn check(case: &mut dyn Case, mode: Mode) -> Result<f64> {
    const LEAST_SHARE: f64 = 1e-3;
    let tolerances = if mode.half { [0.05, 1.0] } else { [1e-3, 2e-2] };
    let (mut worst, mut wrong) = (0.0_f64, Vec::new());
    for Group { name: group, mut members } in case.results() {
        let whole = length(members.iter().map(|member| member.1));
        if mode.half {
            members = vec![(String::new(), whole, length(members.iter().map(|member| member.2)))];
        }
        for (name, size, miss) in members {
            let error = miss / size.max(LEAST_SHARE * whole);
            let tolerance = tolerances[usize::from(group.contains("gradients"))];
            if error > tolerance || error.is_nan() {
                wrong.push(format!("{group} {name} by {error:.1e}"));
            }
            worst = worst.max(error);
        }
    }
    ensure!(wrong.is_empty(), "these differ: {}", wrong.join(", "));
    Ok(worst)
}
