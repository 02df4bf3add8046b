//! Scene graphs to layouts and pictures, on a small WGSL engine.
//!
//! [`Generator`] goes from a graph to a picture. Below it are the [`models`], and below those the
//! engine, which knows nothing of scenes: [`nn`], [`autograd`] and [`gpu`].
//!
//! With `default-features = false` the crate is the engine, inference, steering and exports.
//!
//! | Feature | Adds |
//! |---|---|
//! | `bundled` | The built-in models |
//! | `train` | Data, training, scores, the baselines and importing checkpoints |
//! | `download` | Fetching Inception-v3 and VGG-16. It needs a C compiler |
//! | `cli`, the default | The program, with the three above |
//! | `studio` | The program's window |
//! | `mpi` | Training on several GPUs or machines |

#![warn(missing_docs)]

pub mod autograd;
#[cfg(feature = "train")]
#[doc(hidden)]
pub mod bench;
pub mod check;
#[cfg(feature = "train")]
#[doc(hidden)]
pub mod comparison;
#[cfg(feature = "train")]
pub mod data;
mod error;
#[cfg(feature = "train")]
pub mod eval;
mod family;
pub mod figure;
mod generator;
pub mod gpu;
mod hold_out;
mod kernels;
pub mod models;
pub mod nn;
#[cfg(feature = "train")]
#[doc(hidden)]
pub mod output;
#[cfg(feature = "train")]
mod pretrained;
pub mod scene;
#[cfg(feature = "train")]
pub mod train;
mod weights;

pub use error::{Error, Result};
pub use family::Sample;
pub use generator::Generator;
#[cfg(feature = "train")]
pub use models::{baselines, import};

/// Settings under which a property test tries the same cases on every run.
#[cfg(test)]
fn seeded_cases() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
