//! Scoring a layout model on a data set.

use serde::Serialize;

use super::{LayoutScorer, LayoutScores};
use crate::data::Dataset;
use crate::error::Result;
use crate::family::{LayoutModel, LayoutSampler, NoiseKey};
use crate::gpu::Gpu;
use crate::scene::{Graph, Layout, SoftLayout, Vocabulary};

/// A layout model's scores, beside those of the true layouts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LayoutReport {
    /// The scenes scored.
    pub scenes: usize,
    /// The side at which they were scored, which is the model's.
    pub size: usize,
    /// The raw model, with one try.
    #[serde(flatten)]
    pub model: LayoutScores,
    /// The true layouts. Their shape distance is the floor: that of the training split, if given.
    pub truth: LayoutScores,
}

/// Bounds the soft layouts that are in memory at once.
const CHUNK: usize = 64;

/// Scores `model` on the first `limit` scenes of `data`, each under one seeded random graph.
pub fn evaluate_layouts(
    gpu: &Gpu,
    model: LayoutModel,
    data: &Dataset,
    training_split: Option<&Dataset>,
    limit: usize,
) -> Result<LayoutReport> {
    let (size, vocabulary) = (model.architecture.size(), &model.vocabulary.clone());
    let mut sampler = LayoutSampler::new(gpu, model)?;
    let scenes = data.len().min(limit);
    let mut generated = LayoutScorer::default();

    for start in (0..scenes).step_by(CHUNK) {
        let mut graphs = Vec::new();
        for index in start..scenes.min(start + CHUNK) {
            graphs.push((scene(data, index, size, vocabulary)?.0, NoiseKey::new(index as u64)));
        }
        let mut draw = |number| {
            sampler.sample(
                &graphs.iter().map(|(graph, key)| (graph, key.child(number))).collect::<Vec<_>>(),
            )
        };
        let (first, second) = (draw(0)?, draw(1)?);
        for ((graph, _), (first, second)) in graphs.iter().zip(first.iter().zip(&second)) {
            generated.add(graph, first, Some(second));
        }
    }

    let (reference, truth) = true_layouts(size, vocabulary, data, training_split, scenes)?;
    Ok(LayoutReport { scenes, size, model: generated.finish(&reference), truth })
}

/// Scores the true layouts of `data`, whose shape distance is that of the training split.
pub fn score_true_layouts(
    size: usize,
    data: &Dataset,
    training_split: Option<&Dataset>,
) -> Result<LayoutScores> {
    Ok(true_layouts(size, data.vocabulary(), data, training_split, data.len())?.1)
}

fn true_layouts(
    size: usize,
    vocabulary: &Vocabulary,
    data: &Dataset,
    training_split: Option<&Dataset>,
    scenes: usize,
) -> Result<(LayoutScorer, LayoutScores)> {
    let gather = |split, scenes| -> Result<_> {
        let mut scorer = LayoutScorer::default();
        for index in 0..scenes {
            let (graph, layout) = scene(split, index, size, vocabulary)?;
            scorer.add(&graph, &SoftLayout::from(&layout), None);
        }
        Ok(scorer)
    };
    let truth = gather(data, scenes)?;
    let training = training_split.map(|split| gather(split, split.len())).transpose()?;
    let shape_distance = training.and_then(|scorer| scorer.finish(&truth).shape_distance);
    let scores = LayoutScores { shape_distance, ..truth.finish(&truth) };
    Ok((truth, scores))
}

/// A scene and its seeded graph, with the classes matched to `vocabulary` by name.
pub(crate) fn scene(
    data: &Dataset,
    index: usize,
    size: usize,
    vocabulary: &Vocabulary,
) -> Result<(Graph, Layout)> {
    let mut layout = data.layout(index, size);
    for class in &mut layout.classes {
        *class = vocabulary.find(data.vocabulary().name(*class))?;
    }
    Ok((layout.random_graph(&mut NoiseKey::new(index as u64).rng()), layout))
}
