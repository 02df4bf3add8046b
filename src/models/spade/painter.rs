//! Running a full-size SPADE generator.

use std::collections::BTreeMap;

use image::RgbImage;

use super::batch::{SpadeInputs, spade_arrays};
use super::encoder::Styles;
use super::{LabelMap, SpadeArchitecture, SpadeModel};
use crate::autograd::{Options, Port, Precision, Tape, Tensor, TexelPort};
use crate::error::{Error, Result, ensure};
use crate::family::{Architecture, Family, NoiseKey, PaintLayouts, read_pictures};
use crate::gpu::{self, Gpu, Program};
use crate::nn::{Inputs, Mode, Weights};
use crate::scene::Layout;

const NO_ENCODER: &str = "a photo's style needs a generator with an encoder";

/// Paints label maps with a full-size SPADE generator.
pub struct SpadePainter {
    architecture: SpadeArchitecture,
    /// The class of unlabeled pixels, which is the last.
    unlabeled: usize,
    program: Program,
    inputs: Inputs,
    style_input: Option<Port>,
    colors: TexelPort,
    styles: Styles,
    encoder: Option<(Gpu, Weights)>,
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
        let encoder = architecture.encoder.then(|| (gpu.clone(), Weights::loaded(arrays)));

        let (unlabeled, mut batch) = (vocabulary.len(), batch.max(1));
        loop {
            let tape = Tape::new();
            let inputs = SpadeInputs::new(&tape, batch, unlabeled + 1, &architecture.sides());
            let part = |name: &str| weights[name].scope(&tape, Mode::Inference).at(name);
            let styles = inputs.styles(&tape, architecture.style);
            let colors = architecture.pictures(part, &inputs, styles).texels(-1.0..=1.0);
            match tape.compile_with(gpu, options) {
                Err(gpu::Error::TooLarge { .. }) if batch > 1 => batch /= 2,
                compiled => {
                    return Ok(Self {
                        program: compiled?,
                        inputs: inputs.ports(),
                        style_input: styles.map(Tensor::port),
                        styles: Styles::any(&architecture),
                        architecture,
                        unlabeled,
                        colors,
                        encoder,
                    });
                }
            }
        }
    }

    /// The side of its pictures.
    pub fn size(&self) -> usize {
        self.architecture.size
    }

    /// Has the pictures that follow take the style of a photo, or without one any style again.
    /// A photo needs a generator with an encoder.
    pub fn set_style(&mut self, photo: Option<&RgbImage>) -> Result<()> {
        self.styles = match (photo, &self.encoder) {
            (None, _) => Styles::any(&self.architecture),
            (Some(photo), Some((gpu, encoder))) => {
                Styles::of_photo(gpu, &self.architecture, encoder, photo)?
            }
            (Some(_), None) => return Err(Error::Setting(NO_ENCODER.into())),
        };
        Ok(())
    }

    /// Paints any number of maps. Their edges have the trained width if they have its size.
    pub fn paint(&mut self, maps: &[LabelMap]) -> Result<Vec<RgbImage>> {
        self.paint_with_keys(maps, &vec![NoiseKey::new(0); maps.len()])
    }

    /// As [`paint`](Self::paint), with a key for each map. It draws the style, if there is one.
    pub fn paint_with_keys(
        &mut self,
        maps: &[LabelMap],
        keys: &[NoiseKey],
    ) -> Result<Vec<RgbImage>> {
        ensure(keys.len() == maps.len(), "keys", "as many as the maps")?;
        let largest = maps.iter().filter_map(|map| map.tokens.iter().copied().max()).max();
        let known = largest.is_none_or(|token| token as usize / 2 <= self.unlabeled);
        ensure(known, "classes", "indices into the generator's vocabulary, or one past its last")?;

        let mut pictures = Vec::with_capacity(maps.len());
        let capacity = self.colors.shape().rows.capacity();
        for (batch, keys) in maps.chunks(capacity).zip(keys.chunks(capacity)) {
            let (program, colors) = self.load(batch, keys)?;
            program.run()?;
            pictures.extend(read_pictures(program, colors)?);
        }
        Ok(pictures)
    }

    /// The program, ready to paint one batch, and where its pictures will be.
    fn load(&mut self, batch: &[LabelMap], keys: &[NoiseKey]) -> Result<(&mut Program, TexelPort)> {
        if let Some(port) = self.style_input {
            let styles = keys.iter().flat_map(|&key| self.styles.draw(key));
            self.program.write(port, &styles.collect::<Vec<_>>())?;
        }
        self.inputs.feed(&mut self.program, &spade_arrays(batch, &self.architecture.sides()))?;
        Ok((&mut self.program, self.colors))
    }

    #[cfg(feature = "train")]
    pub(crate) fn program(&mut self) -> &mut Program {
        &mut self.program
    }
}

impl Family for SpadeArchitecture {
    type Role = dyn PaintLayouts;

    fn load(gpu: &Gpu, model: SpadeModel) -> Result<Box<dyn PaintLayouts>> {
        Ok(Box::new(SpadePainter::new(gpu, model, 1, Options::new(gpu, Precision::Full))?))
    }

    fn has_noise(&self) -> bool {
        self.style > 0
    }
}

impl PaintLayouts for SpadePainter {
    fn stage(&mut self, layout: &Layout, key: NoiseKey) -> Result<(&mut Program, TexelPort)> {
        self.load(&[LabelMap::of_layout(&layout.resized(self.size()), self.unlabeled)], &[key])
    }
}
