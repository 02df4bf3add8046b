//! The files of a run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use image::imageops::thumbnail;
use image::{EncodableLayout, ImageBuffer, PixelWithColorType, RgbImage};
use rayon::prelude::*;
use sceneloom::Sample;
use sceneloom::figure::{Tile, sheet};
use sceneloom::models::NoiseKey;
use sceneloom::scene::{Export, ExportFile, Exporter, Steering, Vocabulary};
use serde::{Deserialize, Serialize};

pub const INSTANCES: &str = "instances.png";
pub const LAYOUT: &str = "layout.png";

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

pub struct Output<'a> {
    folder: PathBuf,
    vocabulary: &'a Vocabulary,
    exporters: Vec<(PathBuf, Exporter<'a>)>,
    tiles: Vec<Tile>,
}

impl<'a> Output<'a> {
    /// Makes no folder yet, so that a failure leaves no empty one.
    pub fn new(folder: Option<PathBuf>, exports: &[Export], vocabulary: &'a Vocabulary) -> Self {
        let folder = folder.unwrap_or_else(new_folder);
        let exporter =
            |&export: &Export| (folder.join(export.name()), Exporter::new(export, vocabulary));
        Self {
            exporters: exports.iter().map(exporter).collect(),
            folder,
            vocabulary,
            tiles: Vec::new(),
        }
    }

    pub fn path(&self, request: &Request, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", request.name))
    }

    /// Writes the samples' files, and gives for each the one to look at.
    pub fn write(
        &mut self,
        requests: &[Request],
        samples: &[Sample],
    ) -> anyhow::Result<Vec<PathBuf>> {
        make_folder(&self.folder)?;
        self.exporters.par_iter_mut().try_for_each(|(folder, exporter)| {
            requests.iter().zip(samples).try_for_each(|(request, Sample { layout, picture })| {
                let prompt = request.steering.prompt();
                write_all(folder, exporter.add(&request.name, prompt, layout, picture.as_ref())?)
            })
        })?;
        for (request, sample) in requests.iter().zip(samples).take(SHEET_TILES - self.tiles.len()) {
            let graph = request.steering.prompt().describe(self.vocabulary);
            let reduced = |image: RgbImage| match image.width() {
                ..=SHEET_SIDE => image,
                _ => thumbnail(&image, SHEET_SIDE, SHEET_SIDE),
            };
            let images = images(sample, self.vocabulary).into_iter().map(reduced).collect();
            self.tiles.push(Tile { images, caption: format!("{}: {graph}", request.name) });
        }
        requests
            .par_iter()
            .zip(samples)
            .map(|(request, sample)| self.write_one(request, sample))
            .collect()
    }

    fn write_one(
        &self,
        request: &Request,
        Sample { layout, picture }: &Sample,
    ) -> anyhow::Result<PathBuf> {
        let path = |ending| self.path(request, ending);
        let report = Report {
            layout: request.steering.prompt().report(layout, self.vocabulary),
            style: request.style,
        };
        write(&path("json"), (serde_json::to_string_pretty(&report)? + "\n").as_bytes())?;
        save(&layout.instance_image(), path(INSTANCES))?;
        let layout = save(&layout.color_image(self.vocabulary), path(LAYOUT))?;
        picture.as_ref().map_or(Ok(layout), |picture| save(picture, path("png")))
    }

    /// Writes what covers the whole run, and gives the exports' folders and the sheet.
    pub fn finish(self) -> anyhow::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for (folder, exporter) in self.exporters {
            write_all(&folder, exporter.finish())?;
            paths.push(folder);
        }
        paths.push(save(&sheet(&self.tiles, SHEET_COLUMNS), self.folder.join("sheet.png"))?);
        Ok(paths)
    }
}

/// The layout in colour, and then the picture if there is one.
pub fn images(sample: &Sample, vocabulary: &Vocabulary) -> Vec<RgbImage> {
    [sample.layout.color_image(vocabulary)].into_iter().chain(sample.picture.clone()).collect()
}

/// A folder whose files no earlier run wrote.
pub fn new_folder() -> PathBuf {
    let numbered = (2..).map(|number| PathBuf::from(format!("out-{number}")));
    ["out".into()].into_iter().chain(numbered).find(|folder| !folder.exists()).unwrap_or_default()
}

fn make_folder(folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))
}

fn write_all(folder: &Path, files: Vec<ExportFile>) -> anyhow::Result<()> {
    files.iter().try_for_each(|file| {
        let path = folder.join(&file.path);
        make_folder(path.parent().unwrap_or(folder))?;
        write(&path, &file.bytes)
    })
}

pub fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

pub fn save<P: PixelWithColorType>(
    image: &ImageBuffer<P, Vec<P::Subpixel>>,
    path: PathBuf,
) -> anyhow::Result<PathBuf>
where
    [P::Subpixel]: EncodableLayout,
{
    image.save(&path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
