//! Running a network on pictures of any size.

use image::RgbImage;

use crate::autograd::{Tape, Tensor};
use crate::error::{Result, ensure};
use crate::family::color_words;
use crate::gpu::Gpu;
use crate::nn::{Batch, Inputs, Mode, Runner, Scope, Weights};

const MOST_ROWS: usize = 16;
/// With 64 channels, this many pixels are half of the least that a device can bind.
const MOST_PIXELS: usize = 1 << 18;

/// Gives a vector for each row of `N` pictures, which run from -1 to 1.
pub(super) type Network<const N: usize> =
    Box<dyn for<'t> Fn(&Scope<'t>, [Tensor<'t>; N]) -> Tensor<'t> + Send>;

pub(super) struct Embedder<const N: usize> {
    gpu: Gpu,
    weights: Weights,
    network: Network<N>,
    /// For the size that came last.
    compiled: Option<((u32, u32), Runner)>,
}

impl<const N: usize> Embedder<N> {
    /// Fails unless the weights are all that the network needs.
    pub fn new(gpu: &Gpu, weights: Weights, network: Network<N>) -> Result<Self> {
        let (embedder, tape) =
            (Self { gpu: gpu.clone(), weights, network, compiled: None }, Tape::new());
        embedder.record(&tape, (64, 64));
        tape.check()?;
        Ok(embedder)
    }

    /// The rows' vectors, one after another.
    pub fn run(&mut self, rows: &[[&RgbImage; N]]) -> Result<Vec<f32>> {
        let even = |row: &[&RgbImage; N]| row.iter().all(|p| p.dimensions() == row[0].dimensions());
        ensure(rows.iter().all(even), "pictures", "of one size within each pair")?;
        let mut values = Vec::new();
        for alike in rows.chunk_by(|a, b| a[0].dimensions() == b[0].dimensions()) {
            let size = alike[0][0].dimensions();
            let runner = self.runner(size)?;
            for batch in alike.chunks(batch_size(size)) {
                let words = |column: usize| -> Vec<u32> {
                    batch.iter().flat_map(|row| color_words(row[column])).collect()
                };
                values
                    .extend(runner.run(&Batch::numbered("pictures", (0..N).map(words)))?.concat());
            }
        }
        Ok(values)
    }

    fn runner(&mut self, size: (u32, u32)) -> Result<&mut Runner> {
        let compiled = match self.compiled.take().filter(|compiled| compiled.0 == size) {
            Some(compiled) => compiled,
            None => {
                let tape = Tape::new();
                let (inputs, output) = self.record(&tape, size);
                (size, Runner::new(&self.gpu, inputs, [output])?)
            }
        };
        Ok(&mut self.compiled.insert(compiled).1)
    }

    fn record<'t>(&'t self, tape: &'t Tape, size: (u32, u32)) -> (Inputs, Tensor<'t>) {
        let rows = tape.rows(batch_size(size));
        let pictures = [(); N].map(|()| tape.indices(rows, size.1 as usize, size.0 as usize));
        let net = self.weights.scope(tape, Mode::Inference);
        let output = (self.network)(&net, pictures.map(|pictures| pictures.colors()));
        (Inputs::numbered("pictures", pictures), output)
    }
}

fn batch_size((width, height): (u32, u32)) -> usize {
    (MOST_PIXELS / (width as usize * height as usize).max(1)).clamp(1, MOST_ROWS)
}
