//! `sceneloom inspect`: what a data set holds, and what a model will see of it.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use image::ImageFormat;
use sceneloom::data::{Augment, Error, Need, Options, Summary};
use sceneloom::figure;
use sceneloom::output::{Destination, encode_signed, signature};

use crate::data_options::{AugmentOptions, DataOptions, open_dataset};
use crate::stop;

const COMMAND: &str = "inspect";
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
    /// Replace that file even if it is not an earlier sheet
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    options: DataOptions,
    #[command(flatten)]
    augment: AugmentOptions,
}

impl Arguments {
    /// Where the sheet goes, if anywhere. An earlier sheet is a view of the data and not a result,
    /// so it is replaced.
    fn sheet(&self, options: &Options) -> Option<Destination> {
        let is_sheet = |path: &Path| signature(path).is_some_and(|command| command == COMMAND);
        let usual = || {
            let numbered = (2..).map(|number| PathBuf::from(format!("inspect-{number}.png")));
            let mut names = ["inspect.png".into()].into_iter().chain(numbered);
            names.find(|path| !path.exists() || is_sheet(path))
        };
        let path = self.out.clone().or_else(|| (!self.json).then(usual)?)?;
        if is_sheet(&path) {
            return Some(Destination { overwrite: true, ..Destination::new(path) });
        }
        let lists = [&options.class_file, &options.image_list].into_iter().flatten();
        let inputs = lists.chain([&self.data]).cloned().collect();
        Some(Destination { path, overwrite: self.overwrite, inputs })
    }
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
    let options = arguments.options.apply(base);
    let sheet = arguments.sheet(&options);
    sheet.iter().try_for_each(Destination::check)?;
    let opened = open_dataset(&arguments.data, split, SIZE, &options, Need::Scenes);
    if let Err(error @ Error::NoScenes(summary)) = &opened {
        // The data was read, and its counts are what the user came for.
        say!("warning: {error}");
        return print(summary);
    }
    let dataset = opened?;
    print(dataset.summary())?;

    if let Some(sheet) = sheet {
        let tiles =
            dataset.preview(SHEET_SCENES, SIZE, &arguments.augment.apply(Augment::default()))?;
        let bytes =
            encode_signed(&figure::sheet(&tiles, SHEET_COLUMNS), ImageFormat::Png, COMMAND)?;
        let _writing = stop::defer();
        sheet.write(&bytes)?;
        say!("drew {} scenes in {}", tiles.len(), sheet.path.display());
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
