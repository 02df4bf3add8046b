//! Scoring a layout model and a renderer together.

use serde::Serialize;

use super::{Lpips, PictureScorer, PictureScores, References};
use crate::Generator;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::models::{LayoutModel, Painter, Renderer};

/// The scores of pictures from graphs, beside those from the true layouts.
#[derive(Clone, Debug, Serialize)]
pub struct PictureReport {
    /// Pictures of the raw layout model's first try.
    #[serde(flatten)]
    pub generated: PictureScores,
    /// Pictures of the true layouts.
    pub from_true_layouts: PictureScores,
    /// What they were compared with.
    #[serde(flatten)]
    pub references: References,
    /// The weights behind the diversity.
    pub diversity_weights: String,
}

/// Scores the pictures that `renderer` makes of the layouts of `model`, and of the true ones.
pub fn evaluate_pictures(
    gpu: &Gpu,
    model: LayoutModel,
    renderer: Renderer,
    scorer: &mut PictureScorer,
    lpips: &mut Lpips,
) -> Result<PictureReport> {
    let from_true_layouts = scorer.score_true_layouts(&mut Painter::new(gpu, renderer.clone())?)?;
    let vocabulary = model.vocabulary.clone();
    let mut generator = Generator::new(gpu, model, Some(renderer))?;
    generator.tries = 1;
    let generated = scorer.score_graphs(&vocabulary, Some(lpips), |graphs| {
        Ok(generator.generate(graphs)?.into_iter().filter_map(|sample| sample.picture).collect())
    })?;
    let (references, diversity_weights) = (scorer.references().clone(), lpips.name().into());
    Ok(PictureReport { generated, from_true_layouts, references, diversity_weights })
}
