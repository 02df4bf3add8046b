//! Writing and reading a program's tensors from the host.

use super::{Indices, Shape, Tensor};
use crate::gpu::{Error, Home, Program, Result};
use crate::kernels::Operand;

/// Names a tensor of a compiled program. It outlives the tape.
#[derive(Clone, Copy, Debug)]
pub struct Port(Operand);

/// Names the indices of a compiled program. It outlives the tape.
#[derive(Clone, Copy, Debug)]
pub struct IndexPort(Operand);

impl Port {
    /// The tensor's dimensions.
    pub fn shape(self) -> Shape {
        self.0.shape
    }
}

impl IndexPort {
    /// The indices' dimensions, with one channel.
    pub fn shape(self) -> Shape {
        self.0.shape
    }
}

impl Tensor<'_> {
    /// Makes this tensor a result of the program, or gives the handle by which to write an input.
    pub fn port(self) -> Port {
        let home = &mut self.tape.nodes.borrow_mut()[self.id()].home;
        if matches!(home, Home::Shared) {
            *home = Home::Own;
        }
        Port(self.operand)
    }
}

impl Indices<'_> {
    /// The handle by which to write them.
    pub fn port(self) -> IndexPort {
        IndexPort(self.0.operand)
    }
}

impl Program {
    /// Sets the first rows of an input, for the runs that follow.
    pub fn write(&mut self, port: Port, values: &[f32]) -> Result<()> {
        whole_rows(port.shape(), values.len())?;
        self.upload(port.0.slot, bytemuck::cast_slice(&port.shape().pad(values)))
    }

    /// Sets the first rows of some indices, for the runs that follow.
    pub fn write_indices(&mut self, port: IndexPort, values: &[u32]) -> Result<()> {
        whole_rows(port.shape(), values.len())?;
        self.upload(port.0.slot, bytemuck::cast_slice(values))
    }

    /// Writes an array to each port. Where a port's rows are a counter, it becomes the rows written.
    pub fn feed(&mut self, ports: &[IndexPort], arrays: &[Vec<u32>]) -> Result<()> {
        if ports.len() != arrays.len() {
            let problem = format!("{} arrays for {} ports", arrays.len(), ports.len());
            return Err(Error::invalid("feed", problem));
        }
        for (&port, values) in ports.iter().zip(arrays) {
            self.write_indices(port, values)?;
            if port.shape().rows.is_counted() {
                self.set_rows(port.shape().rows, values.len() / port.shape().row_pixels())?;
            }
        }
        Ok(())
    }

    /// The live rows of a tensor. It waits for the runs submitted so far.
    pub fn read(&self, port: Port) -> Result<Vec<f32>> {
        let padded = self.download(port.0.slot, 4 * self.live(port.shape().quads()))?;
        Ok(if port.shape().channels.is_multiple_of(4) {
            padded
        } else {
            port.shape().unpad(&padded)
        })
    }
}

fn whole_rows(shape: Shape, values: usize) -> Result<()> {
    let row = shape.row_pixels() * shape.channels;
    if values.is_multiple_of(row) && values <= shape.values().capacity() {
        return Ok(());
    }
    Err(Error::invalid("write", format!("{values} values are not whole rows of {shape}")))
}
