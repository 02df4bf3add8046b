//! Workloads of one kernel, or one layer.

use std::cell::RefCell;

use rand::RngExt;

use super::{Fixture, Prepared, Timed, Work, Workload};
use crate::autograd::{
    Convolution, Family, Groups, IndexPort, Indices, Port, Shape, Statistics, Tape, Tensor, Verdict,
};
use crate::error::Result;
use crate::family::NoiseKey;
use crate::gpu::Program;
use crate::nn::{Adam, AdamSettings, Init, Mode, Weights};

/// A reference convolution: its name, filter, whether it is transposed, the input's images, side
/// and channels, and the output's channels.
type Reference = (&'static str, Convolution, bool, [usize; 3], usize);

const REFERENCE_CONVOLUTIONS: [Reference; 6] = [
    ("3x3-128-128", Convolution::same(3), false, [1, 64, 128], 128),
    ("3x3-32-32", Convolution::same(3), false, [64, 16, 32], 32),
    ("3x3-8-8", Convolution::same(3), false, [16, 128, 8], 8),
    ("4x4s2-16-32", Convolution::HALVING, false, [16, 64, 16], 32),
    ("transposed-32-16", Convolution::HALVING, true, [48, 16, 32], 16),
    ("dense-384-512", Convolution::POINTWISE, false, [256, 1, 384], 512),
];

const PASSES: [&str; 3] = ["forward", "input-gradient", "weight-gradient"];

/// 64 MiB, which is past the caches of most devices and within every binding limit.
fn large() -> Shape {
    Shape::new(32, 128, 128, 32)
}

/// What doubles into [`large`].
fn halved() -> Shape {
    Shape { height: 64, width: 64, ..large() }
}

const PLANES: usize = 1024;
const TABLE_ROWS: usize = 64;

/// As many values as [`large`], as soft layouts.
fn planes() -> Shape {
    Shape::new(PLANES, 1, 128, 128)
}

pub(super) fn workloads() -> Vec<Workload> {
    let mut workloads = vec![fma_ceiling()];
    for reference in REFERENCE_CONVOLUTIONS {
        workloads.extend(passes(&format!("conv-{}", reference.0), reference));
    }
    for family in Family::ALL {
        let name = format!("family-{family:?}").to_lowercase();
        let forced = |workload| Workload { family: Some(family), ..workload };
        workloads.extend(passes(&name, REFERENCE_CONVOLUTIONS[1]).map(forced));
    }
    workloads.extend([
        streaming("copy", 2, |x, _| x * 2.0),
        streaming("batch-norm", 3, |x, inputs| inputs.batch_norm(x).relu()),
        streaming("batch-norm-gradient", 6, |x, inputs| inputs.gradient(inputs.batch_norm(x), x)),
        streaming("spade-norm", 5, |x, inputs| {
            let modulation = inputs.random(x.shape().with_channels(x.shape().paired_channels()));
            x.normalize(Statistics::Batch(None), modulation).leaky_relu()
        }),
        streaming("l1-loss", 2, |x, inputs| x.l1_loss(inputs.random(x.shape()))),
        streaming("hinge-loss-gradient", 2, |x, inputs| {
            inputs.gradient(x.hinge_loss(Verdict::Real), x)
        }),
        streaming("average-pool", 1, |x, _| x.average_pool(8)),
        streaming("layer-norm", 2, |x, _| x.layer_norm()),
        producing("upsample-nearest", |inputs| inputs.random(halved()).upsample_nearest(2)),
        producing("upsample-bilinear", |inputs| inputs.random(halved()).upsample_bilinear()),
        producing("noise", |inputs| {
            let Shape { rows, height, width, channels } = large();
            inputs.indices(rows.capacity(), 1, 2, 1 << 16).noise(0, height, width, channels)
        }),
        producing("gather", |inputs| {
            let (table, indices) = inputs.look_up();
            table.gather(indices)
        }),
        streaming("scatter", 1, |x, inputs| x.scatter_mean(inputs.look_up().1, TABLE_ROWS)),
        producing("paint", |inputs| {
            let codes = inputs.random(Shape::vectors(PLANES, 3));
            inputs.random(planes()).paint(codes, inputs.indices(PLANES / 8, 1, 2, PLANES))
        }),
        reducing("soft-box", planes(), |x, _| x.soft_box()),
        reducing("top-mean", planes(), |x, _| x.top_mean(160)),
        reducing("spectral-norm", Shape::new(4, 4, 256, 512), |filter, inputs| {
            filter.spectral_norm(inputs.random(Shape::vectors(1, filter.shape().channels)))
        }),
        among_objects("pair-mean", |x, groups, partners| x.pair_mean(groups, partners)),
        among_objects("softmax", |x, groups, _| x.softmax_across(groups)),
        adam(),
    ]);
    workloads
}

/// A tape, and the random tensors that have been drawn on it.
#[derive(Default)]
struct Inputs {
    tape: Tape,
    drawn: RefCell<Vec<Port>>,
    /// Indices, and the values to write to them once there is a program.
    pending: RefCell<Vec<(IndexPort, Vec<u32>)>>,
}

impl Inputs {
    fn random(&self, shape: Shape) -> Tensor<'_> {
        let mut drawn = self.drawn.borrow_mut();
        let mut rng = NoiseKey::new(drawn.len() as u64).rng();
        let values: Vec<f32> =
            (0..shape.values().capacity()).map(|_| rng.random_range(-1.0..1.0)).collect();
        let tensor = self.tape.constant(shape, &values);
        drawn.push(tensor.port());
        tensor
    }

    /// Random indices below `limit`.
    fn indices(&self, rows: usize, height: usize, width: usize, limit: usize) -> Indices<'_> {
        let mut rng = NoiseKey::new(0).rng();
        let values = (0..rows * height * width).map(|_| rng.random_range(0..limit as u32));
        self.given(self.tape.indices(rows, height, width), values)
    }

    fn given<'t>(&self, indices: Indices<'t>, values: impl Iterator<Item = u32>) -> Indices<'t> {
        self.pending.borrow_mut().push((indices.port(), values.collect()));
        indices
    }

    /// A table of vectors, and one of its rows for each pixel of [`large`].
    fn look_up(&self) -> (Tensor<'_>, Indices<'_>) {
        let Shape { rows, height, width, channels } = large();
        let table = self.random(Shape::vectors(TABLE_ROWS, channels));
        (table, self.indices(rows.capacity(), height, width, TABLE_ROWS))
    }

    fn gradient<'t>(&'t self, y: Tensor<'t>, x: Tensor<'t>) -> Tensor<'t> {
        self.tape.gradients(y, self.random(y.shape()), &[x])[0].unwrap_or(x)
    }

    fn batch_norm<'t>(&'t self, x: Tensor<'t>) -> Tensor<'t> {
        let modulation = self.random(Shape::vectors(1, x.shape().paired_channels()));
        x.normalize(Statistics::Batch(None), modulation)
    }
}

