//! Mistakes give an error that names them. None panics, and none harms the device.

use sceneloom::autograd::{
    Convolution, Groups, Operation, Options, Pooling, Shape, Statistics, Tape, Tensor,
};
use sceneloom::gpu::{Error, Matrices, Program, Result};
use sceneloom::nn::{Adam, AdamSettings, Init, Mode, Weights};

use crate::harness::{Choice, borrowed_gpu, gpu};

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().map(|error| error.to_string());
    assert!(message.as_ref().is_some_and(|m| m.contains(words)), "not `{words}`: {message:?}");
}

fn compile(tape: &Tape) -> Result<Program> {
    tape.compile_with(gpu(), Choice::GPU.here())
}

fn input(beside: Tensor<'_>, [rows, height, width, channels]: [usize; 4]) -> Tensor<'_> {
    beside.tape().input(Shape::new(rows, height, width, channels))
}

/// The message, and a mistake on a tensor of [2, 4, 6, 3].
type Mistake = (&'static str, fn(Tensor<'_>) -> Tensor<'_>);

fn conv(x: Tensor<'_>, [kernel, stride, padding]: [usize; 3]) -> Tensor<'_> {
    x.conv(input(x, [kernel, kernel, 3, 5]), Convolution { kernel, stride, padding })
}

fn custom<'t>(x: Tensor<'t>, inputs: &[Tensor<'t>]) -> Tensor<'t> {
    let copy = Operation::new("copy", &["x"], "fn value(at: At) -> f32 { return x(at); }");
    x.tape().apply(&copy.unwrap(), inputs, x.shape())
}

const MISTAKES: &[Mistake] = &[
    ("add", |x| x + input(x, [2, 4, 6, 4])),
    ("add", |x| x + x.tape().input(Shape { rows: x.tape().rows(2), ..x.shape() })),
    ("reshape", |x| x.reshape(6, 4, 3)),
    ("reshape", |x| input(x, [2, 1, 1, 8]).reshape(usize::MAX, 2, 4)),
    ("empty dimension", |x| input(x, [2, 0, 6, 3]).relu()),
    ("constant", |x| x.tape().constant(x.shape(), &[1.0])),
    ("a filter of", |x| x.conv(input(x, [3, 3, 4, 5]), Convolution::same(3))),
    ("a filter of", |x| x.conv_transposed(input(x, [3, 3, 3, 5]), Convolution::same(3))),
    ("conv", |x| conv(x, [5, 1, 0])),
    ("conv", |x| conv(x, [3, 0, 1])),
    ("conv", |x| conv(x, [3, 1, usize::MAX])),
    ("conv", |x| conv(x, [3, 1 << 16, 1])),
    ("conv", |x| conv(x, [3, usize::MAX, 1])),
    ("odd sides", |x| x.conv_same(input(x, [1, 2, 3, 5]))),
    ("a filter of", |x| x.conv_same(input(x, [1, 3, 4, 5]))),
    ("output padding", |x| {
        x.conv_transposed_padded(input(x, [3, 3, 5, 3]), Convolution::same(3), 1)
    }),
    ("multiply", |x| x * input(x, [1, 1, 1, 3])),
    ("join", |x| x.join(input(x, [2, 4, 5, 3]))),
    ("pad_reflect", |x| x.pad_reflect(4)),
    ("pad_reflect", |x| x.pad_reflect(usize::MAX)),
    ("room for", |x| x.pool(Pooling::Mean, Convolution { kernel: 5, stride: 1, padding: 0 })),
    ("less than the kernel", |x| x.pool(Pooling::Max, Convolution::same(0))),
    ("inference only", |x| x.pool(Pooling::Max, Convolution::same(3))),
    ("inference only", |x| x.resize(3, 3)),
    ("inference only", |x| x.unit_length()),
    ("crop", |x| x.crop(input(x, [3, 1, 1, 4]), x.tape().indices(2, 1, 1), 4)),
    ("boxes of 4", |x| x.crop(input(x, [3, 1, 1, 5]), x.tape().indices(3, 1, 1), 4)),
    ("warp", |x| input(x, [2, 4, 4, 1]).warp(input(x, [3, 1, 1, 4]), 8)),
    ("compose", |x| input(x, [2, 1, 4, 4]).compose(x, Groups(x.tape().indices(2, 1, 2)), 1)),
    ("floats", |x| x.tape().indices(2, 1, 6).floats()),
    ("squared_loss", |x| x.squared_loss(input(x, [1, 4, 6, 3]))),
    ("gaussian_divergence", |x| x.gaussian_divergence(input(x, [1, 4, 6, 3]))),
    ("average_pool", |x| x.average_pool(4)),
    ("average_pool", |x| x.average_pool(0)),
    ("empty dimension", |x| x.upsample_nearest(0)),
    ("in one buffer", |x| x.upsample_nearest(usize::MAX)),
    ("gather", |x| x.gather(x.tape().indices(2, 1, 1))),
    ("scatter_mean", |x| x.scatter_mean(x.tape().indices(2, 1, 1), 3)),
    ("pick", |x| x.pick(x.tape().indices(3, 4, 6))),
    ("pair_mean", |x| x.pair_mean(Groups(x.tape().indices(2, 1, 2)), x.tape().indices(2, 1, 4))),
    ("noise", |x| x.tape().indices(2, 1, 1).noise(0, 1, 1, 4)),
    ("masks", |x| x.tape().indices(2, 4, 1).masks(x.tape().indices(3, 1, 1))),
    ("l1_loss", |x| x.l1_loss(input(x, [1, 4, 6, 3]))),
    ("a divisor", |x| x.l1_loss_per(x, x.tape().rows(2) * usize::MAX)),
    ("cross_entropy", |x| x.cross_entropy(x.tape().indices(2, 1, 1))),
    ("coverage_loss", |x| x.coverage_loss(Groups(x.tape().indices(2, 1, 2)), 1.into(), 0.4)),
    ("relation_loss", |x| x.relation_loss(x.tape().indices(2, 1, 1), 0.1)),
    ("1, 3 or 4 channels", |x| (input(x, [2, 4, 6, 2]).texels(0.0..=1.0), x).1),
    ("two different ends", |x| (x.texels(1.0..=1.0), x).1),
    ("another tape", |x| x.tape().input(Shape::vectors(Tape::new().rows(2), 4))),
    ("another tape", |x| x.l1_loss_per(x, Tape::new().rows(2))),
    ("a filter of", |x| x.tape().indices(2, 4, 6).look_up(x, input(x, [1, 1, 1, 3]))),
    ("room for 3x3", |x| {
        x.tape().indices(2, 2, 6).look_up(input(x, [3, 3, 2, 3]), input(x, [1, 1, 1, 3]))
    }),
    ("that tile it", |x| {
        let places = x.tape().indices(2, 1, 1);
        x.normalize_in_blocks(input(x, [1, 1, 1, 8]), input(x, [5, 4, 4, 8]), places)
    }),
    ("a modulation", |x| x.normalize(Statistics::Instance, input(x, [1, 1, 1, 6]))),
    ("running moments", |x| x.normalize(Statistics::Fixed(x), input(x, [1, 1, 1, 8]))),
    ("spectral_norm", |x| x.spectral_norm(input(x, [1, 1, 1, 4]))),
    ("to_planes", |x| x.to_planes()),
    ("to_images", |x| x.to_images()),
    ("stencil", |x| x.stencil_guides(4)),
    ("stencil", |x| input(x, [2, 1, 1, 13]).stencil_logits(4)),
    ("stencil", |x| input(x, [2, 1, 1, 4]).stencil_logits(4)),
    ("softmax_across", |x| x.softmax_across(Groups(x.tape().indices(3, 1, 2)))),
    ("paint", |x| input(x, [2, 1, 4, 4]).paint(x, x.tape().indices(1, 1, 2))),
    ("soft_box", |x| input(x, [2, 1, 4, 260]).soft_box()),
    ("top_mean", |x| input(x, [2, 1, 4, 4]).top_mean(17)),
    ("copy: it needs 1 inputs", |x| custom(x, &[x, x])),
    ("copy: it defines no", |x| custom(x, &[x])),
    ("a seed", |x| x.tape().gradients(x, input(x, [1, 1, 1, 1]), &[x])[0].unwrap_or(x)),
    ("no gradient of its own", |x| x.tape().gradients(x.relu(), x, &[x])[0].unwrap_or(x)),
];

#[test]
fn wrong_shapes() {
    for &(words, mistake) in MISTAKES {
        let tape = Tape::new();
        let x = tape.input(Shape::new(2, 4, 6, 3));
        let y = mistake(x);
        // Model code carries on, since it does not know yet.
        let gradient = tape.gradients(y, tape.input(y.shape()), &[x])[0];
        gradient.unwrap_or(y).tanh().port();
        assert_refused(compile(&tape), words);
    }
}

#[test]
fn tensors_of_another_tape() {
    let mistakes: [for<'t> fn(Tensor<'t>, Tensor<'t>); 4] = [
        |own, foreign| _ = own + foreign,
        |own, foreign| _ = own.tape().gradients(foreign, own, &[own]),
        |own, foreign| _ = own.tape().gradients(own * 2.0, foreign, &[own]),
        |own, foreign| _ = own.tape().gradients(own, own, &[foreign]),
    ];
    for mistake in mistakes {
        let tapes = [Tape::new(), Tape::new()];
        mistake(tapes[0].input(Shape::scalar()), tapes[1].input(Shape::scalar()));
        assert_refused(compile(&tapes[0]), "another tape");
    }
}

#[test]
fn ports_and_counters_that_are_not_the_programs() -> Result<()> {
    let tapes = [Tape::new(), Tape::new()];
    let [(own, _), (foreign, foreign_indices)] =
        tapes.each_ref().map(|tape| (tape.input(Shape::scalar()), tape.indices(1, 1, 1)));
    let unread = own.relu();
    tapes[0].rows(4);
    let mut program = compile(&tapes[0])?;
    assert_refused(program.read(unread.port()), "before this program was compiled");
    assert_refused(program.read(foreign.port()), "another tape");
    assert_refused(program.write(foreign.port(), &[1.0]), "another tape");
    assert_refused(program.write_indices(foreign_indices.port(), &[1]), "another tape");
    assert_refused(program.write(tapes[0].input(Shape::vectors(1, 0)).port(), &[]), "port");
    assert_refused(program.set_rows(tapes[1].rows(4), 1), "not a counter");
    assert_refused(program.set_rows(tapes[0].rows(4), 1), "not a counter");
    Ok(())
}

#[test]
fn too_many_rows_or_part_of_one() -> Result<()> {
    let tape = Tape::new();
    let rows = tape.rows(2);
    let (x, indices) =
        (tape.input(Shape::vectors(rows, 3)).port(), tape.indices(rows, 1, 2).port());
    let mut program = compile(&tape)?;
    assert_refused(program.set_rows(rows, 3), "capacity of 2");
    assert_refused(program.set_rows(rows * 2, 1), "not a counter");
    assert_refused(program.write(x, &[0.0; 9]), "whole rows");
    assert_refused(program.write(x, &[0.0; 4]), "whole rows");
    assert_refused(program.write_indices(indices, &[0; 6]), "whole rows");
    Ok(())
}

#[test]
fn a_tensor_past_the_binding_limit() {
    // wgpu's default limit is 128 MiB, and no device binds 16 GiB.
    for (gpu, rows) in [(borrowed_gpu(), 129), (gpu(), 16 << 10)] {
        let tape = Tape::new();
        tape.input(Shape::new(rows, 1, 1, 4)).upsample_nearest(256).port();
        let error = tape.compile_with(gpu, Choice::GPU.options(None)).err();
        let named =
            matches!(&error, Some(Error::TooLarge { name, .. }) if name.contains("resample"));
        assert!(named, "{error:?}");
    }
}

#[test]
fn matrices_that_the_device_lacks_leave_the_tape_usable() -> Result<()> {
    let tape = Tape::new();
    let matrices = Matrices { side: 8, subgroup: 3, subgroup_varies: false, workgroup_bytes: 0 };
    let options = Options { audit: false, ..Choice::GPU.options(Some(matrices)) };
    assert_refused(tape.compile_with(gpu(), options), "matrices");
    compile(&tape)?.run()
}

#[test]
fn weights_in_the_wrong_place() -> Result<()> {
    let weights = Weights::random(0);
    let compile_using = |gpu, name, widths: &[usize]| {
        let tape = Tape::new();
        let net = weights.scope(&tape, Mode::Training);
        for &width in widths {
            net.parameter(name, Shape::vectors(1, width), Init::Zero);
        }
        tape.compile_with(gpu, Choice::GPU.options(None))
    };
    compile_using(gpu(), "first", &[4])?;
    assert_refused(compile_using(gpu(), "first", &[8]), "its layer needs");
    assert_refused(compile_using(gpu(), "first", &[4, 8]), "its layer needs");
    assert_refused(compile_using(gpu(), "second", &[4]), "cannot grow");
    assert_refused(compile_using(gpu(), "second", &[usize::MAX]), "a tensor has 1 to");
    assert_refused(compile_using(borrowed_gpu(), "first", &[4]), "another device");
    Ok(())
}

#[test]
fn a_loss_that_is_not_a_scalar() {
    let (tape, weights) = (Tape::new(), Weights::random(0));
    let net = weights.scope(&tape, Mode::Training);
    let loss = net.dense(tape.input(Shape::vectors(2, 3)), 1);
    Adam::minimize(&net, loss, tape.input(Shape::scalar()), AdamSettings::default());
    assert_refused(compile(&tape), "gradients");
}
