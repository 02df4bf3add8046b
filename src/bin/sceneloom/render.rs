//! `sceneloom render`: a label map in, a picture out.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use image::ImageFormat;
use image::imageops::{FilterType, resize};
use sceneloom::autograd::{Options, Precision};
use sceneloom::data::{self, MAX_SIZE, read_label_pixels, read_layout, read_photo};
use sceneloom::models::{
    Architecture, LabelMap, NoiseKey, Painter, Renderer, SpadeArchitecture, SpadePainter,
};
use sceneloom::output::{Destination, encode_signed};

use crate::data_options::LegendOptions;
use crate::generate::up_to;
use crate::{Device, stop};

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
    /// The picture's side. A SPADE generator without a style paints at it, and any other
    /// renderer's picture is resampled to it [default: the renderer's own]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_SIZE as u64))]
    size: Option<usize>,
    /// The seed of the light, colour and texture. A SPADE generator without a style has no noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// A photo whose style the picture takes. It needs a SPADE generator with an encoder
    #[arg(long, value_name = "PHOTO")]
    style: Option<PathBuf>,
    #[command(flatten)]
    legend: LegendOptions,
    /// The picture to write: a .png or a .jpg
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    overwrite: bool,
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let Arguments { labels, instances, renderer, size, seed, style, legend, out, overwrite } =
        arguments;
    let format = ImageFormat::from_path(&out).ok().filter(ImageFormat::writing_enabled);
    let format =
        format.with_context(|| format!("{}: --out must be a .png or a .jpg", out.display()))?;
    let inputs = [Some(labels.clone()), Some(renderer.clone()), instances.clone(), style.clone()];
    let out = Destination { path: out, overwrite, inputs: inputs.into_iter().flatten().collect() };
    out.check()?;
    let (instances, rules) = (instances.as_deref(), legend.apply(data::Options::default()));
    let (renderer, key) = (Renderer::open(renderer)?, NoiseKey::new(seed));
    let spade = renderer.architecture.get::<SpadeArchitecture>().cloned();
    let has_encoder = spade.as_ref().is_some_and(|spade| spade.encoder);
    ensure!(
        style.is_none() || has_encoder,
        "--style needs a SPADE generator with an encoder; train one with `--recipe spade-style`, \
         or import one with `--encoder`"
    );
    let photo = style.as_deref().map(read_photo).transpose().context("cannot read the photo")?;

    let mut picture = match spade {
        None => {
            let (vocabulary, own_size) =
                (renderer.vocabulary.clone(), renderer.architecture.size());
            let layout = read_layout(&labels, instances, &vocabulary, own_size, &rules)?;
            Painter::new(&device.open()?, renderer)?.paint(&layout, &vocabulary, key)?
        }
        Some(spade) => {
            let mut model = renderer.with(spade);
            // A style makes a first map of one size.
            let size =
                size.filter(|_| model.architecture.style == 0).unwrap_or(model.architecture.size);
            model.architecture.set_size(size);
            let pixels = read_label_pixels(&labels, instances, &model.vocabulary, size, &rules)?;
            let map = LabelMap::new(&pixels.classes, &pixels.instances)?;
            let gpu = device.open()?;
            let mut painter =
                SpadePainter::new(&gpu, model, 1, Options::new(&gpu, Precision::Full))?;
            painter.set_style(photo.as_ref())?;
            painter.paint_with_keys(&[map], &[key])?.remove(0)
        }
    };
    if let Some(side) = size {
        picture = resize(&picture, side as u32, side as u32, FilterType::CatmullRom);
    }
    let _writing = stop::defer();
    out.write(&encode_signed(&picture, format, "render")?)?;
    Ok(writeln!(io::stdout(), "{}", out.path.display())?)
}
