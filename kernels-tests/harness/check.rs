//! Running cases on the device.

use sceneloom::autograd::{IndexPort, Options, Port, Tape, Tensor};
use sceneloom::gpu::{Extent, Program};

use super::expected::Expected;
use super::tolerance::Error;
use super::{Case, Choice, Rows, gpu};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Checks each case under each of its choices, and reports all failures together.
#[track_caller]
pub fn check(cases: impl IntoIterator<Item = Case>) {
    let mut failures = Vec::new();
    for case in cases {
        let (empty, usual) = (Expected::new(&case, true), Expected::new(&case, false));
        for &choice in case.choices.iter().filter(|choice| choice.runs_here()) {
            match check_one(&case, choice, &empty, &usual) {
                Ok(error) => println!("{} [{choice}]: {error}", case.name),
                Err(failure) => failures.push(format!("{} [{choice}]: {failure}", case.name)),
            }
        }
    }
    assert!(failures.is_empty(), "on {}:\n{}", gpu().adapter(), failures.join("\n"));
}

fn check_one(case: &Case, choice: Choice, empty: &Expected, usual: &Expected) -> Outcome<Error> {
    let tolerated = |run: &str, error: Error| match error.is_tolerable() {
        true => Ok(error),
        false => Err(format!("{run}{error}")),
    };
    let mut audited = Compiled::new(case, choice.here())?;
    // The empty run comes first, while every buffer is still poison.
    if !audited.counters.is_empty() {
        tolerated("with no live rows, ", empty.compare(&audited.run(empty)?))?;
    }
    let results = audited.run(usual)?;
    let error = tolerated("", usual.compare(&results))?;
    audited.check_padding(usual, &results)?;
    audited.check_bounds()?;

    let mut shared = Compiled::new(case, Options { audit: false, ..choice.here() })?;
    if !same_bits(&shared.run(usual)?, &results) {
        return Err("sharing buffers changed the results".into());
    }
    Ok(error)
}

fn same_bits(left: &[Vec<f32>], right: &[Vec<f32>]) -> bool {
    let bits = |results: &[Vec<f32>]| bytemuck::pod_collect_to_vec::<_, u32>(&results.concat());
    bits(left) == bits(right)
}

struct Compiled {
    program: Program,
    counters: Vec<(Rows, Extent)>,
    inputs: Vec<Port>,
    indices: Vec<IndexPort>,
    seed: Port,
    results: Vec<Port>,
    echoes: Vec<Echo>,
}

/// The host cannot read padding, but an L1 loss adds it up with the rest. So a result's distance
/// from the host's copy of it, which is padded with zeros, is the size of its own padding.
struct Echo {
    result: usize,
    copy: Port,
    distance: Port,
}

impl Compiled {
    fn new(case: &Case, options: Options) -> Outcome<Self> {
        let tape = Tape::new();
        let recording = case.record(&tape);
        let ports = |tensors: &[Tensor]| tensors.iter().map(|tensor| tensor.port()).collect();
        let padded = (recording.results.iter().enumerate())
            .filter(|(_, tensor)| options.audit && !tensor.shape().channels.is_multiple_of(4));
        let echoes = padded.map(|(result, tensor)| {
            let copy = tape.input(tensor.shape());
            Echo { result, copy: copy.port(), distance: tensor.l1_loss_per(copy, 1.into()).port() }
        });
        Ok(Self {
            inputs: ports(&recording.inputs.x),
            indices: recording.inputs.indices.iter().map(|indices| indices.port()).collect(),
            seed: recording.seed.port(),
            results: ports(&recording.results),
            echoes: echoes.collect(),
            counters: recording.inputs.counters.take(),
            program: tape.compile_with(gpu(), options)?,
        })
    }

    fn run(&mut self, expected: &Expected) -> Outcome<Vec<Vec<f32>>> {
        let (program, inputs) = (&mut self.program, &expected.inputs);
        let shape = self.seed.shape();
        if shape.dimensions()[1..] != expected.output.dimensions[1..] {
            return Err(
                format!("the output is {shape}, not {:?}", expected.output.dimensions).into()
            );
        }
        for &(rows, counter) in &self.counters {
            program.set_rows(counter, inputs.rows(rows))?;
        }
        for (&port, values) in self.inputs.iter().zip(&inputs.x) {
            program.write(port, &values.to_f32())?;
        }
        for (&port, indices) in self.indices.iter().zip(&inputs.indices) {
            program.write_indices(port, &indices.iter().map(|&i| i as u32).collect::<Vec<_>>())?;
        }
        program.write(self.seed, &expected.seed.to_f32())?;
        program.run()?;
        Ok(self.results.iter().map(|&port| program.read(port)).collect::<Result<_, _>>()?)
    }

    /// No indices and no values may make a kernel reach outside its tensors.
    fn check_bounds(&mut self) -> Outcome<()> {
        const INDICES: [u32; 9] = [u32::MAX, 1 << 31, 1 << 30, 65_536, 64, 9, 3, 1, 0];
        const VALUES: [f32; 9] =
            [0.5, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MIN, f32::MAX, 3e9, -7.0, 0.0];
        let mixed = |seed: usize, count| (0..count).map(move |i| (i * i + 2 * seed) % 251 % 9);
        // Every value is the same in the first runs, and they are mixed in the last.
        for (seed, same) in VALUES[..5].iter().map(Some).chain([None]).enumerate() {
            for &port in &self.indices {
                let words = mixed(seed, port.shape().values().capacity()).map(|n| INDICES[n]);
                self.program.write_indices(port, &words.collect::<Vec<_>>())?;
            }
            for &port in &self.inputs {
                let values = mixed(seed, port.shape().values().capacity());
                let values = values.map(|n| *same.unwrap_or(&VALUES[n]));
                self.program.write(port, &values.collect::<Vec<_>>())?;
            }
            self.program.run()?;
            // An index that is read as a float may be a NaN itself. Among other NaNs, most devices
            // keep the poison's own bits.
            let is_poison = |value: &f32| match seed {
                0 => value.is_nan() && value.to_bits() != u32::MAX,
                _ => value.to_bits() << 1 == Program::POISON << 1,
            };
            for &port in &self.results {
                if self.program.read(port)?.iter().any(is_poison) {
                    return Err(format!("on inputs of {same:?}, a stray read met poison").into());
                }
            }
        }
        Ok(self.program.check_sentinels()?)
    }

    /// It takes a second run, which must repeat the first.
    fn check_padding(&mut self, expected: &Expected, results: &[Vec<f32>]) -> Outcome<()> {
        for echo in &self.echoes {
            self.program.write(echo.copy, &results[echo.result])?;
        }
        if !same_bits(&self.run(expected)?, results) {
            return Err("a second run gave other results".into());
        }
        for echo in &self.echoes {
            if self.program.read(echo.distance)? != [0.0] {
                return Err(format!("the padding of result {} is not zero", echo.result).into());
            }
        }
        Ok(())
    }
}
