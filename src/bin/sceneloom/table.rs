//! `sceneloom table`: trains and scores every row of the paper's results table.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use sceneloom::comparison::{ROWS, Source, Table, side_by_side};
use sceneloom::data::{Need, Options};
use sceneloom::models::Renderer;

use crate::Device;
use crate::data_options::{DataOptions, open_split};
use crate::eval::JudgeOptions;
use crate::generate::save;
use crate::train::{Kind, RunOptions};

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
    #[command(flatten)]
    judges: JudgeOptions,
    #[command(flatten)]
    options: DataOptions,
}

impl Arguments {
    fn size(&self) -> usize {
        self.size.unwrap_or(if self.narrow { 32 } else { 128 })
    }

    /// Starts the run of that name, or takes it to its end, and gives its model.
    fn train(
        &self,
        kind: Kind,
        name: &str,
        narrows: bool,
        device: &Device,
    ) -> anyhow::Result<PathBuf> {
        let own = self.recipes.as_ref().map(|folder| folder.join(format!("{name}.toml")));
        let built_in = if self.narrow && narrows { format!("{name}-narrow") } else { name.into() };
        eprintln!("== {name}");
        let run = RunOptions {
            kind,
            data: self.data.clone(),
            recipe: own.filter(|file| file.exists()).unwrap_or(built_in.into()),
            size: self.size(),
            steps: self.steps,
            out: self.out.join(name),
            options: self.options.clone(),
        };
        run.finish(device).with_context(|| format!("the run `{name}`"))
    }
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    // The data and the judges are found first, so that they cannot fail after hours of training.
    if let Some(folder) = &arguments.recipes {
        folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    }
    let given = arguments.renderer.as_ref().map(Renderer::open).transpose()?;
    let (size, options) = (arguments.size(), arguments.options.apply(Options::default()));
    let open = |split| open_split(arguments.data.as_deref(), split, size, &options, Need::Pictures);
    let (data, training) = (open("val")?, open("train")?);
    given.iter().try_for_each(|renderer| crate::eval::ensure_paintable(renderer, &data))?;
    let weights = arguments.judges.weights()?;

    let renderer = match &arguments.renderer {
        Some(renderer) => renderer.clone(),
        None => arguments.train(Kind::Renderer, "spade", true, device)?,
    };
    let mut sources: Vec<_> = ROWS.iter().map(|row| row.source).collect();
    sources.dedup();
    for source in sources {
        let Some(name) = source.run() else { continue };
        arguments.train(Kind::Layout, name, matches!(source, Source::Baseline(_)), device)?;
    }

    let (gpu, folder) = (&device.open()?, &arguments.out);
    let table = Table { gpu, folder, renderer: &renderer, data: &data, training: &training, size };
    let text = weights.judge(gpu, &data, Some(&training), size, &options, |judges| {
        let rows = ROWS.iter().map(|row| {
            eprintln!("Scoring {}", row.title);
            table.score(row, judges)
        });
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        Ok(table.markdown(&rows, judges))
    })?;
    let path = folder.join("table.md");
    std::fs::write(&path, &text).with_context(|| format!("cannot write {}", path.display()))?;
    let figure = save(&side_by_side(&table)?, folder.join("figure.png"))?;
    Ok(writeln!(io::stdout(), "{text}\n{}\n{}", path.display(), figure.display())?)
}
