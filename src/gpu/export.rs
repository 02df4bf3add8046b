//! Taking a program's results out: to the host, or to a host's buffer or texture.

use wgpu::{Buffer, BufferUsages as Usage, CommandEncoder};

use super::transfer::{Download, Span};
use super::{Error, Home, Origin, Program, Result, Slot};

impl Program {
    /// Fails unless the host may write and read `slot`. It comes before either.
    pub(crate) fn check_port(&self, origin: Origin, slot: Slot) -> Result<()> {
        let home = self.plan.slots.get(slot.0).map(|reserved| &reserved.home);
        let problem = match home {
            _ if origin != self.plan.origin => "it comes from another tape",
            None | Some(Home::Shared | Home::Unshared) => {
                "it was not taken before this program was compiled"
            }
            Some(_) => return Ok(()),
        };
        Err(Error::invalid("port", problem))
    }

    /// The first bytes of a slot, whose buffer may be a host's and so may lack the `usage`.
    pub(crate) fn span(&self, slot: Slot, bytes: usize, usage: Usage) -> Result<Span> {
        let span = self.memory.region(slot).span.first(bytes);
        check_buffer("port", &span.buffer, usage, 0)?;
        Ok(span)
    }

    pub(crate) fn own_buffer(&self, slot: Slot) -> Result<&Buffer> {
        self.has_other_writers.borrow_mut()[slot.0] = true;
        match self.plan.slots[slot.0].home {
            Home::Own => Ok(&self.memory.region(slot).span.buffer),
            _ => Err(Error::invalid("buffer", "weights, constants and wrapped buffers have none")),
        }
    }

    pub(crate) fn download<T: bytemuck::Pod>(&self, source: &Span) -> Result<Vec<T>> {
        self.gpu.download(source)
    }

    /// Starts a download in the host's encoder, or else in a submission of its own.
    pub(crate) fn start_download(
        &self,
        encoder: Option<&mut CommandEncoder>,
        source: &Span,
    ) -> Result<Download> {
        match encoder {
            Some(encoder) => self.gpu.encode_download(encoder, source, None),
            None => self.gpu.submit_download(source),
        }
    }
}

impl Span {
    /// Records a copy to a host's buffer. wgpu would report a mistake to the host's handler.
    pub(crate) fn export(
        &self,
        encoder: &mut CommandEncoder,
        buffer: &Buffer,
        offset: u64,
    ) -> Result<()> {
        check_buffer("copy_to_buffer", buffer, Usage::COPY_DST, offset.saturating_add(self.bytes))?;
        if !offset.is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) || *buffer == self.buffer {
            let problem =
                "it needs an offset in a multiple of 4, in a buffer that is not the port's";
            return Err(Error::invalid("copy_to_buffer", problem));
        }
        self.copy_to(encoder, buffer, offset);
        Ok(())
    }

    /// Records a copy of RGBA images, whose lines are `pitch` texels apart, to a host's texture.
    pub(crate) fn export_texels(
        &self,
        encoder: &mut CommandEncoder,
        texture: &wgpu::Texture,
        dimensions: [usize; 3],
        pitch: usize,
    ) -> Result<()> {
        let [images, height, width] = dimensions.map(|size| size as u32);
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: images };
        check_texture(texture, size)?;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: self.offset,
            bytes_per_row: Some(4 * pitch as u32),
            rows_per_image: Some(height),
        };
        let source = wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout };
        encoder.copy_buffer_to_texture(source, texture.as_image_copy(), size);
        Ok(())
    }
}

/// Fails unless a host's buffer has this usage and room.
pub(crate) fn check_buffer(
    operation: &'static str,
    buffer: &Buffer,
    usage: Usage,
    bytes: u64,
) -> Result<()> {
    let problem = if !buffer.usage().contains(usage) {
        format!("the buffer needs {usage:?}")
    } else if buffer.size() < bytes {
        format!("the buffer needs {bytes} bytes, and has {}", buffer.size())
    } else {
        return Ok(());
    };
    Err(Error::invalid(operation, problem))
}

fn check_texture(texture: &wgpu::Texture, needed: wgpu::Extent3d) -> Result<()> {
    let sides = |size: wgpu::Extent3d| format!("{}x{}", size.width, size.height);
    let need = if texture.format().remove_srgb_suffix() != wgpu::TextureFormat::Rgba8Unorm {
        format!("the format Rgba8Unorm or Rgba8UnormSrgb, not {:?}", texture.format())
    } else if !texture.usage().contains(wgpu::TextureUsages::COPY_DST) || texture.sample_count() > 1
    {
        "COPY_DST usage, and one sample".into()
    } else if sides(texture.size()) != sides(needed) {
        format!("a size of {}, not {}", sides(needed), sides(texture.size()))
    } else if texture.depth_or_array_layers() < needed.depth_or_array_layers {
        format!("{} layers, one for each image", needed.depth_or_array_layers)
    } else {
        return Ok(());
    };
    Err(Error::invalid("copy_to_texture", format!("the texture needs {need}")))
}
