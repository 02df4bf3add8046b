//! Scoring the rows, and writing them down.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Painted, ROWS, Row};
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::eval::{Judges, PictureScores, References, evaluate_layouts, score_true_layouts};
use crate::family::{LayoutModel, Painter, Renderer, read_model};
use crate::generator::Generator;
use crate::gpu::Gpu;
use crate::models::RendererArchitecture;
use crate::output::replace;

/// A row's scores, by their names in JSON.
pub type Scores = BTreeMap<String, f64>;

/// The name, heading and decimals of each column.
const COLUMNS: [(&str, &str, usize); 10] = [
    ("coverage", "Coverage", 3),
    ("overlap", "Overlap", 3),
    ("decisiveness", "Decisiveness", 3),
    ("relation_score", "Relations", 3),
    ("visibility", "Visibility", 3),
    ("layout_diversity", "Layout diversity", 2),
    ("shape_distance", "Shape distance", 3),
    ("fid", "FID", 1),
    ("kid", "KID", 3),
    ("diversity", "Diversity", 3),
];

/// A folder with a finished run for each of the [`ROWS`], and what to score them on.
pub struct Table<'a> {
    /// The device.
    pub gpu: &'a Gpu,
    /// Holds each run in a folder of its [name](super::Source::run).
    pub folder: &'a Path,
    /// The renderer that the rows share: a bundled name or a file.
    pub renderer: &'a Path,
    /// The scenes to score on.
    pub data: &'a Dataset,
    /// Gives shape distance its floor.
    pub training: &'a Dataset,
    /// The side at which the true layouts are scored.
    pub size: usize,
}

/// A row's scores on disk, with all that they depend on.
#[derive(Serialize, Deserialize)]
struct Saved {
    inputs: serde_json::Value,
    scores: Scores,
}

impl Table<'_> {
    fn model(&self, row: &Row) -> Option<PathBuf> {
        row.source.run().map(|run| self.folder.join(run).join("model.safetensors"))
    }

    /// The row's model, and what makes its first try at a graph. The true layouts have none.
    pub(super) fn generator(&self, row: &Row) -> Result<Option<(LayoutModel, Generator)>> {
        let Some(model) = self.model(row).map(LayoutModel::open).transpose()? else {
            return Ok(None);
        };
        let renderer = (row.painted == Painted::BySpade).then(|| Renderer::open(self.renderer));
        let mut generator = Generator::new(self.gpu, model.clone(), renderer.transpose()?)?;
        generator.tries = 1;
        Ok(Some((model, generator)))
    }

    pub(super) fn painter(&self) -> Result<Painter> {
        Painter::new(self.gpu, Renderer::open(self.renderer)?)
    }

    /// Scores a row, unless the folder holds its scores from the same models, data and judges.
    pub fn score(&self, row: &Row, judges: &mut Judges) -> Result<Scores> {
        let checksum =
            |name: &Path| Ok(crc32fast::hash(&read_model::<RendererArchitecture>(name)?));
        let models = self.model(row).into_iter().chain([self.renderer.into()]);
        let inputs = serde_json::json!({
            "version": env!("CARGO_PKG_VERSION"),
            "models": models.map(|name| checksum(&name)).collect::<Result<Vec<_>>>()?,
            "data": [self.data.summary(), self.training.summary()],
            "content": [self.data.digests().checksum(), self.training.digests().checksum()],
            "references": format!("{:?}", judges.scorer.references()),
            "diversity": judges.lpips.name(),
        });
        let name = row.title.to_lowercase().replace(" + ", " ").replace([' ', '\''], "-");
        let folder = self.folder.join("scores");
        let path = folder.join(name + ".json");
        let old = fs::read_to_string(&path).unwrap_or_default();
        let saved = serde_json::from_str(&old).ok();
        if let Some(Saved { scores, .. }) = saved.filter(|saved: &Saved| saved.inputs == inputs) {
            return Ok(scores);
        }

        let saved = Saved { inputs, scores: self.measure(row, judges)? };
        // Another program's file stays, which only costs scoring again.
        if !path.exists() || old.starts_with("{\n  \"inputs\"") {
            let text = serde_json::to_string_pretty(&saved).map_err(Error::in_file(&path))?;
            fs::create_dir_all(&folder).map_err(Error::in_file(&folder))?;
            replace(&path, text.as_bytes())?;
        }
        Ok(saved.scores)
    }

    fn measure(&self, row: &Row, judges: &mut Judges) -> Result<Scores> {
        let (layouts, pictures) = match self.generator(row)? {
            None => (
                score_true_layouts(self.size, self.data, Some(self.training))?,
                judges.scorer.score_true_layouts(&mut self.painter()?)?,
            ),
            Some((model, mut generator)) => {
                let pictures =
                    judges.score(&model.vocabulary, |graphs| generator.generate(graphs))?;
                (evaluate_layouts(self.gpu, model, self.data, None, usize::MAX)?.model, pictures)
            }
        };
        let PictureScores { fid, kid, diversity, .. } = pictures;
        let of_pictures = [("fid", Some(fid)), ("kid", kid), ("diversity", diversity)];
        let present = of_pictures.into_iter().filter_map(|(name, x)| Some((name.to_owned(), x?)));
        Ok(layouts.named().into_iter().chain(present).collect())
    }

    /// The table of all rows' scores in Markdown, and under it what they must be read with.
    pub fn markdown(&self, rows: &[Scores], judges: &Judges) -> String {
        let headings = COLUMNS.map(|column| column.1).join(" | ");
        let mut text = format!("| | {headings} |\n{}|\n", "|---".repeat(COLUMNS.len() + 1));
        for (row, scores) in ROWS.iter().zip(rows) {
            let cells = COLUMNS.map(|(name, _, decimals)| {
                scores.get(name).map_or(String::new(), |score| format!("{score:.decimals$}"))
            });
            let _ = writeln!(text, "| {} | {} |", row.title, cells.join(" | "));
        }
        let References { feature_weights, pictures, picture_size, training_photos, .. } =
            judges.scorer.references();
        let (scenes, split, size) = (self.data.len(), &self.data.summary().split, self.size);
        format!(
            "{text}\n- Layouts: {scenes} scenes of `{split}`, at {size}x{size}.\n\
             - FID: {pictures} pictures against those scenes' photos, at \
             {picture_size}x{picture_size}, by {feature_weights}.\n\
             - KID: the same against {training_photos} training photos.\n\
             - Diversity: LPIPS within {pictures} pairs, by {}.\n",
            judges.lpips.name()
        )
    }
}
