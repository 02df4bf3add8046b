//! Writing and reading a program's tensors from the host.

use super::{Indices, Shape, Tensor};
use crate::gpu::{Download, Error, Home, Origin, Program, Result, Span, wgpu};
use crate::kernels::Operand;

/// Names a tensor of a compiled program. It outlives the tape.
#[derive(Clone, Copy, Debug)]
pub struct Port(Operand, Origin);

/// Names the indices of a compiled program. It outlives the tape.
#[derive(Clone, Copy, Debug)]
pub struct IndexPort(Operand, Origin);

/// A tensor's values, on their way to the host.
pub struct Reading(Download, Shape);

impl Reading {
    /// The values, if they have arrived. This does not block.
    pub fn poll(&self) -> Result<Option<Vec<f32>>> {
        Ok(self.0.poll()?.map(|padded| without_padding(self.1, padded)))
    }
}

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
        Port(self.operand, self.tape.origin)
    }
}

impl Indices<'_> {
    /// The handle by which to write them.
    pub fn port(self) -> IndexPort {
        IndexPort(self.0.operand, self.0.tape.origin)
    }
}

impl Program {
    /// Sets the first rows of an input, for the runs that follow.
    pub fn write(&mut self, port: Port, values: &[f32]) -> Result<()> {
        self.check_port(port.1, port.0.slot)?;
        whole_rows(port.shape(), values.len())?;
        self.upload(port.0.slot, bytemuck::cast_slice(&port.shape().pad(values)))
    }

    /// Sets the first rows of some indices, for the runs that follow.
    pub fn write_indices(&mut self, port: IndexPort, values: &[u32]) -> Result<()> {
        self.check_port(port.1, port.0.slot)?;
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
        Ok(without_padding(port.shape(), self.download(&self.live_rows(port)?)?))
    }

    /// As [`read`](Self::read), without waiting.
    pub fn start_read(&self, port: Port) -> Result<Reading> {
        Ok(Reading(self.start_download(None, &self.live_rows(port)?)?, port.shape()))
    }

    /// As [`start_read`](Self::start_read), for the values at this point of a host's encoder.
    pub fn encode_read(&self, encoder: &mut wgpu::CommandEncoder, port: Port) -> Result<Reading> {
        Ok(Reading(self.start_download(Some(encoder), &self.live_rows(port)?)?, port.shape()))
    }

    /// The buffer of a result or an input, laid out as [`Tape::wrap`](super::Tape::wrap) says. It
    /// can be bound as storage or vertices, and copied to and from. Its padding must stay zero.
    pub fn buffer(&self, port: Port) -> Result<&wgpu::Buffer> {
        self.check_port(port.1, port.0.slot)?;
        self.own_buffer(port.0.slot)
    }

    /// Records a copy of a tensor's live rows, with their padding, to `offset` in a host's buffer.
    pub fn copy_to_buffer(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        port: Port,
        buffer: &wgpu::Buffer,
        offset: u64,
    ) -> Result<()> {
        self.live_rows(port)?.export(encoder, buffer, offset)
    }

    pub(super) fn live_rows(&self, port: Port) -> Result<Span> {
        self.check_port(port.1, port.0.slot)?;
        self.span(port.0.slot, 16 * self.live(port.shape().quads()), wgpu::BufferUsages::COPY_SRC)
    }
}

fn without_padding(shape: Shape, padded: Vec<f32>) -> Vec<f32> {
    if shape.channels.is_multiple_of(4) { padded } else { shape.unpad(&padded) }
}

fn whole_rows(shape: Shape, values: usize) -> Result<()> {
    let row = shape.row_pixels() * shape.channels;
    if values.is_multiple_of(row) && values <= shape.values().capacity() {
        return Ok(());
    }
    Err(Error::invalid("write", format!("{values} values are not whole rows of {shape}")))
}
