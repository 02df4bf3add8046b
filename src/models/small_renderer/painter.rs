//! Running the small renderer.

use super::inputs::{PictureInputs, picture_arrays};
use super::{RendererArchitecture, RendererModel};
use crate::autograd::{Precision, Tape, TexelPort};
use crate::error::Result;
use crate::family::{Family, NoiseKey, PaintLayouts};
use crate::gpu::{Gpu, Program};
use crate::nn::{Inputs, Mode, Weights};
use crate::scene::Layout;

struct Painter {
    architecture: RendererArchitecture,
    classes: usize,
    program: Program,
    inputs: Inputs,
    colors: TexelPort,
}

impl Family for RendererArchitecture {
    type Role = dyn PaintLayouts;

    fn load(gpu: &Gpu, model: RendererModel) -> Result<Box<dyn PaintLayouts>> {
        let RendererModel { architecture, vocabulary, arrays, .. } = model;
        let (tape, weights, classes) = (Tape::new(), Weights::loaded(arrays), vocabulary.len());
        let inputs = PictureInputs::new(&tape, 1, classes, &architecture);
        let net = weights.scope(&tape, Mode::Inference);
        let colors = architecture.pictures(&net, &inputs).texels(-1.0..=1.0);
        let program = tape.compile(gpu, Precision::Full)?;
        Ok(Box::new(Painter { architecture, classes, program, inputs: inputs.ports(), colors }))
    }
}

impl PaintLayouts for Painter {
    fn stage(&mut self, layout: &Layout, key: NoiseKey) -> Result<(&mut Program, TexelPort)> {
        let arrays = picture_arrays(&[(layout, key)], self.classes, &self.architecture);
        self.inputs.feed(&mut self.program, &arrays)?;
        Ok((&mut self.program, self.colors))
    }
}
