//! Full-size SPADE in the form that trains, and its weights on their way into and out of that form.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::batch::framed;
use super::encoder::ENCODER;
use super::layers::{Form, dot};
use super::network::Labels;
use super::{LabelMap, SpadeArchitecture, SpadeModel};
use crate::autograd::{Convolution, Indices, Shape, Tape, Tensor};
use crate::error::{Error, Result};
use crate::models::shared::layers::{filled, xavier};
use crate::nn::{Array, Batch, Inputs, Scope};
use crate::scene::Vocabulary;

/// The table that turns tokens into one-hot pixels grows with the square of the classes.
const MAX_CLASSES: usize = 2048;

/// Label maps with a channel for each class, one for unlabeled pixels and one for edges.
pub(crate) struct OneHot<'t> {
    /// For each stage, from the coarsest on.
    stages: Vec<(Indices<'t>, Tensor<'t>)>,
}

impl<'t> OneHot<'t> {
    pub fn new(
        tape: &'t Tape,
        pictures: usize,
        classes: usize,
        architecture: &SpadeArchitecture,
    ) -> Self {
        if classes > MAX_CLASSES {
            tape.refuse(
                "SPADE",
                format!("it trains on {MAX_CLASSES} classes at most, not {classes}"),
            );
        }
        let edge = classes.min(MAX_CLASSES) + 1;
        let is_hot =
            |token: usize, channel| channel == token / 2 || (channel, token % 2) == (edge, 1);
        let pixel = |token| (0..=edge).map(move |channel| f32::from(is_hot(token, channel)));
        let pixels: Vec<f32> = (0..2 * edge).flat_map(pixel).collect();
        let table = tape.constant(Shape::vectors(2 * edge, edge + 1), &pixels);
        let tokens =
            architecture.sides().into_iter().map(|side| tape.indices(pictures, side, side));
        Self { stages: tokens.map(|tokens| (tokens, table.gather(tokens))).collect() }
    }

    pub fn ports(&self) -> Inputs {
        Inputs::numbered("tokens", self.stages.iter().map(|stage| stage.0))
    }

    /// The values of the ports.
    pub fn arrays(maps: &[LabelMap], architecture: &SpadeArchitecture) -> Batch {
        let tokens = |side| Vec::from_iter(maps.iter().flat_map(|map| framed(map, side, 0)));
        Batch::numbered("tokens", architecture.sides().into_iter().map(tokens))
    }

    /// The maps whose side is that of `x`.
    pub fn like(&self, x: Tensor<'t>) -> Tensor<'t> {
        let fits = |(_, map): &&(_, Tensor)| map.shape().height <= x.shape().height;
        self.stages.iter().rfind(fits).unwrap_or(&self.stages[0]).1
    }
}

fn label_conv<'t>(net: Scope<'t>, maps: Tensor<'t>, channels: usize) -> Tensor<'t> {
    let filter = Shape::new(3, 3, maps.shape().channels, channels);
    Form::Training.plain(net, filter).conv(maps, channels, Convolution::same(3))
}

impl<'t> Labels<'t> for OneHot<'t> {
    const FORM: Form = Form::Training;

    fn conv(&self, net: &Scope<'t>, channels: usize) -> Tensor<'t> {
        label_conv(net.clone(), self.stages[0].1, channels)
    }

    fn spade(&self, net: &Scope<'t>, x: Tensor<'t>, hidden: usize) -> Tensor<'t> {
        let map = label_conv(net.at("shared"), self.like(x), hidden).relu();
        // Scale and shift share a filter, and start as two of half its width would.
        let filter = |channels| Shape::new(3, 3, hidden, channels);
        let init = xavier(filter(x.shape().channels));
        filled(net.clone(), filter(x.shape().paired_channels()), init).spade(x, map, None)
    }
}

/// Divides each filter that has spectral norm as training's next step would, and drops its vector.
pub(crate) fn fold(mut arrays: BTreeMap<String, Array>) -> BTreeMap<String, Array> {
    let vectors: Vec<_> = arrays.extract_if(.., |name, _| name.ends_with(".u")).collect();
    for (name, mut u) in vectors {
        if let Some(filter) = arrays.get_mut(&format!("{}weight", name.trim_end_matches('u'))) {
            let sigma = power_iteration(&filter.values, &mut u.values);
            filter.values.iter_mut().for_each(|value| *value /= sigma);
        }
    }
    arrays
}

