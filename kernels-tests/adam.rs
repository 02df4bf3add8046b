//! The optimiser, against Adam in `f64`.

use sceneloom::autograd::{Port, Precision, Shape, Tape, Verdict};
use sceneloom::gpu::{Program, Result};
use sceneloom::nn::{Adam, AdamSettings, Init, Mode, Weights};

use crate::harness::{Choice, Values, assert_close, borrowed_gpu, gpu};

/// More than one workgroup's worth.
const WEIGHTS: usize = 301;

/// A loss of x . weights, whose gradient is whatever the host writes to x.
struct Problem {
    adam: Adam,
    x: Port,
    learning_rate: Port,
}

/// Every kernel of the optimiser.
pub fn record(tape: &Tape, weights: &Weights, settings: AdamSettings) {
    record_step(tape, weights, settings);
    record_accumulation(tape, tape, &Weights::random(0));
}

fn record_step(tape: &Tape, weights: &Weights, settings: AdamSettings) -> Problem {
    let (x, learning_rate) = (tape.input(Shape::vectors(1, WEIGHTS)), tape.input(Shape::scalar()));
    let net = weights.scope(tape, Mode::Training);
    net.state("state", Shape::vectors(1, 5), Init::Normal { deviation: 1.0 });
    net.parameter("unused", Shape::vectors(1, 5), Init::Normal { deviation: 1.0 });
    let loss = net.linear(x, 1).linear_loss(Verdict::Fake);
    let adam = Adam::minimize(&net, loss, learning_rate, settings);
    Problem { adam, x: x.port(), learning_rate: learning_rate.port() }
}

/// A step of `BATCHES` batches, whose loss is x . weights. Batch norm watches a second input.
struct Accumulation {
    problem: Problem,
    watched: Port,
}

const BATCHES: usize = 3;

fn record_accumulation(tape: &Tape, update: &Tape, weights: &Weights) -> Accumulation {
    let (x, watched) = (tape.input(Shape::vectors(1, WEIGHTS)), tape.input(Shape::vectors(2, 1)));
    let net = weights.scope(tape, Mode::Training);
    net.batch_norm(watched).port();
    let loss = net.linear(x, 1).linear_loss(Verdict::Fake);
    let mut adam = Adam::backward(&net, loss, AdamSettings::default());
    adam.accumulate(&net, BATCHES);
    let learning_rate = update.input(Shape::scalar());
    adam.update(&weights.scope(update, Mode::Training), learning_rate);
    let problem = Problem { adam, x: x.port(), learning_rate: learning_rate.port() };
    Accumulation { problem, watched: watched.port() }
}

struct Trainer {
    problem: Problem,
    weights: Weights,
    program: Program,
}

impl Trainer {
    fn new(settings: AdamSettings) -> Result<Self> {
        let (tape, weights) = (Tape::new(), Weights::random(0));
        let problem = record_step(&tape, &weights, settings);
        Ok(Self { problem, weights, program: tape.compile_with(gpu(), Choice::GPU.here())? })
    }

    fn step(&mut self, gradient: &[f32], learning_rate: f32) -> Result<()> {
        self.program.write(self.problem.x, gradient)?;
        self.program.write(self.problem.learning_rate, &[learning_rate])?;
        self.program.run()
    }

    fn loss_scale(&mut self) -> Result<f32> {
        self.step(&[1.0; WEIGHTS], 0.0)?;
        Ok(self.problem.adam.gradients(&self.weights)?["weight"].values[0])
    }
}

/// Kingma and Ba (2015), algorithm 1, for one weight.
#[derive(Clone, Copy, Default)]
struct Reference {
    weight: f64,
    average: f64,
    moments: [f64; 2],
    steps: i32,
}

