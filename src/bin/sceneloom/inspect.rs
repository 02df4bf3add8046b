//! `sceneloom inspect`: what a data set holds, and what a model will see of it.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use image::ImageFormat;
use sceneloom::data::{Augment, Error, Need, Options, Summary};
use sceneloom::figure;

use crate::data_options::{AugmentOptions, DataOptions, open_dataset};

const SIZE: usize = 128;
const SHEET_SCENES: usize = 16;
const SHEET_COLUMNS: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// The data set's folder
    data: PathBuf,
    /// The split to read [default: the training images, with none held out]
    #[arg(long, value_name = "S")]
    split: Option<String>,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
    /// The PNG sheet of photos, layouts and graphs [default: inspect.png, or none with --json]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: DataOptions,
    #[command(flatten)]
    augment: AugmentOptions,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut base = Options::default();
    if arguments.split.is_none() {
        base.val_share = 0.0;
    }
    let split = arguments.split.as_deref().unwrap_or("train");
    let print = |summary: &Summary| -> anyhow::Result<()> {
        let text =
            if arguments.json { serde_json::to_string_pretty(summary)? } else { report(summary) };
        Ok(io::stdout().write_all(format!("{text}\n").as_bytes())?)
    };
    let opened =
        open_dataset(&arguments.data, split, SIZE, &arguments.options.apply(base), Need::Scenes);
    if let Err(error @ Error::NoScenes(summary)) = &opened {
        // The data was read, and its counts are what the user came for.
        eprintln!("warning: {error}");
        return print(summary);
    }
    let dataset = opened?;
    print(dataset.summary())?;

    if let Some(path) = arguments.out.or_else(|| (!arguments.json).then(|| "inspect.png".into())) {
        let tiles =
            dataset.preview(SHEET_SCENES, SIZE, &arguments.augment.apply(Augment::default()))?;
        figure::sheet(&tiles, SHEET_COLUMNS)
            .save_with_format(&path, ImageFormat::Png)
            .with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("drew {} scenes in {}", tiles.len(), path.display());
    }
    Ok(())
}

fn report(summary: &Summary) -> String {
    let images = summary.skipped.iter().map(|(reason, count)| {
        let (what, remedy) = reason.explanation();
        (format!("{what} ({remedy})"), count)
    });
    [
        summary.to_string(),
        table("Skipped images", images),
        table("Skipped objects", &summary.skipped_objects),
        table("Classes", &summary.classes),
        table("Relations, in one random graph per scene", &summary.relations),
    ]
    .concat()
}

/// A paragraph of counts and their shares, largest first. Without counts it is empty.
fn table<'a>(title: &str, counts: impl IntoIterator<Item = (impl Display, &'a usize)>) -> String {
    let mut rows: Vec<_> = counts.into_iter().map(|(name, &count)| (name, count)).collect();
    if rows.is_empty() {
        return String::new();
    }
    rows.sort_by_key(|&(_, count)| Reverse(count));
    let percent = rows.iter().map(|&(_, count)| count as f64).sum::<f64>() / 100.0;
    let line = |(name, count)| format!("\n{count:>9} {:>5.1}%  {name}", count as f64 / percent);
    format!("\n\n{title}{}", rows.into_iter().map(line).collect::<String>())
}
