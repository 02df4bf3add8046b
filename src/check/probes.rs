//! Small computations that between them use every kernel, forward and backward.

use std::cell::RefCell;

use super::Trial;
use super::summary::scattered;
use crate::autograd::Verdict::{Fake, Real};
use crate::autograd::{
    Convolution, Groups, IndexPort, Indices, Operation, Pooling, Port, Shape, Statistics, Tape,
    Tensor, TexelPort,
};
use crate::gpu::Result;
use crate::nn::{Adam, AdamSettings, Mode, Weights};

/// It gives the values of its results.
pub(super) type Probe = fn(&mut Trial, &Bench) -> Result<Vec<Vec<f32>>>;

pub(super) const ALL: &[(&str, Probe)] = &[
    ("Arithmetic and activations", arithmetic),
    ("Convolutions", convolutions),
    ("Normalisation", normalisation),
    ("Pooling and resampling", resampling),
    ("Look-ups and messages", look_ups),
    ("Planes", planes),
    ("Losses", losses),
    ("Noise, masks and colours", sources),
    ("A user's operation", custom),
    ("Five training steps", training),
];

pub(super) fn run(trial: &mut Trial, probe: Probe) -> Result<Vec<Vec<f32>>> {
    probe(trial, &Bench::default())
}

/// A tape, with what the host will write to it and read from it.
#[derive(Default)]
pub(super) struct Bench {
    tape: Tape,
    indices: RefCell<Vec<(IndexPort, Vec<u32>)>>,
    results: RefCell<Vec<Port>>,
    pictures: RefCell<Vec<TexelPort>>,
}

impl Bench {
    /// Values from -1 to 1.
    fn values(&self, [rows, height, width, channels]: [usize; 4]) -> Tensor<'_> {
        let shape = Shape::new(rows, height, width, channels);
        let seed = self.results.borrow().len() + rows + 3 * height + 7 * channels;
        let values: Vec<f32> = scattered(shape.values().capacity(), seed).collect();
        self.tape.constant(shape, &values)
    }

    fn indices(&self, [rows, height, width]: [usize; 3], values: &[u32]) -> Indices<'_> {
        let indices = self.tape.indices(rows, height, width);
        let values = values.iter().copied().cycle().take(rows * height * width);
        self.indices.borrow_mut().push((indices.port(), values.collect()));
        indices
    }

    /// Five rows, as groups of three and two.
    fn groups(&self) -> Groups<'_> {
        Groups(self.indices([5, 1, 2], &[0, 3, 0, 3, 0, 3, 3, 2, 3, 2]))
    }

    /// Makes results of `output`, and of its gradient by each of `inputs`.
    fn keep<'t>(&'t self, output: Tensor<'t>, inputs: &[Tensor<'t>]) {
        let seed = self.values(output.shape().dimensions());
        let gradients = self.tape.gradients(output, seed, inputs).into_iter().flatten();
        self.results.borrow_mut().extend([output].into_iter().chain(gradients).map(Tensor::port));
    }

    fn finish(&self, trial: &mut Trial) -> Result<Vec<Vec<f32>>> {
        let mut program = trial.compile(&self.tape, trial.options())?;
        for (port, values) in self.indices.borrow().iter() {
            program.write_indices(*port, values)?;
        }
        program.run()?;
        program.check_sentinels()?;
        let (results, pictures) = (self.results.borrow(), self.pictures.borrow());
        let bytes = |&port| Ok(program.read_texels(port)?.into_iter().map(f32::from).collect());
        results.iter().map(|&port| program.read(port)).chain(pictures.iter().map(bytes)).collect()
    }
}

fn arithmetic(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let [x, bias, other] = [[3, 5, 7, 6], [1, 1, 1, 6], [3, 5, 7, 3]].map(|size| on.values(size));
    on.keep(((x + bias).leaky_relu() * x.exp()).sigmoid().join(other), &[x, bias, other]);
    // A driver's own functions may fail this far out.
    on.keep((x * 200.0).tanh() + (x * 200.0).sigmoid() + x.unit_length(), &[]);
    // This sum is long enough to be made in two stages.
    let long = on.values([1, 150, 150, 4]);
    on.keep((long * long).global_average(), &[]);
    on.finish(trial)
}

fn convolutions(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let [x, same, halving] = [[2, 9, 7, 5], [3, 3, 5, 36], [4, 4, 6, 36]].map(|at| on.values(at));
    let y = x.conv(same, Convolution::same(3)).conv_transposed(halving, Convolution::HALVING);
    on.keep(y, &[x, same, halving]);
    on.finish(trial)
}

fn normalisation(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let [x, vector, map] = [[2, 4, 6, 7], [1, 1, 1, 16], [2, 4, 6, 16]].map(|at| on.values(at));
    let y = x.normalize(Statistics::Instance, vector).normalize(Statistics::Batch(None), map);
    on.keep(y.layer_norm(), &[x, vector, map]);
    let places = on.indices([2, 2, 3], &[2, 0, 1, 1, 0]);
    on.keep(x.normalize_in_blocks(vector.exp(), on.values([3, 2, 2, 16]), places), &[]);
    let filter = on.values([3, 3, 5, 7]);
    on.keep(filter.spectral_norm(on.values([1, 1, 1, 7])), &[filter]);
    on.finish(trial)
}

