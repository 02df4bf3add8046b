//! `sceneloom render`: a label map in, a picture out.

use std::io::{self, Write};
use std::path::PathBuf;

use image::imageops::{FilterType, resize};
use sceneloom::autograd::{Options, Precision};
use sceneloom::data::{self, MAX_SIZE, read_label_pixels, read_layout};
use sceneloom::models::{Architecture, LabelMap, NoiseKey, Painter, Renderer, SpadePainter};

use crate::Device;
use crate::data_options::LegendOptions;
use crate::generate::{save, up_to};

#[derive(clap::Args)]
pub struct Arguments {
    /// A PNG whose values are the ids of the renderer's classes, or whose colours are theirs
    labels: PathBuf,
    /// A PNG of the same size, whose values tell instances apart
    #[arg(long, value_name = "PNG")]
    instances: Option<PathBuf>,
    /// The renderer: a bundled name or a file
    #[arg(long, value_name = "R", default_value = "outdoor")]
    renderer: PathBuf,
    /// The picture's side. A SPADE generator paints at it, and a small renderer's picture is
    /// resampled to it [default: the renderer's own]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_SIZE as u64))]
    size: Option<usize>,
    /// The seed of a small renderer's light, colour and texture. A SPADE generator has no noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    legend: LegendOptions,
    /// The picture to write: a .png or a .jpg
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let Arguments { labels, instances, renderer, size, seed, legend, out } = arguments;
    let (instances, rules) = (instances.as_deref(), legend.apply(data::Options::default()));
    let picture = match Renderer::open(renderer)? {
        Renderer::Small(model) => {
            let (vocabulary, own_size) = (model.vocabulary.clone(), model.architecture.size);
            let layout = read_layout(&labels, instances, &vocabulary, own_size, &rules)?;
            let mut painter = Painter::new(&device.open()?, model)?;
            let picture = painter.paint(&layout, &vocabulary, NoiseKey::new(seed))?;
            let side = size.unwrap_or(own_size) as u32;
            resize(&picture, side, side, FilterType::CatmullRom)
        }
        Renderer::Spade(mut model) => {
            let size = size.unwrap_or(model.architecture.size);
            model.architecture.set_size(size);
            let pixels = read_label_pixels(&labels, instances, &model.vocabulary, size, &rules)?;
            let map = LabelMap::new(&pixels.classes, &pixels.instances)?;
            let gpu = device.open()?;
            let mut painter =
                SpadePainter::new(&gpu, model, 1, Options::new(&gpu, Precision::Full))?;
            painter.paint(&[map])?.remove(0)
        }
    };
    Ok(writeln!(io::stdout(), "{}", save(&picture, out)?.display())?)
}
