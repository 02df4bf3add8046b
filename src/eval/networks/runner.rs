//! Running a network on pictures of any size.

use image::RgbImage;

use crate::autograd::{IndexPort, Port, Precision, Tape, Tensor};
use crate::error::{Result, ensure};
use crate::gpu::{Gpu, Program};
use crate::nn::{Mode, Scope, Weights};

const MOST_ROWS: usize = 16;
/// With 64 channels, this many pixels are half of the least that a device can bind.
const MOST_PIXELS: usize = 1 << 18;

/// Gives a vector for each row of `N` pictures, which run from -1 to 1.
pub(super) type Network<const N: usize> =
    Box<dyn for<'t> Fn(&Scope<'t>, [Tensor<'t>; N]) -> Tensor<'t> + Send>;

pub(super) struct Runner<const N: usize> {
    gpu: Gpu,
    weights: Weights,
    network: Network<N>,
    /// For the size that came last.
    compiled: Option<Compiled<N>>,
}

struct Compiled<const N: usize> {
    size: (u32, u32),
    program: Program,
    inputs: [IndexPort; N],
    output: Port,
}

impl<const N: usize> Runner<N> {
    /// Fails unless the weights are all that the network needs.
    pub fn new(gpu: &Gpu, weights: Weights, network: Network<N>) -> Result<Self> {
        let (runner, tape) =
            (Self { gpu: gpu.clone(), weights, network, compiled: None }, Tape::new());
        runner.record(&tape, (64, 64));
        tape.check()?;
        Ok(runner)
    }

    /// The rows' vectors, one after another.
    pub fn run(&mut self, rows: &[[&RgbImage; N]]) -> Result<Vec<f32>> {
        let even = |row: &[&RgbImage; N]| row.iter().all(|p| p.dimensions() == row[0].dimensions());
        ensure(rows.iter().all(even), "pictures", "of one size within each pair")?;
        let mut values = Vec::new();
        for alike in rows.chunk_by(|a, b| a[0].dimensions() == b[0].dimensions()) {
            let Compiled { program, inputs, output, .. } =
                self.compiled(alike[0][0].dimensions())?;
            for batch in alike.chunks(output.shape().rows.capacity()) {
                let words = |column: usize| {
                    let pixels = batch.iter().flat_map(|row| row[column].pixels());
                    pixels
                        .map(|pixel| u32::from_le_bytes([pixel[0], pixel[1], pixel[2], 0]))
                        .collect()
                };
                program.feed(inputs, &std::array::from_fn::<_, N, _>(words))?;
                program.run()?;
                values.extend(program.read(*output)?);
            }
        }
        Ok(values)
    }

    fn compiled(&mut self, size: (u32, u32)) -> Result<&mut Compiled<N>> {
        let compiled = match self.compiled.take().filter(|compiled| compiled.size == size) {
            Some(compiled) => compiled,
            None => {
                let tape = Tape::new();
                let (inputs, output) = self.record(&tape, size);
                Compiled {
                    size,
                    program: tape.compile(&self.gpu, Precision::Full)?,
                    inputs,
                    output,
                }
            }
        };
        Ok(self.compiled.insert(compiled))
    }

    fn record(&self, tape: &Tape, (width, height): (u32, u32)) -> ([IndexPort; N], Port) {
        let (width, height) = (width as usize, height as usize);
        let rows = tape.rows((MOST_PIXELS / (width * height).max(1)).clamp(1, MOST_ROWS));
        let pictures = [(); N].map(|()| tape.indices(rows, height, width));
        let net = self.weights.scope(tape, Mode::Inference);
        let output = (self.network)(&net, pictures.map(|pictures| pictures.colors()));
        (pictures.map(|pictures| pictures.port()), output.port())
    }
}
