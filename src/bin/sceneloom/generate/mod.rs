//! `sceneloom generate`: graphs in, layouts and pictures out.

mod animation;
mod delivery;
mod engine;
pub mod output;
mod steer;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::builder::RangedU64ValueParser;
use sceneloom::models::{LayoutModel, Renderer};
use sceneloom::output::Destination;
use sceneloom::scene::{Export, Exporter, Prompt, Steering, Vocabulary};
use sceneloom::{Error, Generator};

use crate::Device;
use engine::Engine;
use output::{Origin, Output, Request};

/// Samples that are made, and then written, together: so many, or fewer if they are large.
const CHUNK: usize = 16;
const CHUNK_PIXELS: usize = 1 << 24;
/// A class with fewer training objects than this is drawn by guesswork.
const RARE: usize = 20;
/// Past these a number is a slip, which would fill the disk or never end.
const MOST_SAMPLES: u64 = 1_000_000;
const MOST_TRIES: u64 = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// A graph such as "sky above sea, boat inside sea", or a file of graphs as text or sg2im's JSON
    #[arg(required_unless_present = "from")]
    graph: Option<String>,
    /// The layout model or baseline: outdoor, coco or a file
    #[arg(long, value_name = "M", default_value = "outdoor")]
    model: PathBuf,
    /// The renderer: a bundled name or a file [default: outdoor]
    #[arg(long, value_name = "R")]
    renderer: Option<PathBuf>,
    /// The seed of the layouts and pictures
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The seed of the pictures' light, colour and texture alone [default: --seed, or as in --from]
    #[arg(long, value_name = "N")]
    style_seed: Option<u64>,
    /// How many results to make of each graph
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = up_to(MOST_SAMPLES))]
    samples: usize,
    /// How many layouts to draw, at most, until one keeps its graph; 1 is the raw model
    #[arg(long, value_name = "N", default_value_t = Generator::DEFAULT_TRIES, value_parser = up_to(MOST_TRIES))]
    tries: usize,
    /// The side of the layouts and pictures [default: the models' own, or as in --from]
    #[arg(long, value_name = "N", value_parser = up_to(Generator::MAX_SIZE as u64))]
    size: Option<usize>,
    /// Also write controlnet-coco, controlnet-ade20k, gligen, coco-panoptic, coco-instances, spade,
    /// spade-coco or graph
    #[arg(long, value_name = "F,...", value_delimiter = ',')]
    export: Vec<Export>,
    /// Write layouts only
    #[arg(long, conflicts_with = "renderer")]
    no_image: bool,
    /// The folder to write to [default: out, or else the first of out-2, out-3... that is new]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the results that an earlier run wrote to --out
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    steer: steer::Arguments,
    #[command(flatten)]
    animation: animation::Arguments,
}

pub fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

pub fn run(mut arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let model = LayoutModel::open(&arguments.model)?;
    let vocabulary = &model.vocabulary().clone();
    let earlier = arguments.steer.earlier(vocabulary)?;
    let steerings = read_steerings(&arguments, earlier.as_ref(), vocabulary)?;
    arguments.size = arguments.size.or(earlier.as_ref().map(|earlier| earlier.layout.size));
    let animates = !arguments.animation.interpolate.is_empty();
    ensure!(
        !animates || arguments.size <= Some(animation::MAX_SIZE),
        "--interpolate takes a --size of at most {}",
        animation::MAX_SIZE
    );
    let is_plain = arguments.size.is_none() && steerings.iter().all(Steering::is_plain);
    ensure!(
        !model.architecture.paints_itself()
            || is_plain && !animates && arguments.style_seed.is_none(),
        "a baseline takes no pin, --from, --size, --style-seed or --interpolate"
    );
    arguments.export.sort();
    arguments.export.dedup();

    let objects = steerings.iter().flat_map(|steering| &steering.prompt().graph().objects);
    let classes: BTreeSet<usize> = objects.copied().collect();
    warn_of_doubtful_input(&steerings, &classes, &model);
    warn_of_lossy_exports(&arguments.export, &classes, vocabulary);
    let (renderer, painted) = choose_renderer(&arguments, &steerings, &classes, &model)?;
    if arguments.samples > 1 {
        ensure_variety(&steerings, &painted, renderer.as_ref())?;
    }

    let Arguments { seed, style_seed, overwrite, .. } = arguments;
    let (graphs, samples) = (steerings.len() as u64, arguments.samples as u64);
    let (earlier_style, mut inputs) = earlier.map_or_default(|e| (e.style, Vec::from(e.files)));
    inputs.extend(arguments.graph.iter().map(PathBuf::from));
    let folder = arguments.out.clone().map(|path| Destination { path, overwrite, inputs });
    let output = Output::claim(folder.as_ref(), [graphs, samples], &arguments.export, vocabulary)?;

    let mut requests = steerings.iter().zip(0..).flat_map(|(steering, graph)| {
        (0..samples).map(move |sample| {
            let origin = Origin { seed, graph, sample };
            // Where the layout cannot differ, the style does.
            let shift = if steering.needs_draw() { 0 } else { sample };
            let kept = earlier_style.map(|s| Origin { sample: s.sample.wrapping_add(shift), ..s });
            let style = style_seed.map(|seed| Origin { seed, ..origin }).or(kept).unwrap_or(origin);
            Request { name: format!("{graph:04}-{sample}"), steering, origin, style }
        })
    });
    let fitting = arguments.size.map_or(CHUNK, |size| (CHUNK_PIXELS / size.pow(2)).clamp(1, CHUNK));
    let together = if animates { 1 } else { fitting };
    let chunks = std::iter::repeat_with(|| Vec::from_iter(requests.by_ref().take(together)));
    let chunks = chunks.take_while(|chunk| !chunk.is_empty());
    let engine = || Engine::new(&arguments, device, model, renderer, &painted);
    delivery::deliver(engine, chunks, graphs.saturating_mul(samples), output, vocabulary)
}

