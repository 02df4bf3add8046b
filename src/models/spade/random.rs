//! Full-size SPADE generators that were never trained, for benchmarks and tests.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::{SpadeArchitecture, SpadeModel};
use crate::autograd::Tape;
use crate::error::Result;
use crate::family::Architecture;
use crate::nn::{Mode, Weights};
use crate::scene::Vocabulary;

impl SpadeModel {
    /// Random weights, under which every tensor shows in the picture and none saturates it.
    pub fn random(architecture: SpadeArchitecture, vocabulary: Vocabulary) -> Result<Self> {
        architecture.validate()?;
        let (tape, weights) = (Tape::new(), Weights::random(0));
        architecture.declare_weights(&weights.scope(&tape, Mode::Inference), vocabulary.len());

        let (mut arrays, mut random) = (weights.arrays()?, ChaCha8Rng::seed_from_u64(1));
        for (name, array) in &mut arrays {
            let values = array.values.iter_mut();
            let gain = match name.as_str() {
                // A one-hot map uses one row of a filter in each tap.
                name if (name == "fc.weight" && architecture.style == 0)
                    || name.ends_with("shared.weight") =>
                {
                    0.6 * (array.dimensions[2] as f32).sqrt()
                }
                "conv_img.weight" => 2.0,
                _ => 1.4,
            };
            match name.ends_with("weight") {
                true => values.for_each(|value| *value *= gain),
                false => values.for_each(|value| *value += random.random_range(-0.1..0.1)),
            }
        }
        Ok(Self::new(architecture, vocabulary, arrays))
    }
}
