use super::{Batch, Inputs};
use crate::autograd::{Port, Precision, Tensor};
use crate::gpu::{Gpu, Program, Result};

/// A compiled network, whose `N` outputs the host waits for.
pub(crate) struct Runner<const N: usize = 1> {
    program: Program,
    inputs: Inputs,
    outputs: [Port; N],
}

impl<const N: usize> Runner<N> {
    /// Compiles the tape of `outputs`.
    pub fn new(gpu: &Gpu, inputs: Inputs, outputs: [Tensor; N]) -> Result<Self> {
        let (tape, outputs) = (outputs[0].tape(), outputs.map(Tensor::port));
        Ok(Self { program: tape.compile(gpu, Precision::Full)?, inputs, outputs })
    }

    /// Feeds it, runs it, and reads its outputs.
    pub fn run(&mut self, batch: &Batch) -> Result<[Vec<f32>; N]> {
        self.inputs.feed(&mut self.program, batch)?;
        self.program.run()?;
        let mut results = [const { Vec::new() }; N];
        for (result, port) in results.iter_mut().zip(self.outputs) {
            *result = self.program.read(port)?;
        }
        Ok(results)
    }
}
