//! The files of a run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use image::RgbImage;
use image::imageops::thumbnail;
use rayon::prelude::*;
use sceneloom::Sample;
use sceneloom::figure::{Tile, sheet};
use sceneloom::models::NoiseKey;
use sceneloom::output::{
    Claim, Destination, Durability, Kind, RESULT_ENDINGS, SHEET, encode_png, files_of_results,
};
use sceneloom::scene::{Export, ExportFile, Exporter, Steering, Vocabulary};
use serde::{Deserialize, Serialize};

const SHEET_TILES: usize = 64;
const SHEET_COLUMNS: usize = 4;
const SHEET_SIDE: u32 = 256;

/// The numbers that a draw's randomness comes from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Origin {
    pub seed: u64,
    pub graph: u64,
    pub sample: u64,
}

impl Origin {
    pub fn key(self) -> NoiseKey {
        NoiseKey::new(self.seed).child(self.graph).child(self.sample)
    }

    /// The style in a saved report, if it has one.
    pub fn of_style(report: &Path) -> Option<Self> {
        let text = fs::read_to_string(report).ok()?;
        let report: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        Self::deserialize(&report["style"]).ok()
    }
}

/// One sample of one graph.
pub struct Request<'a> {
    pub name: String,
    pub steering: &'a Steering,
    pub origin: Origin,
    pub style: Origin,
}

#[derive(Serialize)]
struct Report<T> {
    #[serde(flatten)]
    layout: T,
    style: Origin,
}

/// What was made for a request.
pub struct Made<'a> {
    pub request: Request<'a>,
    pub sample: Sample,
    pub gif: Option<Vec<u8>>,
}

pub struct Output<'a> {
    claim: Claim,
    vocabulary: &'a Vocabulary,
    exporters: Vec<(Export, Exporter<'a>)>,
    tiles: Vec<Tile>,
    /// How many results are written.
    pub count: usize,
}

impl<'a> Output<'a> {
    /// Claims `folder`, or else a new one, for so many samples of so many graphs.
    pub fn claim(
        folder: Option<&Destination>,
        [graphs, samples]: [u64; 2],
        exports: &[Export],
        vocabulary: &'a Vocabulary,
    ) -> anyhow::Result<Self> {
        let claim = match folder {
            Some(folder) => Claim::take(&folder.path, Kind::Results)?,
            None => Claim::take_unused(Kind::Results)?,
        };
        if let Some(Destination { path, overwrite, inputs }) = folder {
            claim.ensure_spared(inputs)?;
            ensure!(
                *overwrite || claim.files().is_empty(),
                "{}: it already holds results; replace them with --overwrite, or choose another --out",
                path.display()
            );
            let is_due = |graph, sample| graph < graphs && sample < samples;
            claim.ensure_free(files_of_results(path, exports, is_due))?;
        }
        let exporters = exports.iter().map(|&e| (e, Exporter::new(e, vocabulary))).collect();
        Ok(Self { claim, vocabulary, exporters, tiles: Vec::new(), count: 0 })
    }

    /// Writes the results' files, and gives for each the one to look at.
    pub fn write(&mut self, results: &[Made]) -> anyhow::Result<Vec<PathBuf>> {
        let exported = self.exporters.par_iter_mut().map(|(export, exporter)| {
            let files = results.iter().map(|Made { request, sample, .. }| {
                let prompt = request.steering.prompt();
                exporter.add(&request.name, prompt, &sample.layout, sample.picture.as_ref())
            });
            Ok((*export, files.collect::<Result<Vec<_>, _>>()?.concat()))
        });
        let exported: Vec<_> = exported.collect::<anyhow::Result<_>>()?;
        // Earlier results stay until there are new ones to take their place.
        if self.count == 0 {
            self.claim.clear()?;
        }
        let paths = results.par_iter().map(|made| self.write_one(made));
        let paths = paths.collect::<anyhow::Result<_>>()?;
        exported.par_iter().try_for_each(|(export, files)| {
            write_export(&self.claim, *export, files, Durability::Process)
        })?;

        for Made { request, sample, .. } in results.iter().take(SHEET_TILES - self.tiles.len()) {
            let graph = request.steering.prompt().describe(self.vocabulary);
            let reduced = |image: RgbImage| match image.width() {
                ..=SHEET_SIDE => image,
                _ => thumbnail(&image, SHEET_SIDE, SHEET_SIDE),
            };
            let images = images(sample, self.vocabulary).into_iter().map(reduced).collect();
            self.tiles.push(Tile { images, caption: format!("{}: {graph}", request.name) });
        }
        self.count += results.len();
        Ok(paths)
    }

    fn write_one(&self, Made { request, sample, gif }: &Made) -> anyhow::Result<PathBuf> {
        let Sample { layout, picture } = sample;
        let report = Report {
            layout: request.steering.prompt().report(layout, self.vocabulary),
            style: request.style,
        };
        let contents = [
            Some((serde_json::to_string_pretty(&report)? + "\n").into_bytes()),
            Some(encode_png(&layout.instance_image())?),
            Some(encode_png(&layout.color_image(self.vocabulary))?),
            picture.as_ref().map(encode_png).transpose()?,
            gif.clone(),
        ];
        let mut last = PathBuf::new();
        for (ending, bytes) in RESULT_ENDINGS.iter().zip(contents) {
            let (name, Some(bytes)) = (format!("{}.{ending}", request.name), bytes) else {
                continue;
            };
            last = write(&self.claim, &name, &bytes, Durability::Process)?;
        }
        Ok(last)
    }

    /// Writes what covers all results so far, and gives the exports' folders and the sheet.
    pub fn finish(self) -> anyhow::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        if self.count > 0 {
            for (export, exporter) in self.exporters {
                write_export(&self.claim, export, &exporter.finish(), Durability::Power)?;
                paths.push(self.claim.path().join(export.name()));
            }
            let bytes = encode_png(&sheet(&self.tiles, SHEET_COLUMNS))?;
            paths.push(write(&self.claim, SHEET, &bytes, Durability::Power)?);
        }
        Ok(paths)
    }
}

/// The layout in colour, and then the picture if there is one.
pub fn images(sample: &Sample, vocabulary: &Vocabulary) -> Vec<RgbImage> {
    [sample.layout.color_image(vocabulary)].into_iter().chain(sample.picture.clone()).collect()
}

fn write_export(
    claim: &Claim,
    export: Export,
    files: &[ExportFile],
    durability: Durability,
) -> anyhow::Result<()> {
    files.iter().try_for_each(|file| {
        write(claim, &format!("{export}/{}", file.path), &file.bytes, durability).map(drop)
    })
}

fn write(
    claim: &Claim,
    name: &str,
    bytes: &[u8],
    durability: Durability,
) -> anyhow::Result<PathBuf> {
    let path = claim.path().join(name);
    let written = claim.write(name, bytes, durability, None);
    written.with_context(|| format!("cannot write {}", path.display())).map(|()| path)
}
