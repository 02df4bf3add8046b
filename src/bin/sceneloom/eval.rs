//! `sceneloom eval`: a model's scores, beside those of the true layouts.

mod judges;
mod pictures;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use sceneloom::data::{Need, Options};
use sceneloom::eval::{LayoutReport, PictureReport, evaluate_layouts};
use sceneloom::models::{LayoutModel, Renderer};

pub use self::judges::JudgeOptions;
pub use self::pictures::ensure_paintable;
use crate::Device;
use crate::data_options::{DataOptions, open_split};
use crate::held_out::Records;

#[derive(clap::Args)]
#[command(mut_group("JudgeOptions", |group| group.requires("renderer")))]
pub struct Arguments {
    /// The data set's folder [default: the built-in scenes]
    data: Option<PathBuf>,
    /// The layout model or baseline: a bundled name or a file
    #[arg(long, value_name = "M", default_value = "outdoor")]
    model: PathBuf,
    /// Also score the pictures of this renderer: a bundled name or a file
    #[arg(long, value_name = "R")]
    renderer: Option<PathBuf>,
    /// The split to score
    #[arg(long, value_name = "S", default_value = "val")]
    split: String,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    judges: JudgeOptions,
    #[command(flatten)]
    options: DataOptions,
}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    layouts: LayoutReport,
    #[serde(flatten)]
    pictures: Option<PictureReport>,
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let model = LayoutModel::open(&arguments.model)?;
    let renderer = arguments.renderer.as_ref().map(Renderer::open).transpose()?;
    let painter = arguments.renderer.as_deref().zip(renderer.as_ref().map(|r| r.held_out.as_ref()));
    let records =
        Records::of([(&*arguments.model, model.held_out.as_ref())].into_iter().chain(painter));
    let (size, options) =
        (model.architecture.size(), arguments.options.apply(records.apply(Options::default())));
    let open = |split| open_split(arguments.data.as_deref(), split, size, &options, Need::Scenes);
    let data = open(&arguments.split)?;
    if let Some(class) = data.summary().classes.keys().find(|c| model.vocabulary().find(c).is_err())
    {
        let source =
            if arguments.data.is_some() { "the data has" } else { "the built-in scenes have" };
        bail!(
            "{source} the class `{class}`, which {} does not know; name the data that it was trained on",
            arguments.model.display()
        );
    }
    records.check(&data, &arguments.options)?;
    let training = open("train")
        .inspect_err(|error| say!("warning: shape distance has no floor: {error}"))
        .ok();
    let gpu = device.open()?;
    // Pictures come first, so that a mistake in their options shows at once.
    let score = |renderer| pictures::score(&arguments, &options, &gpu, &model, renderer);
    let pictures = renderer.map(score).transpose()?;
    let layouts = evaluate_layouts(&gpu, model, &data, training.as_ref(), usize::MAX)
        .with_context(|| format!("cannot score {}", arguments.model.display()))?;

    let mut out = io::stdout();
    if arguments.json {
        let report = Report { layouts, pictures };
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?);
    }
    write_table(&mut out, &layouts, &arguments.split)?;
    Ok(pictures.map_or(Ok(()), |report| pictures::write_table(&mut out, &report))?)
}

fn write_table(out: &mut impl Write, report: &LayoutReport, split: &str) -> io::Result<()> {
    writeln!(out, "{} scenes of {split}, at {size}x{size}\n", report.scenes, size = report.size)?;
    writeln!(out, "{:<18}{:>8}{:>14}", "", "model", "true layouts")?;
    let truth = report.truth.named();
    for (name, score) in report.model.named() {
        let true_score =
            truth.iter().find(|other| other.0 == name).map(|other| format!("{:.4}", other.1));
        writeln!(
            out,
            "{:<18}{score:>8.4}{:>14}",
            name.replace('_', " "),
            true_score.unwrap_or_default()
        )?;
    }
    Ok(())
}
