//! Painting layouts with a renderer of either kind.

use image::RgbImage;

use super::picture_batch::read_pictures;
use super::{
    Architecture, LabelMap, NoiseKey, PictureInputs, Renderer, RendererArchitecture, RendererModel,
    SpadePainter, picture_arrays,
};
use crate::autograd::{IndexPort, Options, Precision, Tape, TexelPort};
use crate::error::{Error, Result, ensure};
use crate::gpu::{Gpu, Program, wgpu};
use crate::nn::{Mode, Weights};
use crate::scene::{Layout, Vocabulary};

/// Paints layouts with a renderer.
pub struct Painter {
    vocabulary: Vocabulary,
    kind: Kind,
}

enum Kind {
    Small(Box<SmallPainter>),
    Spade(Box<SpadePainter>),
}

impl Painter {
    /// Prepares `renderer` to run on `gpu`.
    pub fn new(gpu: &Gpu, renderer: impl Into<Renderer>) -> Result<Self> {
        let (renderer, options) = (renderer.into(), Options::new(gpu, Precision::Full));
        let vocabulary = renderer.vocabulary().clone();
        let kind = match renderer {
            Renderer::Small(model) => Kind::Small(SmallPainter::new(gpu, model, options)?.into()),
            Renderer::Spade(model) => {
                Kind::Spade(SpadePainter::new(gpu, model, 1, options)?.into())
            }
        };
        Ok(Self { vocabulary, kind })
    }

    /// The side of its pictures.
    pub fn size(&self) -> usize {
        match &self.kind {
            Kind::Small(painter) => painter.architecture.size,
            Kind::Spade(painter) => painter.size(),
        }
    }

    /// Paints a layout of any size, whose classes are indices into `vocabulary` and are matched to
    /// the renderer's own by name. The key chooses light, colour and texture, unless the renderer is
    /// a SPADE generator without a style.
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
        let (layout, void) = (Layout { classes, ..layout.clone() }, self.vocabulary.len());

        match &mut self.kind {
            Kind::Small(painter) => {
                let SmallPainter { architecture, program, inputs, colors } = &mut **painter;
                program.feed(inputs, &picture_arrays(&[(&layout, key)], void, architecture))?;
                Ok((program, *colors))
            }
            Kind::Spade(painter) => {
                let map = LabelMap::of_layout(&layout.resized(painter.size()), void);
                painter.load(&[map], &[key])
            }
        }
    }
}

struct SmallPainter {
    architecture: RendererArchitecture,
    program: Program,
    inputs: Vec<IndexPort>,
    colors: TexelPort,
}

impl SmallPainter {
    fn new(gpu: &Gpu, model: RendererModel, options: Options) -> Result<Self> {
        let RendererModel { architecture, vocabulary, arrays, .. } = model;
        architecture.validate()?;
        let (tape, weights) = (Tape::new(), Weights::loaded(arrays));
        let inputs = PictureInputs::new(&tape, 1, vocabulary.len(), &architecture);
        let net = weights.scope(&tape, Mode::Inference);
        let colors = architecture.pictures(&net, &inputs).texels(-1.0..=1.0);
        let program = tape.compile_with(gpu, options)?;
        Ok(Self { architecture, program, inputs: inputs.ports(), colors })
    }
}
