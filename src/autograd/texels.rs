//! Results as pictures: for a host's texture, or as bytes.

use std::ops::RangeInclusive;

use super::{Port, Shape, Tensor};
use crate::gpu::{Program, Result, wgpu};
use crate::kernels::{Kernel, texels::Rounding};

/// A line of a copy to a texture takes a multiple of this many texels.
const LINE_ALIGNMENT: usize = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize / 4;

/// Names the RGBA bytes of some images in a compiled program. It outlives the tape.
#[derive(Clone, Copy, Debug)]
pub struct TexelPort {
    /// Its channels are a line's texels, with their padding.
    lines: Port,
    images: Shape,
}

impl TexelPort {
    /// The dimensions of the images.
    pub fn shape(self) -> Shape {
        self.images
    }
}

impl Tensor<'_> {
    /// Makes these images a result of the program as RGBA bytes, where `range` becomes 0 to 255.
    /// They have one channel for grey, three for colour, or four with alpha.
    pub fn texels(self, range: RangeInclusive<f32>) -> TexelPort {
        let images = self.shape();
        let scale = 255.0 / (range.end() - range.start());
        self.require(matches!(images.channels, 1 | 3 | 4), "texels", || {
            "1, 3 or 4 channels".into()
        });
        self.require(scale.is_normal(), "texels", || "a range with two different ends".into());
        let kernel = Kernel::Texels(Rounding { scale, offset: 0.5 - scale * range.start() });
        let pitch = images.width.div_ceil(LINE_ALIGNMENT).saturating_mul(LINE_ALIGNMENT);
        let lines = Shape { width: 1, channels: pitch, ..images };
        TexelPort { lines: self.tape.kernel(kernel, &[self], lines).port(), images }
    }
}

impl Program {
    /// Records a copy of the live images to the first layers of a host's texture.
    ///
    /// The texture has their size, `COPY_DST` usage, and the format `Rgba8Unorm` or
    /// `Rgba8UnormSrgb`. It gets the same bytes either way.
    pub fn copy_to_texture(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        port: TexelPort,
        texture: &wgpu::Texture,
    ) -> Result<()> {
        let (lines, Shape { rows, height, width, .. }) = (self.live_rows(port.lines)?, port.images);
        let pitch = port.lines.shape().channels;
        lines.export_texels(encoder, texture, [self.live(rows), height, width], pitch)
    }

    /// The live images' bytes, four for each pixel. It waits for the runs submitted so far.
    pub fn read_texels(&self, port: TexelPort) -> Result<Vec<u8>> {
        let bytes: Vec<u8> = self.download(&self.live_rows(port.lines)?)?;
        let (width, pitch) = (4 * port.images.width, 4 * port.lines.shape().channels);
        if width == pitch {
            return Ok(bytes);
        }
        Ok(bytes.chunks(pitch).map(|line| &line[..width]).collect::<Vec<_>>().concat())
    }
}
