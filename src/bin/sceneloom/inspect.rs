//! `sceneloom inspect`: what a data set holds, and what a model will see of it.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use image::ImageFormat;
use sceneloom::data::{Augment, Options, Summary};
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
    let dataset = open_dataset(&arguments.data, split, SIZE, &arguments.options.apply(base))?;

    let mut out = io::stdout().lock();
    if arguments.json {
        writeln!(out, "{}", serde_json::to_string_pretty(dataset.summary())?)?;
    } else {
        write_report(&mut out, dataset.summary())?;
    }

    if let Some(path) = arguments
        .out
        .or_else(|| (!arguments.json).then(|| "inspect.png".into()))
    {
        let tiles = dataset.preview(
            SHEET_SCENES,
            SIZE,
            &arguments.augment.apply(Augment::default()),
        )?;
        figure::sheet(&tiles, SHEET_COLUMNS)
            .save_with_format(&path, ImageFormat::Png)
            .with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("drew {} scenes in {}", tiles.len(), path.display());
    }
    Ok(())
}

fn write_report(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    writeln!(out, "{summary}")?;
    let images = summary.skipped.iter().map(|(reason, count)| {
        let (what, remedy) = reason.explanation();
        (format!("{what} ({remedy})"), count)
    });
    write_counts(out, "Skipped images", images)?;
    write_counts(out, "Skipped objects", &summary.skipped_objects)?;
    write_counts(out, "Classes", &summary.classes)?;
    write_counts(
        out,
        "Relations, in one random graph per scene",
        &summary.relations,
    )
}

/// A table of counts and their shares, largest first. An empty one is left out.
fn write_counts<'a>(
    out: &mut impl Write,
    title: &str,
    counts: impl IntoIterator<Item = (impl std::fmt::Display, &'a usize)>,
) -> io::Result<()> {
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|&(_, count)| Reverse(count));
    let total: usize = rows.iter().map(|&(_, count)| count).sum();
    if total > 0 {
        writeln!(out, "\n{title}")?;
    }
    for (name, &count) in rows {
        writeln!(
            out,
            "{count:>9} {:>5.1}%  {name}",
            100.0 * count as f64 / total as f64
        )?;
    }
    Ok(())
}
