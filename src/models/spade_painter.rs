//! Running a full-size SPADE generator.

use std::collections::BTreeMap;

use image::RgbImage;

use super::picture_batch::read_pictures;
use super::spade_batch::{SpadeInputs, spade_arrays};
use super::{Architecture, LabelMap, SpadeArchitecture, SpadeModel};
use crate::autograd::{IndexPort, Options, Port, Tape};
use crate::error::{Result, ensure};
use crate::gpu::{self, Gpu, Program};
use crate::nn::{Mode, Weights};

/// Paints label maps with a full-size SPADE generator.
pub struct SpadePainter {
    architecture: SpadeArchitecture,
    /// The class of unlabeled pixels, which is the last.
    unlabeled: usize,
    program: Program,
    inputs: Vec<IndexPort>,
    colors: Port,
}

impl SpadePainter {
    /// Prepares `model` to paint `batch` pictures in a run, or as many as `gpu` can bind.
    pub fn new(gpu: &Gpu, model: SpadeModel, batch: usize, options: Options) -> Result<Self> {
        let SpadeModel { architecture, vocabulary, mut arrays, .. } = model;
        architecture.validate()?;
        // Each part has its own buffer, as the whole outgrows the 256 MiB that every device offers.
        let own_weights = |part: &'static str| {
            let is_own = |name: &String, _: &mut _| name.split('.').next() == Some(part);
            (part, Weights::loaded(arrays.extract_if(.., is_own).collect()))
        };
        let weights: BTreeMap<_, _> = architecture.parts().into_iter().map(own_weights).collect();

        let (unlabeled, mut batch) = (vocabulary.len(), batch.max(1));
        loop {
            let tape = Tape::new();
            let inputs = SpadeInputs::new(&tape, batch, unlabeled + 1, &architecture.sides());
            let part = |name: &str| weights[name].scope(&tape, Mode::Inference).at(name);
            let colors = architecture.pictures(part, &inputs).pack_colors().port();
            match tape.compile_with(gpu, options) {
                Err(gpu::Error::TooLarge { .. }) if batch > 1 => batch /= 2,
                compiled => {
                    let (program, inputs) = (compiled?, inputs.ports());
                    return Ok(Self { architecture, unlabeled, program, inputs, colors });
                }
            }
        }
    }

    /// The side of its pictures.
    pub fn size(&self) -> usize {
        self.architecture.size
    }

    /// Paints any number of maps. Their edges have the trained width if they have its size.
    pub fn paint(&mut self, maps: &[LabelMap]) -> Result<Vec<RgbImage>> {
        let largest = maps.iter().filter_map(|map| map.tokens.iter().copied().max()).max();
        let known = largest.is_none_or(|token| token as usize / 2 <= self.unlabeled);
        ensure(known, "classes", "indices into the generator's vocabulary, or one past its last")?;

        let mut pictures = Vec::with_capacity(maps.len());
        for batch in maps.chunks(self.colors.shape().rows.capacity()) {
            self.program.feed(&self.inputs, &spade_arrays(batch, &self.architecture.sides()))?;
            self.program.run()?;
            pictures.extend(read_pictures(&self.program, self.colors)?);
        }
        Ok(pictures)
    }

    #[cfg(feature = "train")]
    pub(crate) fn program(&mut self) -> &mut Program {
        &mut self.program
    }
}