fn read_steerings(
    arguments: &Arguments,
    earlier: Option<&steer::Earlier>,
    vocabulary: &Vocabulary,
) -> anyhow::Result<Vec<Steering>> {
    let prompts = match &arguments.graph {
        Some(graph) => {
            Prompt::read_all(graph, vocabulary).map_err(|error| with_advice(error.into(), graph))?
        }
        None => earlier.iter().map(|earlier| earlier.prompt.clone()).collect(),
    };
    let several = prompts.len() > 1;
    let steering = |(number, prompt)| {
        let steering = arguments.steer.steering(prompt, earlier, vocabulary);
        if several { steering.with_context(|| format!("graph {number}")) } else { steering }
    };
    prompts.into_iter().enumerate().map(steering).collect()
}

/// Adds the name of a bundled model that can read the graphs, if there is one.
fn with_advice(error: anyhow::Error, graphs: &str) -> anyhow::Error {
    let reads_them = |name: &&str| {
        LayoutModel::open(name)
            .is_ok_and(|model| Prompt::read_all(graphs, model.vocabulary()).is_ok())
    };
    match LayoutModel::bundled().find(reads_them) {
        Some(name) => anyhow!("{error}. With --model {name}, all of its classes are known"),
        None => error,
    }
}

/// The renderer, and whether it paints each graph.
fn choose_renderer(
    arguments: &Arguments,
    steerings: &[Steering],
    classes: &BTreeSet<usize>,
    model: &LayoutModel,
) -> anyhow::Result<(Option<Renderer>, Vec<bool>)> {
    let paints_itself = model.architecture.paints_itself() && arguments.renderer.is_none();
    if arguments.no_image || paints_itself {
        return Ok((None, vec![false; steerings.len()]));
    }
    let renderer = Renderer::open(arguments.renderer.as_deref().unwrap_or(Path::new("outdoor")))?;
    let name = |class: &usize| model.vocabulary().name(*class);
    let unknown: BTreeSet<_> =
        classes.iter().filter(|class| renderer.vocabulary().find(name(class)).is_err()).collect();
    let is_painted = |steering: &Steering| {
        steering.prompt().graph().objects.iter().all(|class| !unknown.contains(class))
    };
    let painted: Vec<_> = steerings.iter().map(is_painted).collect();
    if let Some(name) = unknown.first().copied().map(name) {
        ensure!(arguments.renderer.is_none(), Error::Unpaintable(name.into()));
        let which = match painted.iter().filter(|&&painted| !painted).count() {
            count if count < painted.len() => format!(" for {count} of the graphs"),
            _ => String::new(),
        };
        say!(
            "warning: the bundled renderer has no class `{name}`, so only layouts are written{which}. \
             For pictures, name a --renderer from `sceneloom train renderer DATA` or from `sceneloom \
             import` of a SPADE generator, or --export controlnet-coco for a ControlNet"
        );
    }
    Ok((Some(renderer), painted))
}

/// Samples of a layout that keeps all its objects can differ only in their style.
fn ensure_variety(
    steerings: &[Steering],
    painted: &[bool],
    renderer: Option<&Renderer>,
) -> anyhow::Result<()> {
    const REMEDY: &str = "name the objects to vary with --redraw, or those to hold with --keep";
    let has_styles =
        |graph: usize| painted[graph] && renderer.is_some_and(|r| r.architecture.has_noise());
    let fixed: Vec<_> = (0..steerings.len()).filter(|&k| !steerings[k].needs_draw()).collect();
    ensure!(
        fixed.len() < steerings.len() || fixed.iter().any(|&graph| has_styles(graph)),
        "--from keeps every object, so all --samples would be the same; {REMEDY}"
    );
    for graph in fixed {
        let how = if has_styles(graph) { "differ only in style" } else { "are the same" };
        say!("warning: graph {graph} keeps every object, so its samples {how}; {REMEDY}");
    }
    Ok(())
}

fn warn_of_doubtful_input(steerings: &[Steering], classes: &BTreeSet<usize>, model: &LayoutModel) {
    for (number, steering) in steerings.iter().enumerate() {
        for contradiction in steering.prompt().graph().contradictions(model.vocabulary()) {
            say!("warning: graph {number}: {contradiction}");
        }
    }
    for &class in classes {
        if let Some(count) = model.class_counts.get(class).filter(|&&count| count < RARE) {
            let name = model.vocabulary().name(class);
            say!(
                "warning: `{name}` occurs {count} times in the model's training scenes, so it may look wrong"
            );
        }
    }
}

fn warn_of_lossy_exports(exports: &[Export], classes: &BTreeSet<usize>, vocabulary: &Vocabulary) {
    for &export in exports {
        let exporter = Exporter::new(export, vocabulary);
        for &class in classes.iter().filter(|&&class| exporter.lacks(class)) {
            let name = vocabulary.name(class);
            say!("warning: {export} has no class for `{name}`, so its neighbours take its place");
        }
    }
}
