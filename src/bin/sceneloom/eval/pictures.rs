//! The part of `sceneloom eval` that scores pictures.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sceneloom::Error;
use sceneloom::data::{Need, Options};
use sceneloom::eval::{
    Inception, Lpips, PictureReport, PictureScorer, PictureScores, PictureSettings, Pretrained,
    References, evaluate_pictures,
};
use sceneloom::gpu::Gpu;
use sceneloom::models::{LayoutModel, Renderer};

use super::Arguments;
use crate::data_options::open_split;

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct PictureOptions {
    /// Also score the pictures of this renderer: a bundled name or a file
    #[arg(long, value_name = "R")]
    renderer: Option<PathBuf>,
    /// Inception-v3 for FID and KID: pytorch-fid's or torchvision's [default: download
    /// timm/inception_v3.tv_in1k]
    #[arg(long, value_name = "FILE", requires = "renderer")]
    inception: Option<PathBuf>,
    /// torchvision's AlexNet or VGG-16, for diversity [default: download timm/vgg16.tv_in1k]
    #[arg(long, value_name = "FILE", requires = "renderer")]
    lpips_backbone: Option<PathBuf>,
    /// LPIPS's alex.pth or vgg.pth [default: none, which leaves diversity uncalibrated]
    #[arg(long, value_name = "FILE", requires = "renderer")]
    lpips_heads: Option<PathBuf>,
    /// Score the pictures of the first N scenes only
    #[arg(long, value_name = "N", requires = "renderer", value_parser = two_or_more())]
    pictures: Option<usize>,
    /// The most training photos that KID compares with
    #[arg(long, value_name = "N", requires = "renderer", value_parser = two_or_more())]
    #[arg(default_value_t = PictureSettings::TRAINING_PHOTOS)]
    training_photos: usize,
}

fn two_or_more() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(2..)
}

/// Scores pictures, if a renderer was named. Whatever is quick to refuse comes before a download.
pub fn score(
    arguments: &Arguments,
    options: &Options,
    gpu: &Gpu,
    model: &LayoutModel,
) -> anyhow::Result<Option<PictureReport>> {
    let wanted = &arguments.pictures;
    let Some(renderer) = &wanted.renderer else { return Ok(None) };
    let renderer = Renderer::open(renderer)?;
    let size = match &renderer {
        Renderer::Small(model) => model.architecture.size,
        Renderer::Spade(model) => model.architecture.size,
    };
    let open = |split| open_split(arguments.data.as_deref(), split, size, options, Need::Pictures);
    let data = open(&arguments.split)?;
    let mut classes = data.summary().classes.keys();
    if let Some(class) = classes.find(|class| renderer.vocabulary().find(class).is_err()) {
        return Err(Error::Unpaintable(class.clone()).into());
    }
    let training = open("train").inspect_err(|error| eprintln!("warning: no KID: {error}")).ok();

    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} {eta}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let progress = |task: &str, done: usize, total: usize| {
        if bar.message() != task {
            bar.reset();
            bar.set_message(task.to_owned());
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let weights = |file: &Option<PathBuf>, name| match file {
        Some(file) => Ok(Pretrained::file(file)),
        None => Pretrained::download(name, &progress),
    };
    for file in
        [&wanted.inception, &wanted.lpips_backbone, &wanted.lpips_heads].into_iter().flatten()
    {
        std::fs::metadata(file).map_err(|error| anyhow::anyhow!("{}: {error}", file.display()))?;
    }
    let heads = wanted.lpips_heads.as_ref().map(Pretrained::file);
    let backbone = weights(&wanted.lpips_backbone, Pretrained::VGG_16)?;
    let mut lpips = Lpips::open(gpu, &backbone, heads.as_ref())?;
    lpips.check_side(size)?;
    let mut inception = Inception::open(gpu, &weights(&wanted.inception, Pretrained::INCEPTION)?)?;

    let settings = PictureSettings {
        size,
        scenes: wanted.pictures.unwrap_or(usize::MAX),
        training_photos: wanted.training_photos,
        cache: options.cache.as_ref().map(|folder| folder.join("features")),
    };
    let mut scorer =
        PictureScorer::new(&mut inception, &data, training.as_ref(), &settings, &progress)?;
    Ok(Some(evaluate_pictures(gpu, model.clone(), renderer, &mut scorer, &mut lpips)?))
}

pub fn write_table(out: &mut impl Write, report: &PictureReport) -> io::Result<()> {
    let References {
        pictures, picture_size: size, training_photos, kid_floor, kid_ceiling, ..
    } = report.references;
    writeln!(out, "\n{pictures} pictures of each kind, at {size}x{size}\n")?;
    writeln!(out, "{:<18}{:>12}{:>12}{:>12}{:>12}", "", "FID", "KID", "gap closed", "diversity")?;
    let all = |s: &PictureScores| [Some(s.fid), s.kid, s.gap_closed, s.diversity];
    let rows = [
        ("generated layouts", all(&report.generated)),
        ("true layouts", all(&report.from_true_layouts)),
        ("photos (floor)", [None, kid_floor, None, None]),
        ("flat (ceiling)", [None, kid_ceiling, None, None]),
    ];
    for (name, scores) in rows.into_iter().filter(|(_, scores)| *scores != [None; 4]) {
        let cells = scores.map(|score| score.map_or(" ".repeat(12), |s| format!("{s:>12.4}")));
        writeln!(out, "{name:<18}{}", cells.concat().trim_end())?;
    }
    let weights = &report.references.feature_weights;
    writeln!(out, "\nFID: against these scenes' {pictures} photos, by {weights}")?;
    if kid_floor.is_some() {
        writeln!(out, "KID: against {training_photos} training photos, by the same")?;
    }
    writeln!(out, "Diversity: LPIPS within {pictures} pairs, by {}", report.diversity_weights)
}
