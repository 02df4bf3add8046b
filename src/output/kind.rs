//! The kinds of output folder, and what their files look like.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use walkdir::WalkDir;

use super::list::name_of;
use crate::scene::Export;

/// What follows a result's name in its files' names: the report and the instances come first.
pub const RESULT_ENDINGS: [&str; 5] = ["json", "instances.png", "layout.png", "png", "gif"];
/// The overview of a folder of results.
pub const SHEET: &str = "sheet.png";
/// The files of exports that cover all results.
const SUMMARIES: [&str; 3] = [
    "coco-instances/annotations/instances.json",
    "coco-panoptic/annotations/panoptic.json",
    "spade/categories.json",
];

/// What a folder is claimed for. One folder can hold both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Layouts, pictures and their exports.
    Results,
    /// A training run.
    Run,
}

impl Kind {
    pub(super) fn list(self) -> &'static str {
        match self {
            Self::Results => ".sceneloom-results",
            Self::Run => ".sceneloom-run",
        }
    }

    pub(super) fn busy(self) -> &'static str {
        match self {
            Self::Results => "another process is writing results into it",
            Self::Run => "another process is training into it",
        }
    }

    /// The files in `folder` that only this kind of output would have left.
    pub(super) fn recognised(self, folder: &Path) -> Vec<String> {
        match self {
            Self::Results => recognised_results(folder),
            Self::Run => recognised_run(folder),
        }
    }
}

/// Whether a file's name is reason to look for outputs in its folder.
pub(super) fn is_telling(name: &str) -> bool {
    [Kind::Results.list(), Kind::Run.list(), "metrics.jsonl"].contains(&name)
        || name.ends_with(".instances.png")
}

/// The files in `folder` whose names results would take, with those exports. `is_result` is asked of
/// the numbers of a graph and a sample.
pub fn files_of_results(
    folder: &Path,
    exports: &[Export],
    is_result: impl Fn(u64, u64) -> bool,
) -> Vec<String> {
    let is_named = |file: &str, endings: &[&str]| {
        numbers(file).is_some_and(|(graph, sample, ending)| {
            endings.contains(&ending) && is_result(graph, sample)
        })
    };
    let mut names = files(folder, "", 1);
    names.retain(|name| name == SHEET || is_named(name, &RESULT_ENDINGS));
    for export in exports {
        names.extend(files(folder, export.name(), 3).into_iter().filter(|name| {
            let file = name.rsplit('/').next().unwrap_or_default();
            SUMMARIES.contains(&name.as_str()) || is_named(file, &["png", "json", "svg"])
        }));
    }
    names
}

/// `0012-3.layout.png` is sample 3 of graph 12.
fn numbers(file: &str) -> Option<(u64, u64, &str)> {
    let (name, ending) = file.split_once('.')?;
    let (graph, sample) = name.split_once('-')?;
    let (graph, sample) = (graph.parse().ok()?, sample.parse().ok()?);
    (format!("{graph:04}-{sample}") == name).then_some((graph, sample, ending))
}

fn recognised_results(folder: &Path) -> Vec<String> {
    let is_whole = |name: &String| {
        let (graph, sample, _) = numbers(name)?;
        let report = format!("{}.{}", name.strip_suffix(".instances.png")?, RESULT_ENDINGS[0]);
        contains(&folder.join(report), 32, "\"graph\"").then_some((graph, sample))
    };
    let results: HashSet<_> = files(folder, "", 1).iter().filter_map(is_whole).collect();
    if results.is_empty() {
        return Vec::new();
    }
    files_of_results(folder, Export::ALL, |graph, sample| results.contains(&(graph, sample)))
}

fn recognised_run(folder: &Path) -> Vec<String> {
    let is_ours = |name: &str| contains(&folder.join(name), 64, "\"sceneloom");
    let is_run = is_ours("checkpoint.safetensors")
        || is_ours("checkpoint.previous.safetensors")
        || folder.join("events.out.tfevents.000000").exists();
    let is_number = |text: &str| text.len() >= 6 && text.bytes().all(|byte| byte.is_ascii_digit());
    let belongs = |name: &str| match name {
        "model.safetensors" | "best.safetensors" => is_ours(name),
        _ if !is_run => false,
        "checkpoint.safetensors" | "checkpoint.previous.safetensors" | "metrics.png" => true,
        "best.json" | "metrics.jsonl" => {
            let path = folder.join(name);
            contains(&path, 8, "{\"step\":") || path.metadata().is_ok_and(|file| file.len() == 0)
        }
        _ => (name.strip_prefix("events.out.tfevents."))
            .or_else(|| name.strip_prefix("previews/")?.strip_suffix(".png"))
            .is_some_and(is_number),
    };
    let names = [files(folder, "", 1), files(folder, "previews", 1)].concat();
    names.into_iter().filter(|name| belongs(name)).collect()
}

/// The files down to `depth` in a part of `folder`, by their names within the whole.
fn files(folder: &Path, part: &str, depth: usize) -> Vec<String> {
    let entries = WalkDir::new(folder.join(part)).min_depth(1).max_depth(depth).into_iter();
    let files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
    files.filter_map(|entry| name_of(folder, entry.path())).collect()
}

/// Whether `text` is within the first `bytes` of a file.
fn contains(path: &Path, bytes: u64, text: &str) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(bytes).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(text)
}
