//! What drivers and shader compilers are known to get wrong without a word.

use super::{Trial, Verdict};
use crate::autograd::{Convolution, Family, Options, Precision, Shape, Tape, Verdict::Fake};
use crate::gpu::Result;
use crate::nn::{Adam, AdamSettings, Mode, Weights};

type Hazard = fn(&mut Trial) -> Result<Verdict>;

pub(super) const ALL: &[(&str, Hazard)] = &[
    ("A grid past 65,535 workgroups", folded_grid),
    ("Infinity and NaN skip a step", not_finite),
    ("An f16 overflow skips a step", f16_overflow),
];

fn folded_grid(trial: &mut Trial) -> Result<Verdict> {
    // The first register tile has workgroups of 16, each of which takes that many rows.
    const ROWS: usize = 16 * 67_000;
    let mut options = Options { audit: false, ..trial.options() };
    (options.target.family, options.target.tile) = (Some(Family::Register), Some(0));
    let (tape, numbers) = (Tape::new(), Vec::from_iter((1..=ROWS).map(|row| row as f32)));
    let x = tape.constant(Shape::vectors(ROWS, 1), &numbers);
    let y = x.conv(tape.constant(Shape::new(3, 3, 1, 1), &[2.0; 9]), Convolution::same(3)).port();
    let mut program = trial.compile(&tape, options)?;
    program.run()?;
    let wrong = program.read(y)?.into_iter().zip(numbers).find(|&(y, x)| y != 2.0 * x);
    Ok(Verdict::unless(wrong.map(|(y, x)| format!("twice {x} is {y}"))))
}

fn not_finite(trial: &mut Trial) -> Result<Verdict> {
    let steps = [(f32::NAN, true), (f32::INFINITY, true), (1e30, true), (3.0, false)];
    skips(trial, trial.options(), &steps.map(|(value, skips)| ([value, 1.0], skips)))
}

fn f16_overflow(trial: &mut Trial) -> Result<Verdict> {
    if trial.gpu.capabilities().matrices.is_none() {
        return Ok(Verdict::NotOffered);
    }
    // Every device narrows 65,510 to the largest f16, as some do with all that is larger.
    let sizes = [(65_510.0, true), (-1e6, true), (65_504.0, false)];
    let steps = sizes.map(|(value, skips)| [([value, 1.0], skips), ([1.0, value], skips)]);
    // One tile of patches, and one of the plain product.
    for tile in [0, Family::Matrix.tiles() - 1] {
        let mut options = trial.options();
        (options.target.family, options.target.tile) = (Some(Family::Matrix), Some(tile));
        let verdict = skips(trial, options, steps.as_flattened())?;
        if verdict != Verdict::Right {
            return Ok(verdict);
        }
    }
    Ok(Verdict::Right)
}

/// Trains a convolution. Each step gives one value of its input and of its output's gradient, and
/// whether that must leave the weights as they are.
fn skips(trial: &mut Trial, options: Options, steps: &[([f32; 2], bool)]) -> Result<Verdict> {
    let (tape, weights) = (Tape::new(), Weights::random(0));
    let (net, shape) = (weights.scope(&tape, Mode::Training), Shape::new(1, 4, 4, 8));
    let [x, slope] = [(); 2].map(|()| tape.input(shape));
    let count = shape.values().capacity();
    let y = net.conv_without_bias(x, shape.channels, Convolution::same(3));
    let sum = (y * slope).linear_loss(Fake) * count as f32;
    // The loss is not scaled, so that the gradient is the slope itself.
    let settings = AdamSettings { precision: Precision::Full, ..AdamSettings::default() };
    Adam::minimize(&net, sum, tape.scalar(0.01), settings);
    let ports = [x.port(), slope.port()];

    let mut program = trial.compile(&tape, options)?;
    for &(given, must_skip) in steps {
        let before = weights.arrays()?;
        for (port, value) in ports.into_iter().zip(given) {
            let mut values = vec![1.0; count];
            values[count / 2] = value;
            program.write(port, &values)?;
        }
        program.run()?;
        if (weights.arrays()? == before) != must_skip {
            let outcome = if must_skip { "taken" } else { "skipped" };
            return Ok(Verdict::Wrong(format!("a step on {given:?} was {outcome}")));
        }
    }
    Ok(Verdict::Right)
}