fn resampling(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let (x, masks) = (on.values([2, 6, 8, 5]), on.values([2, 5, 5, 1]));
    let window = Convolution { kernel: 3, stride: 2, padding: 1 };
    on.keep(
        x.max_pool().upsample_bilinear().pad_reflect(2).pool(Pooling::MeanInside, window),
        &[x],
    );
    on.keep(x.resize(7, 5), &[]);
    let boxes = on.tape.constant(Shape::vectors(2, 4), &[0.2, 0.1, 0.7, 0.9, -0.3, 0.4, 0.6, 1.2]);
    on.keep(x.crop(boxes, on.indices([2, 1, 1], &[1, 0]), 5), &[x]);
    on.keep(masks.warp(boxes, 8), &[masks]);
    let stencils = on.values([3, 1, 1, 20]).sigmoid() * 0.4;
    on.keep(stencils.stencil_guides(9).join(stencils.stencil_logits(9)), &[]);
    on.finish(trial)
}

fn look_ups(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let (table, rows) = (on.values([4, 1, 1, 6]), on.indices([3, 9, 8], &[3, 0, 1, 3, 2, 0, 0]));
    on.keep(table.gather(rows).pick(rows), &[table]);
    let x = on.values([5, 2, 3, 8]);
    on.keep(x.scatter_mean(on.indices([5, 2, 3], &[2, 0, 1, 2]), 3), &[x]);
    // Each row is paired with the others of its group.
    let partners = [6, 5, 3, 2, 1].map(|others| [others, 0, others, 0]);
    on.keep(x.pair_mean(on.groups(), on.indices([5, 1, 4], partners.as_flattened())), &[x]);
    on.keep(rows.look_up(on.values([3, 3, 3, 6]), on.values([1, 1, 1, 6])), &[]);
    on.finish(trial)
}

fn planes(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let [images, vectors] = [[5, 6, 8, 1], [5, 1, 1, 3]].map(|size| on.values(size));
    let (groups, planes) = (on.groups(), images.to_planes());
    let shares = (planes * 3.0).softmax_across(groups);
    on.keep(shares.compose(vectors, groups, 2), &[images, vectors]);
    on.keep(shares.paint(vectors, on.indices([2, 1, 2], &[2, 0, 3, 4])), &[planes, vectors]);
    on.keep(shares.soft_box(), &[planes]);
    on.keep(planes.top_mean(7), &[planes]);
    on.finish(trial)
}

fn losses(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let [x, y, planes, boxes] =
        [[3, 4, 5, 6], [3, 4, 5, 6], [5, 1, 6, 8], [6, 1, 2, 8]].map(|size| on.values(size));
    let labels = on.indices([3, 4, 5], &[5, 0, 2, 1, 4, 3, 3]);
    let pointwise = x.l1_loss(y.exp()) + x.hinge_loss(Fake) + (x * 100.0).logistic_loss(Real);
    on.keep(pointwise + x.cross_entropy(labels), &[x]);
    on.keep(planes.coverage_loss(on.groups(), 2.into(), 0.4), &[planes]);
    on.keep(boxes.relation_loss(on.indices([6, 1, 1], &[0, 1, 2, 3, 4, 5]), 0.3), &[boxes]);
    on.finish(trial)
}

fn sources(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    on.keep(on.indices([2, 1, 2], &[7, u32::MAX, 1 << 31, 9]).noise(3, 4, 5, 6), &[]);
    let words = on.indices([2, 3, 2], &[0x0102_0001, 0xff00_0201, 0x0280_01fe, 0x0101_0140, 2]);
    on.keep(words.masks(on.indices([3, 1, 2], &[0, 1, 1, 2, 1, 0])), &[]);
    on.keep(words.colors(), &[]);
    on.pictures.borrow_mut().push(words.colors().texels(-1.0..=1.0));
    on.finish(trial)
}

fn custom(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let wgsl =
        "fn value(at: At) -> f32 { return x(at) * x(At(at.row, at.y - 1, at.x, at.channel)); }";
    let x = on.values([2, 3, 4, 5]);
    on.keep(on.tape.apply(&Operation::new("neighbours", &["x"], wgsl)?, &[x], x.shape()), &[]);
    on.finish(trial)
}

/// Each step has two batches. The results are the losses, and the weights' average at the end.
fn training(trial: &mut Trial, on: &Bench) -> Result<Vec<Vec<f32>>> {
    let (weights, update) = (Weights::random(0), Tape::new());
    let net = weights.scope(&on.tape, Mode::Training);
    let hidden =
        net.at("first").conv_without_bias(on.values([3, 6, 6, 3]), 8, Convolution::same(3));
    let output = net.at("last").dense(net.at("norm").batch_norm(hidden).tanh(), 2);
    let loss = output.squared_loss(on.values([3, 6, 6, 2]));
    let settings = AdamSettings { average_decay: Some(0.5), ..AdamSettings::default() };
    let mut adam = Adam::backward(&net, loss, settings);
    adam.accumulate(&net, 2);
    adam.update(&weights.scope(&update, Mode::Training), update.scalar(0.02));

    let (loss, options) = (loss.port(), trial.options());
    let (mut batch, mut update) =
        (trial.compile(&on.tape, options)?, trial.compile(&update, options)?);
    let mut losses = Vec::new();
    for _ in 0..5 {
        batch.run_times(2)?;
        update.run()?;
        losses.extend(batch.read(loss)?);
    }
    let average = adam.average(&weights)?.into_values().map(|array| array.values);
    Ok([losses].into_iter().chain(average).collect())
}
