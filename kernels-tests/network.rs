//! A small network with every kind of layer: training it, saving it and loading it.

use std::collections::BTreeMap;

use sceneloom::autograd::{Convolution, Options, Shape, Tape, Tensor};
use sceneloom::gpu::{Extent, Gpu, Result};
use sceneloom::nn::{Adam, AdamSettings, Array, FileError, Init, Mode, Scope, WeightFile, Weights};

use crate::harness::{Choice, Values, borrowed_gpu, gpu};

type Arrays = BTreeMap<String, Array>;

const BATCH: usize = 3;
const IMAGE: [usize; 3] = [6, 4, 3];

fn images(tape: &Tape, rows: Extent, seed: u64) -> Tensor<'_> {
    let shape = Shape::new(rows, IMAGE[0], IMAGE[1], IMAGE[2]);
    tape.constant(shape, &Values::random(shape.dimensions(), seed).to_f32())
}

fn network<'t>(net: &Scope<'t>, x: Tensor<'t>) -> Tensor<'t> {
    let small = net.at("down").spectral(1.0).conv(x, 6, Convolution::HALVING).leaky_relu();
    // This norm reads weights and writes running moments, which lie in the same buffer.
    let start = Shape { rows: 1.into(), ..small.shape() };
    let start =
        net.at("start").batch_norm(net.parameter("start", start, Init::Uniform { bound: 1.0 }));
    let small = net.at("instance").instance_norm(small) + start;
    let large = net.at("up").conv_transposed(small, 5, Convolution::HALVING);
    net.at("out").dense(net.at("spade").spade(large, x, None).relu(), IMAGE[2]).tanh()
}

/// The loss of each step, and the average of the weights.
fn train(gpu: &Gpu, options: Options) -> Result<(Vec<f32>, Arrays)> {
    let (tape, weights) = (Tape::new(), Weights::random(0));
    let (net, rows) = (weights.scope(&tape, Mode::Training), tape.rows(BATCH));
    let loss = network(&net, images(&tape, rows, 1)).l1_loss(images(&tape, rows, 2));
    let settings = AdamSettings { average_decay: Some(0.5), ..AdamSettings::default() };
    let adam = Adam::minimize(&net, loss, tape.constant(Shape::scalar(), &[0.02]), settings);
    let loss = loss.port();

    let mut program = tape.compile_with(gpu, options)?;
    program.set_rows(rows, BATCH - 1)?;
    let losses = (0..30).map(|_| program.run().and_then(|()| Ok(program.read(loss)?[0])));
    let losses = losses.collect::<Result<_>>()?;
    program.check_sentinels()?;
    Ok((losses, adam.average(&weights)?))
}

fn trained() -> Result<Arrays> {
    Ok(train(gpu(), Choice::SOFTWARE.options(None))?.1)
}

fn infer(arrays: Arrays, live: usize) -> Result<Vec<f32>> {
    let (tape, weights) = (Tape::new(), Weights::loaded(arrays));
    let rows = tape.rows(BATCH);
    let output = network(&weights.scope(&tape, Mode::Inference), images(&tape, rows, 1)).port();
    let mut program = tape.compile_with(gpu(), Choice::SOFTWARE.options(None))?;
    program.set_rows(rows, live)?;
    program.run()?;
    program.read(output)
}

#[test]
fn training_learns_and_gives_the_same_bytes_with_shared_buffers_or_a_borrowed_device() -> Result<()>
{
    for choice in Choice::BOTH {
        let audited = train(gpu(), choice.options(None))?;
        assert!(audited.0[29] < 0.5 * audited.0[0], "[{choice}] learns little: {:?}", audited.0);
        let shared = Options { audit: false, ..choice.options(None) };
        assert!(train(gpu(), shared)? == audited, "[{choice}] differs with shared buffers");
        assert!(train(borrowed_gpu(), shared)? == audited, "[{choice}] differs when borrowed");
    }
    Ok(())
}

#[test]
fn at_inference_a_row_does_not_depend_on_its_batch() -> Result<()> {
    let arrays = trained()?;
    let (alone, among) = (infer(arrays.clone(), 1)?, infer(arrays, BATCH)?);
    assert_eq!(alone, among[..among.len() / BATCH]);
    Ok(())
}

#[test]
fn weights_survive_a_file() -> Result<(), Box<dyn std::error::Error>> {
    let file = WeightFile { arrays: trained()?, description: "a test".into() };
    let exact = WeightFile::from_bytes(&file.to_bytes(false)?)?;
    assert_eq!(exact, file);
    assert_eq!(Weights::loaded(exact.arrays).arrays()?, file.arrays);

    let mut rounded = file.clone();
    let values = rounded.arrays.values_mut().flat_map(|array| &mut array.values);
    values.for_each(|value| *value = half::f16::from_f32(*value).into());
    assert_eq!(WeightFile::from_bytes(&file.to_bytes(true)?)?, rounded);
    Ok(())
}

#[test]
fn weights_that_do_not_suit_the_network_are_named() -> Result<()> {
    let mut arrays = trained()?;
    arrays.get_mut("up.weight").unwrap().dimensions.swap(2, 3);
    assert!(
        infer(arrays.clone(), 1).unwrap_err().to_string().contains("`up.weight` is [4, 4, 6, 5]")
    );
    arrays.remove("down.bias");
    assert!(infer(arrays, 1).unwrap_err().to_string().contains("`down.bias` is missing"));
    Ok(())
}

fn file_of(values: [f32; 3]) -> WeightFile {
    let array = Array { dimensions: vec![1, 3], values: values.into() };
    WeightFile { arrays: [("only".into(), array)].into(), description: String::new() }
}

#[test]
fn values_too_large_for_f16_are_kept_whole() -> Result<(), FileError> {
    let file = file_of([0.1, 1e6, -0.3]);
    assert_eq!(WeightFile::from_bytes(&file.to_bytes(true)?)?, file);
    Ok(())
}

#[test]
fn a_file_that_is_cut_short_or_not_finite_is_an_error() -> Result<(), FileError> {
    let bytes = file_of([1.0, f32::NAN, 3.0]).to_bytes(false)?;
    assert!(matches!(WeightFile::from_bytes(&bytes), Err(FileError::NotFinite(_))));
    for length in 0..bytes.len() {
        assert!(matches!(WeightFile::from_bytes(&bytes[..length]), Err(FileError::Format(_))));
    }
    Ok(())
}