/// The weights from which a model goes on training, on data that has some or all of its classes.
pub(crate) fn unfold(model: SpadeModel, classes: &Vocabulary) -> Result<BTreeMap<String, Array>> {
    const ITERATIONS: usize = 20;
    let SpadeModel { vocabulary, mut arrays, .. } = model;
    let row = |name: &String| {
        let problem = format!("`--init` has no class `{name}`, which the data has");
        vocabulary.find(name).map_err(|_| Error::Setting(problem))
    };
    let mut rows = classes.classes().iter().map(|c| row(&c.name)).collect::<Result<Vec<_>>>()?;
    rows.extend([vocabulary.len(), vocabulary.len() + 1]);

    let vectors = arrays.par_iter_mut().filter_map(|(name, filter)| {
        let layer = name.strip_suffix(".weight")?;
        let &[side, _, inputs, outputs] = &filter.dimensions[..] else { return None };
        if layer.ends_with(".shared") || (layer, side) == ("fc", 3) {
            let taps = filter.values.chunks(inputs * outputs);
            let own =
                taps.flat_map(|tap| rows.iter().filter_map(|&row| tap.chunks(outputs).nth(row)));
            filter.values = own.flatten().copied().collect();
            filter.dimensions[2] = rows.len();
        }
        let is_spectral = layer.contains(".conv_") || (layer.starts_with(ENCODER) && side == 3);
        is_spectral.then(|| {
            let mut values = vec![1.0; outputs];
            for _ in 0..ITERATIONS {
                power_iteration(&filter.values, &mut values);
            }
            (format!("{layer}.u"), Array { dimensions: vec![1, 1, 1, outputs], values })
        })
    });
    let vectors: Vec<_> = vectors.collect();
    arrays.extend(vectors);
    Ok(arrays)
}

/// Moves `u` on as [`Tensor::spectral_norm`] does, and gives the singular value that it finds.
fn power_iteration(matrix: &[f32], u: &mut [f32]) -> f32 {
    const LEAST_NORM: f32 = 1e-12;
    let norm = |vector: &[f32]| dot(vector, vector).sqrt().max(LEAST_NORM);
    let t: Vec<f32> = matrix.chunks(u.len()).map(|row| dot(row, u)).collect();
    u.fill(0.0);
    for (row, t) in matrix.chunks(u.len()).zip(&t) {
        u.iter_mut().zip(row).for_each(|(sum, value)| *sum += t * value);
    }
    let length = norm(u);
    u.iter_mut().for_each(|value| *value /= length);
    length / norm(&t)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Options, Precision};
    use crate::family::read_pictures;
    use crate::gpu::Gpu;
    use crate::models::spade::SpadePainter;
    use crate::nn::{Mode, Weights};

    #[test]
    fn a_saved_model_paints_what_the_training_form_does() -> Result<()> {
        let gpu = Gpu::new()?;
        let architecture = SpadeArchitecture { size: 32, ngf: 4, hidden: 4, ..Default::default() };
        let model = SpadeModel::random(architecture.clone(), Vocabulary::of(&["a", "b", "c"]))?;
        let vocabulary = Vocabulary::of(&["c", "a"]);
        let instances: Vec<u32> = (0..32 * 32).map(|at| (at % 32 + at / 32) / 9).collect();
        let map = |classes: [u16; 3]| {
            let classes: Vec<_> =
                instances.iter().map(|&id| classes[id as usize / 2 % 3]).collect();
            LabelMap::new(&classes, &instances).map(|map| [map])
        };

        let arrays = unfold(model.clone(), &vocabulary)?;
        let (tape, weights) = (Tape::new(), Weights::loaded(arrays.clone()));
        let (net, labels) =
            (weights.scope(&tape, Mode::Inference), OneHot::new(&tape, 1, 2, &architecture));
        let colors = architecture.pictures(|name| net.at(name), &labels, None).texels(-1.0..=1.0);
        let mut program = tape.compile(&gpu, Precision::Full)?;
        labels.ports().feed(&mut program, &OneHot::arrays(&map([0, 1, 2])?, &architecture))?;
        program.run()?;
        let trained = read_pictures(&program, colors)?.remove(0);

        // The tables of all three classes, which the training form had only a choice of.
        let mut saved = model;
        saved.arrays.extend(fold(arrays).into_iter().filter(|(name, _)| name.contains(".conv_")));
        let mut painter = SpadePainter::new(&gpu, saved, 1, Options::new(&gpu, Precision::Full))?;
        let painted = painter.paint(&map([2, 0, 3])?)?.remove(0);
        assert!(trained.iter().zip(painted.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
        assert_ne!(painter.paint(&map([0, 1, 2])?)?[0], painted);
        Ok(())
    }
}
