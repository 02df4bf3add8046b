//! `sceneloom generate`: graphs in, layouts and pictures out.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::builder::RangedU64ValueParser;
use image::{EncodableLayout, ImageBuffer, PixelWithColorType};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use sceneloom::figure::{Tile, sheet};
use sceneloom::models::{LayoutModel, NoiseKey, Renderer};
use sceneloom::scene::{Graph, Vocabulary};
use sceneloom::{Error, Generator, Sample};

use crate::Device;

/// Samples that are made, and then written, together.
const CHUNK: usize = 64;
const SHEET_TILES: usize = 64;
const SHEET_COLUMNS: usize = 4;
/// A class with fewer training objects than this is drawn by guesswork.
const RARE: usize = 20;
/// Past these a number is a slip, which would fill the disk or never end.
const MOST_SAMPLES: u64 = 1_000_000;
const MOST_TRIES: u64 = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// A graph such as "sky above sea, boat inside sea", or a file of graphs as text or sg2im's JSON
    graph: String,
    /// The layout model: a bundled name or a file
    #[arg(long, value_name = "M", default_value = "outdoor")]
    model: PathBuf,
    /// The renderer: a bundled name or a file [default: outdoor]
    #[arg(long, value_name = "R")]
    renderer: Option<PathBuf>,
    /// The seed of the layouts and pictures
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many results to make of each graph
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = up_to(MOST_SAMPLES))]
    samples: usize,
    /// How many layouts to draw, at most, until one keeps its graph; 1 is the raw model
    #[arg(long, value_name = "N", default_value_t = Generator::DEFAULT_TRIES, value_parser = up_to(MOST_TRIES))]
    tries: usize,
    /// Write layouts only
    #[arg(long, conflicts_with = "renderer")]
    no_image: bool,
    /// The folder to write to [default: out, or else the first of out-2, out-3... that is new]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

/// One sample of one graph.
struct Request<'a> {
    name: String,
    graph: &'a Graph,
    key: NoiseKey,
}

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let model = LayoutModel::open(&arguments.model)?;
    let vocabulary = model.vocabulary.clone();
    let graphs = Graph::read_all(&arguments.graph, &vocabulary)?;
    let classes: BTreeSet<usize> = graphs.iter().flat_map(|graph| graph.objects.clone()).collect();
    warn_of_doubtful_input(&graphs, &classes, &model);
    let renderer = choose_renderer(&arguments, &classes, &vocabulary)?;
    let mut generator = Generator::new(&device.open()?, model, renderer)?;
    generator.tries = arguments.tries;

    let out = arguments.out.unwrap_or_else(new_folder);
    let samples = arguments.samples as u64;
    let mut requests = graphs.iter().zip(0..).flat_map(|(graph, number)| {
        let key = NoiseKey::new(arguments.seed).child(number);
        (0..samples).map(move |sample| Request {
            name: format!("{number:04}-{sample}"),
            graph,
            key: key.child(sample),
        })
    });
    let bar = ProgressBar::new(samples.saturating_mul(graphs.len() as u64))
        .with_style(ProgressStyle::with_template("generating {wide_bar} {pos}/{len} {eta}")?);
    let mut tiles = Vec::new();
    while let chunk @ [_, ..] = &requests.by_ref().take(CHUNK).collect::<Vec<_>>()[..] {
        let results =
            generator.generate(&chunk.iter().map(|r| (r.graph, r.key)).collect::<Vec<_>>())?;
        // Not before there are results, so that a failure leaves no empty folder.
        std::fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
        let written = chunk
            .par_iter()
            .zip(&results)
            .map(|(request, sample)| write(&out, request, sample, &vocabulary));
        let paths = written.collect::<anyhow::Result<Vec<_>>>()?;
        for ((request, sample), path) in chunk.iter().zip(results).zip(paths) {
            bar.suspend(|| {
                warn_of_faults(request, &sample, &vocabulary);
                writeln!(io::stdout(), "{}", path.display())
            })?;
            if tiles.len() < SHEET_TILES {
                let images = [sample.layout.color_image(&vocabulary)]
                    .into_iter()
                    .chain(sample.picture)
                    .collect();
                tiles.push(Tile {
                    images,
                    caption: format!("{}: {}", request.name, request.graph.describe(&vocabulary)),
                });
            }
        }
        bar.inc(chunk.len() as u64);
    }
    bar.finish_and_clear();
    let path = save(&sheet(&tiles, SHEET_COLUMNS), out.join("sheet.png"))?;
    Ok(writeln!(io::stdout(), "{}", path.display())?)
}

/// A folder whose files no earlier run wrote.
fn new_folder() -> PathBuf {
    let numbered = (2..).map(|number| PathBuf::from(format!("out-{number}")));
    ["out".into()].into_iter().chain(numbered).find(|folder| !folder.exists()).unwrap_or_default()
}

fn choose_renderer(
    arguments: &Arguments,
    classes: &BTreeSet<usize>,
    vocabulary: &Vocabulary,
) -> anyhow::Result<Option<Renderer>> {
    if arguments.no_image {
        return Ok(None);
    }
    let renderer = Renderer::open(arguments.renderer.as_deref().unwrap_or(Path::new("outdoor")))?;
    let mut names = classes.iter().map(|&class| vocabulary.name(class));
    match names.find(|name| renderer.vocabulary().find(name).is_err()) {
        None => Ok(Some(renderer)),
        Some(name) if arguments.renderer.is_some() => Err(Error::Unpaintable(name.into()).into()),
        Some(name) => {
            eprintln!(
                "warning: the bundled renderer has no class `{name}`, so only layouts are written. For \
                 pictures, run `sceneloom train renderer DATA` and name its model with --renderer"
            );
            Ok(None)
        }
    }
}

fn warn_of_doubtful_input(graphs: &[Graph], classes: &BTreeSet<usize>, model: &LayoutModel) {
    for (number, graph) in graphs.iter().enumerate() {
        for contradiction in graph.contradictions(&model.vocabulary) {
            eprintln!("warning: graph {number}: {contradiction}");
        }
    }
    for &class in classes {
        if let Some(count) = model.class_counts.get(class).filter(|&&count| count < RARE) {
            let name = model.vocabulary.name(class);
            eprintln!(
                "warning: `{name}` occurs {count} times in the model's training scenes, so it may look wrong"
            );
        }
    }
}

fn warn_of_faults(Request { name, graph, .. }: &Request, sample: &Sample, vocabulary: &Vocabulary) {
    let regions = sample.layout.regions();
    for object in (0..regions.len()).filter(|&object| regions[object].is_none()) {
        eprintln!("warning: {name} does not show `{}`", graph.label(object, vocabulary));
    }
    for edge in graph.edges.iter().filter(|edge| !edge.holds(&regions)) {
        eprintln!("warning: {name} breaks `{}`", graph.describe_edge(edge, vocabulary));
    }
}

/// Writes a sample's files, and gives the one to look at.
fn write(
    out: &Path,
    request: &Request,
    sample: &Sample,
    vocabulary: &Vocabulary,
) -> anyhow::Result<PathBuf> {
    let path = |ending: &str| out.join(format!("{}.{ending}", request.name));
    let report = serde_json::to_string_pretty(&sample.layout.report(request.graph, vocabulary))?;
    std::fs::write(path("json"), report + "\n")
        .with_context(|| format!("cannot write {}", path("json").display()))?;
    save(&sample.layout.instance_image(), path("instances.png"))?;
    let layout = save(&sample.layout.color_image(vocabulary), path("layout.png"))?;
    sample.picture.as_ref().map_or(Ok(layout), |picture| save(picture, path("png")))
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
