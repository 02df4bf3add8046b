//! Scenes on disk: sg2im's JSON, which `generate` reads too, with the rest under one more key.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use sceneloom::Generator;
use sceneloom::output::replace;
use sceneloom::scene::{Edge, Layout, Prompt, Steering, Vocabulary};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::document::Home;
use super::scene::{Drawing, Scene, name};

const KEY: &str = "studio";

/// What a graph does not say. A layout depends on every edit that led to it, so it is stored.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Extras {
    seed: u64,
    style_seed: u64,
    locked: BTreeSet<String>,
    /// Each run of pixels, row by row, as its owner and its length.
    layout: Vec<(u8, u32)>,
}

pub struct Opened {
    pub scene: Scene,
    /// Only for a file of the studio's own: saving would lose part of any other.
    pub home: Option<Home>,
    /// What the user should know of the opening.
    pub remark: Option<String>,
}

/// Opens the first graph of a file, or of `argument` itself.
pub fn open(argument: &str, vocabulary: &Vocabulary) -> anyhow::Result<Opened> {
    let mut prompts = Prompt::read_all(argument, vocabulary)?;
    let remark =
        (prompts.len() > 1).then(|| format!("This is the first of {} graphs", prompts.len()));
    let mut scene = Scene::new(prompts.swap_remove(0));

    let content = fs::read(argument).unwrap_or_default();
    let text = String::from_utf8_lossy(&content);
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let Some(extras) = json.get(KEY) else { return Ok(Opened { scene, home: None, remark }) };
    let extras = Extras::deserialize(extras).with_context(|| format!("{argument}: \"{KEY}\""))?;
    (scene.seed, scene.style, scene.locked) = (extras.seed, extras.style_seed, extras.locked);
    let layout = decode(&extras.layout, &scene.prompt);
    let remark = layout.is_none().then(|| "The file has no layout that fits its graph".to_owned());
    if let Some(layout) = layout {
        scene.drawing = Some(Arc::new(Drawing { prompt: scene.prompt.clone(), layout }));
        scene.stale = None;
    }
    Ok(Opened { scene, home: Some(Home { path: argument.into(), content }), remark })
}

pub fn save(scene: &Scene, path: &Path, vocabulary: &Vocabulary) -> anyhow::Result<Home> {
    ensure!(!scene.is_empty(), "the scene is empty, so there is nothing to save");
    let (prompt, graph) = (&scene.prompt, scene.prompt.graph());
    let objects: Vec<_> = (0..graph.objects.len()).map(|k| name(prompt, k, vocabulary)).collect();
    let triple = |edge: &Edge| (edge.subject, edge.relation.name(), edge.object);
    let edges: Vec<_> = graph.edges.iter().map(triple).collect();
    let pins: Vec<_> = prompt.pins().iter().enumerate().filter(|(_, pin)| !pin.is_free()).collect();
    let drawing = scene.drawing.as_ref().filter(|_| scene.stale.is_none());
    let extras = Extras {
        seed: scene.seed,
        style_seed: scene.style,
        locked: scene.locked.clone(),
        layout: drawing.map(|drawing| encode(&drawing.layout)).unwrap_or_default(),
    };
    let json = json!({"objects": objects, "relationships": edges, "pins": pins, KEY: extras});
    let content = format!("{json}\n").into_bytes();
    replace(path, &content)?;
    Ok(Home { path: path.into(), content })
}

fn encode(layout: &Layout) -> Vec<(u8, u32)> {
    layout.owners.chunk_by(u8::eq).map(|run| (run[0], run.len() as u32)).collect()
}

fn decode(runs: &[(u8, u32)], prompt: &Prompt) -> Option<Layout> {
    let pixels: u64 = runs.iter().map(|&(_, length)| u64::from(length)).sum();
    let size = Some(pixels.isqrt() as usize).filter(|&size| size <= Generator::MAX_SIZE)?;
    let owners = runs.iter().flat_map(|&(owner, length)| vec![owner; length as usize]).collect();
    let layout = Layout { size, classes: prompt.graph().objects.clone(), owners };
    Steering::editing(prompt.clone(), prompt, &layout).is_ok().then_some(layout)
}
