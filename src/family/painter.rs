//! The role of painting layouts.

use image::RgbImage;
use rayon::prelude::*;

use super::{NoiseKey, Renderer};
use crate::autograd::TexelPort;
use crate::error::{Error, Result, ensure};
use crate::gpu::{Gpu, Program, wgpu};
use crate::scene::{Layout, Vocabulary};

/// A renderer on a device.
pub trait PaintLayouts: Send + Sync {
    /// The program, ready to paint a layout of any size, and where its picture will be. The layout's
    /// classes are the renderer's own.
    fn stage(&mut self, layout: &Layout, key: NoiseKey) -> Result<(&mut Program, TexelPort)>;
}

/// Paints layouts with a renderer of any family.
pub struct Painter {
    vocabulary: Vocabulary,
    size: usize,
    model: Box<dyn PaintLayouts>,
}

impl Painter {
    /// Prepares `renderer` to run on `gpu`.
    pub fn new(gpu: &Gpu, renderer: impl Into<Renderer>) -> Result<Self> {
        let renderer = renderer.into();
        let (vocabulary, size) = (renderer.vocabulary.clone(), renderer.architecture.size());
        Ok(Self { vocabulary, size, model: renderer.load(gpu)? })
    }

    /// The side of its pictures.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Paints a layout of any size, whose classes are indices into `vocabulary` and are matched to
    /// the renderer's own by name. The key chooses light, colour and texture, if the renderer
    /// [has noise](super::AnyArchitecture::has_noise).
    pub fn paint(
        &mut self,
        layout: &Layout,
        vocabulary: &Vocabulary,
        key: NoiseKey,
    ) -> Result<RgbImage> {
        let (program, colors) = self.load(layout, vocabulary, key)?;
        program.run()?;
        Ok(read_pictures(program, colors)?.pop().unwrap_or_default())
    }

    /// As [`paint`](Self::paint), but records the work into a host's encoder, without submitting or
    /// blocking, and leaves the picture in its texture.
    ///
    /// The texture is a square of [`size`](Self::size), with `COPY_DST` usage and the format
    /// `Rgba8Unorm` or `Rgba8UnormSrgb`. It gets the picture's sRGB bytes either way.
    pub fn paint_into(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        layout: &Layout,
        vocabulary: &Vocabulary,
        key: NoiseKey,
        texture: &wgpu::Texture,
    ) -> Result<()> {
        let (program, colors) = self.load(layout, vocabulary, key)?;
        program.encode(encoder)?;
        Ok(program.copy_to_texture(encoder, colors, texture)?)
    }

    /// The program, ready to paint the layout, and where its picture will be.
    fn load(
        &mut self,
        layout: &Layout,
        vocabulary: &Vocabulary,
        key: NoiseKey,
    ) -> Result<(&mut Program, TexelPort)> {
        let square = layout.size > 0 && layout.size.checked_pow(2) == Some(layout.owners.len());
        ensure(square, "owners", "a whole square of the layout's size")?;
        let own_class = |&class: &usize| {
            let name = vocabulary.name(class);
            self.vocabulary.find(name).map_err(|_| Error::Unpaintable(name.into()))
        };
        let classes = layout.classes.iter().map(own_class).collect::<Result<_>>()?;
        self.model.stage(&Layout { classes, ..layout.clone() }, key)
    }
}

/// A photo's pixels, as [`colors`](crate::autograd::Indices::colors) reads them.
pub(crate) fn color_words(photo: &RgbImage) -> impl Iterator<Item = u32> {
    photo.pixels().map(|pixel| u32::from_le_bytes([pixel[0], pixel[1], pixel[2], 0]))
}

/// Waits for a program's pictures.
pub(crate) fn read_pictures(program: &Program, colors: TexelPort) -> Result<Vec<RgbImage>> {
    let side = colors.shape().height;
    let picture = |texels: &[u8]| {
        let mut picture = RgbImage::new(side as u32, side as u32);
        let pixels = picture.as_chunks_mut().0.iter_mut().zip(texels.as_chunks().0);
        pixels.for_each(|(pixel, &[red, green, blue, _])| *pixel = [red, green, blue]);
        picture
    };
    Ok(program.read_texels(colors)?.par_chunks(4 * side * side).map(picture).collect())
}
