//! `sceneloom table`: trains and scores every row of the paper's results table.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use image::ImageFormat;
use sceneloom::comparison::{ROWS, Source, Table, side_by_side};
use sceneloom::data::{Need, Options};
use sceneloom::models::Renderer;
use sceneloom::output::{Destination, encode_signed, signature};

use crate::data_options::{DataOptions, open_split};
use crate::eval::JudgeOptions;
use crate::held_out::Records;
use crate::train::{Kind, RunOptions};
use crate::{Device, stop};

const COMMAND: &str = "table";
/// The run of the renderer that the rows share.
const RENDERER: &str = "spade";
/// Starts the last line of `table.md`, which shows whether it has been edited.
const SEAL: &str = "\n<!-- sceneloom table ";

#[derive(clap::Args)]
pub struct Arguments {
    /// The data set's folder [default: built-in scenes]
    data: Option<PathBuf>,
    /// Narrow SPADE and the baselines to about the cost of COLoR, and train them without VGG
    #[arg(long)]
    narrow: bool,
    /// A folder of recipe files, such as sg2im.toml or spade.toml, that replace the built-in ones
    #[arg(long, value_name = "DIR")]
    recipes: Option<PathBuf>,
    /// The side of the layouts and pictures [default: 128, or 32 with --narrow]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// The steps that every model trains for
    #[arg(long, value_name = "N", default_value_t = 3000)]
    steps: usize,
    /// Paint with this renderer, such as an imported SPADE, and train none
    #[arg(long, value_name = "R")]
    renderer: Option<PathBuf>,
    /// The folder of the runs and the table. Whatever it already holds is not done again
    #[arg(long, value_name = "DIR", default_value = "runs/table")]
    out: PathBuf,
    /// Replace table.md and figure.png even if they were edited, or another program wrote them
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    judges: JudgeOptions,
    #[command(flatten)]
    options: DataOptions,
}

impl Arguments {
    fn size(&self) -> usize {
        self.size.unwrap_or(if self.narrow { 32 } else { 128 })
    }

    /// The runs that the rows need, by name, and whether `--narrow` changes each.
    fn runs(&self) -> Vec<(Kind, &'static str, bool)> {
        let mut sources: Vec<_> = ROWS.iter().map(|row| row.source).collect();
        sources.dedup();
        let layouts = sources.into_iter().filter_map(|source| {
            Some((Kind::Layout, source.run()?, matches!(source, Source::Baseline(_))))
        });
        self.renderer
            .is_none()
            .then_some((Kind::Renderer, RENDERER, true))
            .into_iter()
            .chain(layouts)
            .collect()
    }

    /// Has `act` deal with each run.
    fn each_run(&self, act: impl Fn(&str, RunOptions) -> anyhow::Result<()>) -> anyhow::Result<()> {
        self.runs().into_iter().try_for_each(|(kind, name, narrows)| {
            let own = self.recipes.as_ref().map(|folder| folder.join(format!("{name}.toml")));
            let built_in =
                if self.narrow && narrows { format!("{name}-narrow") } else { name.into() };
            let run = RunOptions {
                kind,
                data: self.data.clone(),
                recipe: own.filter(|file| file.exists()).unwrap_or(built_in.into()),
                size: self.size(),
                steps: self.steps,
                out: self.out.join(name),
                options: self.options.clone(),
            };
            act(name, run).with_context(|| format!("the run `{name}`"))
        })
    }

    /// The table and the figure. Those of an earlier time are replaced unless they were edited.
    fn files(&self) -> anyhow::Result<[Destination; 2]> {
        let [text, figure] = ["table.md", "figure.png"].map(|name| self.out.join(name));
        let old = fs::read_to_string(&text).unwrap_or_default();
        let is_as_written = old.rsplit_once(SEAL).is_some_and(|(table, _)| sealed(table) == old);
        let is_figure = signature(&figure).is_some_and(|command| command == COMMAND);
        let files = [(text, is_as_written), (figure, is_figure)].map(|(path, is_own)| {
            Destination { overwrite: is_own || self.overwrite, ..Destination::new(path) }
        });
        files.iter().filter(|file| file.path.exists()).try_for_each(Destination::check)?;
        Ok(files)
    }
}

fn sealed(table: &str) -> String {
    format!("{table}{SEAL}{:08x} -->\n", crc32fast::hash(table.as_bytes()))
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    // All that can fail is tried first, and not after hours of training.
    arguments.files()?;
    if let Some(folder) = &arguments.recipes {
        folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    }
    let given = arguments.renderer.as_ref().map(Renderer::open).transpose()?;
    let (size, options) = (arguments.size(), arguments.options.apply(Options::default()));
    let open = |split| open_split(arguments.data.as_deref(), split, size, &options, Need::Pictures);
    let (data, training) = (open("val")?, open("train")?);
    given.iter().try_for_each(|renderer| crate::eval::ensure_paintable(renderer, &data))?;
    let records = arguments.renderer.as_deref().zip(given.as_ref().map(|r| r.held_out.as_ref()));
    Records::of(records).check(&data, &arguments.options)?;
    arguments.judges.ensure_files()?;
    arguments.each_run(|_, run| run.check(device))?;
    let (gpu, weights) = (&device.open()?, arguments.judges.weights()?);
    weights.check(gpu, &data, size)?;

    arguments.each_run(|name, run| {
        say!("== {name}");
        run.finish(device)?;
        ensure!(!stop::is_requested(), "interrupted at its end; run the command again to go on");
        Ok(())
    })?;

    let folder = &arguments.out;
    let trained = folder.join(RENDERER).join("model.safetensors");
    let renderer = arguments.renderer.as_ref().unwrap_or(&trained);
    let table = Table { gpu, folder, renderer, data: &data, training: &training, size };
    let text = weights.judge(gpu, &data, Some(&training), size, &options, |judges| {
        let rows = ROWS.iter().map(|row| {
            say!("Scoring {}", row.title);
            table.score(row, judges)
        });
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        Ok(table.markdown(&rows, judges))
    })?;
    let [markdown, figure] = arguments.files()?;
    markdown.write(sealed(&text).as_bytes())?;
    figure.write(&encode_signed(&side_by_side(&table)?, ImageFormat::Png, COMMAND)?)?;
    Ok(writeln!(io::stdout(), "{text}\n{}\n{}", markdown.path.display(), figure.path.display())?)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn its_own_table_is_replaced_until_it_is_edited() {
        let folder = tempfile::tempdir().unwrap();
        let line = ["sceneloom", "table", "--out", folder.path().to_str().unwrap()];
        let crate::Command::Table(arguments) = crate::Arguments::parse_from(line).command else {
            unreachable!()
        };
        let own = sealed("| COLoR | 0.9 |\n");
        let edits = [own.replace("0.9", "**0.9**"), format!("{own}My notes\n")];
        for text in edits.iter().chain([&own]) {
            fs::write(folder.path().join("table.md"), text).unwrap();
            assert_eq!(arguments.files().is_ok(), *text == own, "{text}");
        }
    }
}