impl Reference {
    fn step(&mut self, gradient: f64, learning_rate: f64, settings: AdamSettings) {
        self.steps += 1;
        let [first, second] = [0, 1].map(|n| {
            let beta = f64::from(settings.betas[n]);
            self.moments[n] = beta * self.moments[n] + (1.0 - beta) * gradient.powi(n as i32 + 1);
            self.moments[n] / (1.0 - beta.powi(self.steps))
        });
        self.weight -= learning_rate * first / (second.sqrt() + 1e-8);
        let warming = f64::from(self.steps) / f64::from(self.steps + 9);
        let decay = settings.average_decay.map_or(0.0, |decay| warming.min(decay.into()));
        self.average = decay * self.average + (1.0 - decay) * self.weight;
    }
}

fn follows_the_reference(settings: AdamSettings) -> Result<()> {
    let mut trainer = Trainer::new(settings)?;
    let start = trainer.weights.arrays()?;
    let begin = |&x: &f32| Reference { weight: x.into(), average: x.into(), ..Default::default() };
    let mut references: Vec<Reference> = start["weight"].values.iter().map(begin).collect();

    // The last is finite, but its square is not.
    let spoiled = [(0, f64::NAN), (4, f64::INFINITY), (5, f64::NEG_INFINITY), (9, 1e25)];
    for step in 0..14 {
        let mut gradient = Values::random([1, 1, 1, WEIGHTS], step);
        let learning_rate = 0.03 / (1.0 + step as f32);
        match spoiled.iter().find(|(when, _)| *when == step) {
            Some(&(_, value)) => gradient.data[WEIGHTS - 1] = value,
            None => (references.iter_mut().zip(&gradient.data))
                .for_each(|(reference, &g)| reference.step(g, learning_rate.into(), settings)),
        }
        trainer.step(&gradient.to_f32(), learning_rate)?;

        let (weights, averages): (Vec<_>, Vec<_>) =
            references.iter().map(|reference| (reference.weight, reference.average)).unzip();
        for (name, found, expected) in [
            ("weight", trainer.weights.arrays()?, weights),
            ("average", trainer.problem.adam.average(&trainer.weights)?, averages),
        ] {
            assert_close(&format!("after step {step}, {name}"), &found["weight"].values, &expected);
            for still in ["state", "unused"] {
                let expected: Vec<f64> = start[still].values.iter().map(|&x| x.into()).collect();
                assert_close(still, &found[still].values, &expected);
            }
        }
    }
    assert_eq!(trainer.problem.adam.skipped_steps()?, spoiled.len());
    trainer.program.check_sentinels()
}

#[test]
fn with_the_usual_settings() -> Result<()> {
    follows_the_reference(AdamSettings::default())
}

#[test]
fn with_an_average_and_no_momentum() -> Result<()> {
    let settings = AdamSettings::default();
    follows_the_reference(AdamSettings { betas: [0.0, 0.99], average_decay: Some(0.4), ..settings })
}

#[test]
fn with_a_scaled_loss() -> Result<()> {
    let precision = Precision::Mixed;
    follows_the_reference(AdamSettings {
        betas: [0.5, 0.999],
        average_decay: Some(0.98),
        precision,
    })
}

#[test]
fn the_loss_scale_halves_on_overflow_and_doubles_after_a_thousand_good_steps() -> Result<()> {
    let mut trainer =
        Trainer::new(AdamSettings { precision: Precision::Mixed, ..Default::default() })?;
    let first = trainer.loss_scale()?;
    assert!(first > 1.0);
    trainer.step(&[f32::MAX; WEIGHTS], 0.0)?;
    assert_eq!(trainer.loss_scale()?, first / 2.0);
    (2..1000).try_for_each(|_| trainer.program.run())?;
    assert_eq!([trainer.loss_scale()?, trainer.loss_scale()?], [first / 2.0, first]);
    Ok(())
}

#[test]
fn a_restored_snapshot_goes_on_exactly() -> Result<()> {
    let settings = AdamSettings { average_decay: Some(0.9), ..AdamSettings::default() };
    let [mut first, mut second] = [Trainer::new(settings)?, Trainer::new(settings)?];
    let gradient = |step| Values::random([1, 1, 1, WEIGHTS], step).to_f32();
    let snapshot = |trainer: &Trainer| trainer.problem.adam.snapshot(&trainer.weights);
    (0..3).try_for_each(|step| first.step(&gradient(step), 0.01))?;
    second.problem.adam.restore(&second.weights, &snapshot(&first)?)?;
    first.step(&gradient(3), 0.01)?;
    second.step(&gradient(3), 0.01)?;
    assert!(snapshot(&first)? == snapshot(&second)?);
    Ok(())
}