/// A program from some inputs to one output.
struct Computation {
    program: Program,
    inputs: Vec<Port>,
    output: Port,
}

impl Timed for Computation {
    fn run(&mut self, times: usize) -> Result<()> {
        Ok(self.program.run_times(times)?)
    }

    fn program(&mut self) -> Option<&mut Program> {
        Some(&mut self.program)
    }

    fn fixture(&mut self) -> Result<Option<Fixture>> {
        let mut fixture = Fixture::default();
        for (index, &input) in self.inputs.iter().enumerate() {
            fixture.add_port(&format!("input/{index}"), &self.program, input)?;
        }
        self.run(1)?;
        fixture.add_port("expected/output", &self.program, self.output)?;
        Ok(Some(fixture))
    }
}

fn traffic(passes: usize, shape: Shape) -> Work {
    Work { bytes: Some((4 * passes * shape.values().capacity()) as f64), ..Work::default() }
}

/// The workload that computes the tensor which `record` gives.
fn of_tensor(
    name: impl Into<String>,
    record: impl Fn(&Inputs, bool) -> (Tensor<'_>, Work) + 'static,
) -> Workload {
    Workload::new(name, move |gpu, options| {
        let inputs = Inputs::default();
        let (result, work) = record(&inputs, options.target.device.software);
        let output = result.port();
        let mut program = inputs.tape.compile_with(gpu, options)?;
        for (port, values) in inputs.pending.take() {
            program.write_indices(port, &values)?;
        }
        Ok(Prepared::new(gpu, Computation { program, inputs: inputs.drawn.take(), output }, work))
    })
}

fn fma_ceiling() -> Workload {
    of_tensor("fma-ceiling", |inputs, software| {
        let shape = Shape::vectors(if software { 1 << 13 } else { 1 << 20 }, 4);
        let (result, flops) = inputs.random(shape).fma_ceiling(256);
        (
            result,
            Work {
                flops: Some(flops as f64 * shape.values().capacity() as f64),
                bytes: None,
                is_peak: true,
            },
        )
    })
}

/// A convolution's three passes.
fn passes(name: &str, reference: Reference) -> impl Iterator<Item = Workload> {
    (0..PASSES.len()).map(move |pass| convolution(name, reference, pass))
}

fn convolution(
    name: &str,
    (_, convolution, transposed, input, outputs): Reference,
    pass: usize,
) -> Workload {
    of_tensor(format!("{name}-{}", PASSES[pass]), move |inputs, _| {
        let ([images, side, channels], kernel) = (input, convolution.kernel);
        let x = inputs.random(Shape::new(images, side, side, channels));
        let [large, small] = if transposed { [outputs, channels] } else { [channels, outputs] };
        let filter = inputs.random(Shape::new(kernel, kernel, large, small));
        let y = if transposed {
            x.conv_transposed(filter, convolution)
        } else {
            x.conv(filter, convolution)
        };
        let positions = if transposed { x } else { y }.shape().pixels().capacity();
        let flops = 2.0 * positions as f64 * filter.shape().values().capacity() as f64;
        let result = [None, Some(x), Some(filter)][pass].map_or(y, |by| inputs.gradient(y, by));
        (result, Work { flops: Some(flops), ..Work::default() })
    })
}

/// A kernel that must read or write `passes` times the size of its large input.
fn streaming(
    name: &str,
    passes: usize,
    record: for<'t> fn(Tensor<'t>, &'t Inputs) -> Tensor<'t>,
) -> Workload {
    of_tensor(name, move |inputs, _| {
        (record(inputs.random(large()), inputs), traffic(passes, large()))
    })
}

/// A kernel whose traffic is mostly its result.
fn producing(name: &str, record: fn(&Inputs) -> Tensor<'_>) -> Workload {
    of_tensor(name, move |inputs, _| {
        let result = record(inputs);
        (result, traffic(1, result.shape()))
    })
}

/// A kernel that must read all of an input before it knows any result.
fn reducing(
    name: &str,
    input: Shape,
    record: for<'t> fn(Tensor<'t>, &'t Inputs) -> Tensor<'t>,
) -> Workload {
    of_tensor(name, move |inputs, _| (record(inputs.random(input), inputs), traffic(1, input)))
}

/// A kernel across the objects of scenes that have four each.
fn among_objects(
    name: &str,
    record: for<'t> fn(Tensor<'t>, Groups<'t>, Indices<'t>) -> Tensor<'t>,
) -> Workload {
    of_tensor(name, move |inputs, _| {
        let (rows, objects) = (large().rows, 0..large().rows.capacity() as u32);
        let others = |object: u32| 0b1111 ^ (1 << (object % 4));
        let groups = objects.clone().flat_map(|object| [object / 4 * 4, 4]);
        let partners = objects.flat_map(|object| [others(object), 0, others(object), 0]);
        let groups = Groups(inputs.given(inputs.tape.indices(rows, 1, 2), groups));
        let partners = inputs.given(inputs.tape.indices(rows, 1, 4), partners);
        (record(inputs.random(large()), groups, partners), traffic(2, large()))
    })
}

fn adam() -> Workload {
    Workload::new("adam", |gpu, options| {
        let (tape, weights) = (Tape::new(), Weights::random(0));
        let net = weights.scope(&tape, Mode::Training);
        let shape = Shape::vectors(1, 1 << 22);
        let weight = net.parameter("weight", shape, Init::Normal { deviation: 1.0 });
        let (loss, output) = (weight.hinge_loss(Verdict::Real), weight.port());
        let settings = AdamSettings { average_decay: Some(0.99), ..AdamSettings::default() };
        Adam::minimize(&net, loss, tape.constant(Shape::scalar(), &[1e-4]), settings);
        let program = tape.compile_with(gpu, options)?;
        // Two passes make the gradient, one inspects it, and the update reads five and writes four.
        Ok(Prepared::new(
            gpu,
            Computation { program, inputs: vec![output], output },
            traffic(12, shape),
        ))
    })
}
