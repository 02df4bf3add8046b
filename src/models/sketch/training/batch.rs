//! The arrays of one step.

use std::array::from_fn;

use rand::{Rng, RngExt};

use super::examples::Example;
use super::tracing;
use crate::data::{Dataset, Need};
use crate::error::Result;
use crate::family::NoiseKey;
use crate::models::shared::graph_batch::{GraphBatch, Pairing};
use crate::models::shared::training_graphs::mask_arrays;
use crate::models::sketch::{
    Code, Hints, InkerInputs, Sketch, SketchRecipe, SketcherInputs, noise,
};
use crate::nn::words;
use crate::train::{Batch, Settings};

/// The noise on the codes of boxes and of masks that the inker learns from. The sketcher's do not
/// fit together exactly either.
const JITTER: [f32; 2] = [0.02, 0.15];

pub(super) fn sample(
    settings: &Settings<SketchRecipe>,
    data: &Dataset,
    key: NoiseKey,
) -> Result<Batch> {
    data.ensure(Need::Scenes)?;
    let (mut rng, inked) = (key.rng(), settings.schedule.batch);
    let examples: Vec<_> = (0..inked * settings.recipe.sketches.per_layout)
        .map(|_| Example::random(settings, data, &mut rng))
        .collect();
    let graphs = |examples: &[Example]| {
        let keyed = examples.iter().zip(0..).map(|(example, k)| (&example.graph, key.child(k)));
        let keyed: Vec<_> = keyed.collect();
        GraphBatch::new(&keyed, data.vocabulary().len(), Pairing::ALL)
    };
    let inking = inking(&examples[..inked], &graphs(&examples[..inked]), &mut rng);
    let mut arrays =
        inking.and(sketching(&examples, &graphs(&examples), &mut rng).within("sketcher"));
    if settings.recipe.generator.tracer.is_some() {
        arrays = arrays.and(tracing::arrays(settings, data, &mut rng));
    }
    Ok(arrays)
}

fn inking(examples: &[Example], graphs: &GraphBatch, rng: &mut impl Rng) -> Batch {
    let jittered = |sketch: &Sketch| -> Code {
        let (code, noise) = (sketch.encode(), noise(rng));
        from_fn(|k| code[k] + JITTER[usize::from(k >= Sketch::BOX.end)] * noise[k])
    };
    let codes: Vec<_> =
        examples.iter().flat_map(|example| &example.sketches).map(jittered).collect();
    let masks = mask_arrays(examples.iter().map(|example| &example.layout));
    InkerInputs::arrays(graphs, &codes).and(masks)
}

/// Each scene is a random part of the straight way from noise to its sketches.
fn sketching(examples: &[Example], graphs: &GraphBatch, rng: &mut impl Rng) -> Batch {
    let (mut codes, mut hints) = (Vec::<Code>::new(), Vec::new());
    let (mut velocities, mut time_left) = (Vec::<Code>::new(), Vec::<Code>::new());
    for example in examples {
        let time: f32 = rng.random();
        for (sketch, &own) in example.sketches.iter().zip(&example.hints) {
            let (start, end) = (noise(rng), sketch.encode());
            codes.push(from_fn(|k| (1.0 - time) * start[k] + time * end[k]));
            velocities.push(from_fn(|k| end[k] - start[k]));
            time_left.push([1.0 - time; Sketch::VALUES]);
            hints.push(Hints { time, ..own });
        }
    }
    SketcherInputs::arrays(graphs, &codes, &hints)
        .with("velocities", words(velocities.as_flattened()))
        .with("time_left", words(time_left.as_flattened()))
}
