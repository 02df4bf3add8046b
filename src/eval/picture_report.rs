//! Scoring a layout model and a renderer together.

use serde::Serialize;

use super::{PictureScorer, PictureScores, References};
use crate::error::Result;
use crate::family::{NoiseKey, Painter, Sample};
use crate::pretrained::Lpips;
use crate::scene::{Graph, Vocabulary};

/// The scores of pictures from graphs, beside those from the true layouts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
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

/// What scores pictures.
pub struct Judges<'a> {
    /// For FID and KID.
    pub scorer: PictureScorer<'a>,
    /// For diversity.
    pub lpips: Lpips,
}

impl Judges<'_> {
    /// Scores the pictures that `draw` gives for graphs of `vocabulary`.
    pub fn score(
        &mut self,
        vocabulary: &Vocabulary,
        mut draw: impl FnMut(&[(&Graph, NoiseKey)]) -> Result<Vec<Sample>>,
    ) -> Result<PictureScores> {
        self.scorer.score_graphs(vocabulary, Some(&mut self.lpips), |graphs| {
            Ok(draw(graphs)?.into_iter().filter_map(|sample| sample.picture).collect())
        })
    }
}

/// Scores the pictures that `draw` gives for graphs, and those of the true layouts by `painter`.
pub fn evaluate_pictures(
    vocabulary: &Vocabulary,
    draw: impl FnMut(&[(&Graph, NoiseKey)]) -> Result<Vec<Sample>>,
    painter: &mut Painter,
    judges: &mut Judges,
) -> Result<PictureReport> {
    Ok(PictureReport {
        from_true_layouts: judges.scorer.score_true_layouts(painter)?,
        generated: judges.score(vocabulary, draw)?,
        references: judges.scorer.references().clone(),
        diversity_weights: judges.lpips.name().into(),
    })
}
