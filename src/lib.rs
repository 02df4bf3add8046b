//! Scene graphs to layouts and pictures, on a small WGSL engine.

pub mod autograd;
#[cfg(feature = "train")]
pub mod data;
#[cfg(feature = "train")]
pub mod eval;
pub mod figure;
pub mod gpu;
mod kernels;
pub mod nn;
pub mod scene;

/// Settings under which a property test tries the same cases on every run.
#[cfg(test)]
fn seeded_cases() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