#[test]
fn a_step_of_several_batches_follows_their_means() -> Result<()> {
    let (tapes, weights) = ([Tape::new(), Tape::new()], Weights::random(0));
    let Accumulation { problem, watched } = record_accumulation(&tapes[0], &tapes[1], &weights);
    let [batch, update] = tapes.map(|tape| tape.compile_with(gpu(), Choice::GPU.here()));
    let (mut batch, mut update) = (batch?, update?);
    let begin = |&x: &f32| Reference { weight: x.into(), ..Default::default() };
    let mut references: Vec<_> = weights.arrays()?["weight"].values.iter().map(begin).collect();
    let mut running_mean = 0.0;

    for step in 0..4 {
        let mut gradients = [0, 1, 2].map(|nth| Values::random([1, 1, 1, WEIGHTS], 3 * step + nth));
        let is_spoiled = step == 1;
        if is_spoiled {
            gradients[1].data[0] = f64::NAN;
        }
        for (gradient, middle) in gradients.iter().zip([1.0, 2.0, 6.0]) {
            batch.write(problem.x, &gradient.to_f32())?;
            batch.write(watched, &[middle - 1.0, middle + 1.0])?;
            batch.run()?;
        }
        update.write(problem.learning_rate, &[0.01])?;
        update.run()?;

        assert_eq!(problem.adam.skipped_last_step()?, is_spoiled);
        if !is_spoiled {
            let mean = |i| gradients.iter().map(|g| g.data[i]).sum::<f64>() / BATCHES as f64;
            let means: Vec<f64> = (0..WEIGHTS).map(mean).collect();
            assert_close("gradient", &problem.adam.gradients(&weights)?["weight"].values, &means);
            (references.iter_mut().zip(means))
                .for_each(|(reference, mean)| reference.step(mean, 0.01, AdamSettings::default()));
        }
        let expected: Vec<f64> = references.iter().map(|reference| reference.weight).collect();
        assert_close("weight", &weights.arrays()?["weight"].values, &expected);
        running_mean += 0.1 * (3.0 - running_mean);
        assert_close("running mean", &weights.arrays()?["moments"].values[..1], &[running_mean]);
    }
    batch.check_sentinels()?;
    update.check_sentinels()
}

#[test]
fn weights_too_large_for_one_binding_step_together_or_not_at_all() -> Result<()> {
    let (tapes, weights) = ([Tape::new(), Tape::new()], Weights::random(0));
    let net = weights.scope(&tapes[0], Mode::Training);
    let first = net.parameter("first", Shape::vectors(1, 4), Init::Zero);
    net.state("filler", Shape::vectors(1, 1 << 25), Init::Zero);
    let last = net.parameter("last", first.shape(), Init::Zero);
    let x = tapes[0].input(first.shape());
    let loss = (first + last * x).linear_loss(Verdict::Fake);
    let mut adam = Adam::backward(&net, loss, AdamSettings::default());
    adam.accumulate(&net, 1);
    let updated = weights.scope(&tapes[1], Mode::Training);
    adam.update(&updated, tapes[1].scalar(0.5));
    let ports = [x, first, last].map(|tensor| tensor.port());

    let compile = |tape: &Tape| tape.compile_with(borrowed_gpu(), Choice::SOFTWARE.options(None));
    let (mut batch, mut update) = (compile(&tapes[0])?, compile(&tapes[1])?);
    for (x, expected) in [(f32::NAN, [0.0, 0.0]), (-3.0, [-0.5, 0.5])] {
        batch.write(ports[0], &[x; 4])?;
        batch.run()?;
        update.run()?;
        assert_close("first", &batch.read(ports[1])?, &[expected[0]; 4]);
        assert_close("last", &batch.read(ports[2])?, &[expected[1]; 4]);
    }
    Ok(())
}
