use crate::autograd::{IndexPort, Port, Precision, Tensor};
use crate::error::Result;
use crate::gpu::{Gpu, Program};

/// A compiled network with one output, which the host waits for.
pub(super) struct Runner {
    program: Program,
    inputs: Vec<IndexPort>,
    output: Port,
}

impl Runner {
    /// Compiles the tape of `output`.
    pub fn new(gpu: &Gpu, inputs: Vec<IndexPort>, output: Tensor) -> Result<Self> {
        let (tape, output) = (output.tape(), output.port());
        Ok(Self { program: tape.compile(gpu, Precision::Full)?, inputs, output })
    }

    pub fn run(&mut self, inputs: &[Vec<u32>]) -> Result<Vec<f32>> {
        self.program.feed(&self.inputs, inputs)?;
        self.program.run()?;
        Ok(self.program.read(self.output)?)
    }
}
