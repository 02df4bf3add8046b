//! Painting layouts with a renderer of either kind.

use image::RgbImage;

use super::picture_batch::read_pictures;
use super::{
    Architecture, LabelMap, NoiseKey, PictureInputs, Renderer, RendererArchitecture, RendererModel,
    SpadePainter, picture_arrays,
};
use crate::autograd::{IndexPort, Options, Port, Precision, Tape};
use crate::error::{Error, Result, ensure};
use crate::gpu::{Gpu, Program};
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
        let square = layout.size > 0 && layout.size.checked_pow(2) == Some(layout.owners.len());
        ensure(square, "owners", "a whole square of the layout's size")?;
        let own_class = |&class: &usize| {
            let name = vocabulary.name(class);
            self.vocabulary.find(name).map_err(|_| Error::Unpaintable(name.into()))
        };
        let classes = layout.classes.iter().map(own_class).collect::<Result<_>>()?;
        let (layout, void) = (Layout { classes, ..layout.clone() }, self.vocabulary.len());

        let mut pictures = match &mut self.kind {
            Kind::Small(painter) => painter.paint(&layout, void, key)?,
            Kind::Spade(painter) => {
                let map = LabelMap::of_layout(&layout.resized(painter.size()), void);
                painter.paint_with_keys(&[map], &[key])?
            }
        };
        Ok(pictures.pop().unwrap_or_default())
    }
}

struct SmallPainter {
    architecture: RendererArchitecture,
    program: Program,
    inputs: Vec<IndexPort>,
    colors: Port,
}

impl SmallPainter {
    fn new(gpu: &Gpu, model: RendererModel, options: Options) -> Result<Self> {
        let RendererModel { architecture, vocabulary, arrays, .. } = model;
        architecture.validate()?;
        let (tape, weights) = (Tape::new(), Weights::loaded(arrays));
        let inputs = PictureInputs::new(&tape, 1, vocabulary.len(), &architecture);
        let net = weights.scope(&tape, Mode::Inference);
        let colors = architecture.pictures(&net, &inputs).pack_colors().port();
        let program = tape.compile_with(gpu, options)?;
        Ok(Self { architecture, program, inputs: inputs.ports(), colors })
    }

    fn paint(&mut self, layout: &Layout, void: usize, key: NoiseKey) -> Result<Vec<RgbImage>> {
        let batch = picture_arrays(&[(layout, key)], void, &self.architecture);
        self.program.feed(&self.inputs, &batch)?;
        self.program.run()?;
        read_pictures(&self.program, self.colors)
    }
}
