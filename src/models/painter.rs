//! Running a renderer.

use image::{Rgb, RgbImage};

use super::{
    Architecture, NoiseKey, PictureInputs, RendererArchitecture, RendererModel, picture_arrays,
};
use crate::autograd::{IndexPort, Port, Precision, Tape};
use crate::error::{Error, Result, ensure};
use crate::gpu::{Gpu, Program};
use crate::nn::{Mode, Weights};
use crate::scene::{Layout, Vocabulary};

/// Paints layouts with a renderer.
pub struct Painter {
    architecture: RendererArchitecture,
    vocabulary: Vocabulary,
    program: Program,
    inputs: Vec<IndexPort>,
    picture: Port,
}

impl Painter {
    /// Prepares `model` to run on `gpu`.
    pub fn new(gpu: &Gpu, model: RendererModel) -> Result<Self> {
        let RendererModel { architecture, vocabulary, arrays, .. } = model;
        architecture.validate()?;
        let (tape, weights) = (Tape::new(), Weights::loaded(arrays));
        let inputs = PictureInputs::new(&tape, 1, vocabulary.len(), &architecture);
        let picture = architecture.pictures(&weights.scope(&tape, Mode::Inference), &inputs).port();
        let program = tape.compile(gpu, Precision::Full)?;
        Ok(Self { architecture, vocabulary, program, inputs: inputs.ports(), picture })
    }

    /// The side of its pictures.
    pub fn size(&self) -> usize {
        self.architecture.size
    }

    /// Paints a layout of any size, whose classes are indices into `vocabulary` and are matched to
    /// the renderer's own by name. The key chooses light, colour and texture.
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
        let layout = Layout { classes, ..layout.clone() };

        let batch = picture_arrays(&[(&layout, key)], self.vocabulary.len(), &self.architecture);
        self.program.feed(&self.inputs, &batch)?;
        self.program.run()?;
        let values = self.program.read(self.picture)?;
        let mut picture = RgbImage::new(self.size() as u32, self.size() as u32);
        for (pixel, color) in picture.pixels_mut().zip(values.as_chunks::<3>().0) {
            *pixel = Rgb(color.map(|value| (127.5 * value + 128.0) as u8));
        }
        Ok(picture)
    }
}
