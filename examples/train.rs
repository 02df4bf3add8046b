//! Training a network of one's own to tell a disc from its surroundings: `cargo run --example train`.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sceneloom::autograd::{Precision, Shape, Tape, Tensor};
use sceneloom::gpu::{Gpu, Result};
use sceneloom::nn::{Adam, AdamSettings, Mode, Scope, Weights};

const BATCH: usize = 64;

fn network<'t>(net: &Scope<'t>, points: Tensor<'t>) -> Tensor<'t> {
    let hidden = net.at("hidden").dense(points, 32).relu();
    net.at("logits").dense(hidden, 2)
}

fn main() -> Result<()> {
    let (gpu, weights) = (Gpu::new()?, Weights::random(0));

    // Record one step: forward, backward and the optimiser.
    let tape = Tape::new();
    let net = weights.scope(&tape, Mode::Training);
    let (points, labels) = (tape.input(Shape::vectors(BATCH, 2)), tape.indices(BATCH, 1, 1));
    let loss = network(&net, points).cross_entropy(labels);
    Adam::minimize(&net, loss, tape.scalar(0.02), AdamSettings::default());
    let loss = loss.port();
    let mut step = tape.compile(&gpu, Precision::Full)?;

    // Replay it on one batch after another.
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..300 {
        let batch = [(); BATCH].map(|()| [(); 2].map(|()| random.random_range(-1.0..1.0_f32)));
        step.write(points.port(), batch.as_flattened())?;
        step.write_indices(labels.port(), &batch.map(|[x, y]| u32::from(x.hypot(y) < 0.7)))?;
        step.run()?;
    }
    println!("the last loss is {:.3}", step.read(loss)?[0]);

    // Another program uses the same weights, which stay on the device.
    let tape = Tape::new();
    let points = tape.constant(Shape::vectors(2, 2), &[0.1, -0.2, 0.8, 0.7]);
    let logits = network(&weights.scope(&tape, Mode::Inference), points).port();
    let mut classify = tape.compile(&gpu, Precision::Full)?;
    classify.run()?;
    let inside: Vec<_> = classify.read(logits)?.chunks(2).map(|pair| pair[1] > pair[0]).collect();
    println!("inside the disc: {inside:?}");
    assert_eq!(inside, [true, false]);
    Ok(())
}
