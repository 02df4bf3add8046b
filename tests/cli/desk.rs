//! A folder in which to run the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use image::{GrayImage, Luma, Rgb, RgbImage};
use sceneloom::nn::WeightFile;
use serde_json::Value;
use tempfile::TempDir;

/// The options that name the fixtures' models, which know the classes of the built-in scenes.
pub const TINY: &str = "--model layout.safetensors --renderer renderer.safetensors";
pub const TRAIN_LAYOUT: &str = "train layout --recipe layout.toml";
pub const TRAIN_RENDERER: &str = "train renderer --recipe renderer.toml";
pub const PHOTO: Rgb<u8> = Rgb([10, 200, 30]);

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

/// A temporary folder that starts as a copy of `tests/fixtures`.
pub struct Desk(TempDir);

pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_says(&self, text: &str) {
        assert!(self.stderr.contains(text), "{text:?} is not in {}", self.stderr);
    }
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        for file in fs::read_dir(fixtures).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), desk.0.path().join(file.file_name())).unwrap();
        }
        desk
    }

    /// The binary with the arguments in `line`, where single quotes keep words together.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sceneloom"));
        for (index, part) in line.split('\'').enumerate() {
            if index % 2 == 1 {
                command.arg(part)
            } else {
                command.args(part.split_whitespace())
            };
        }
        if ["train", "eval", "inspect"].iter().any(|reader| line.starts_with(reader)) {
            command.args(["--cache", "cache"]);
        }
        // No test may reach the hub, or the user's copy of its models.
        command
            .current_dir(&self.0)
            .env("HF_HUB_OFFLINE", "1")
            .env("HF_HUB_CACHE", self.path("hub"));
        command
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> Output {
        succeed(self.command(line))
    }

    /// Runs a command that must be [refused](assert_refused).
    #[track_caller]
    pub fn refuses(&self, line: &str, problem: &str) {
        assert_refused(self.command(line), problem);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.with_parent(name), content).unwrap();
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn image(&self, name: &str) -> image::DynamicImage {
        image::open(self.path(name)).unwrap()
    }

    /// The names in a folder, without its hidden lists.
    pub fn list(&self, folder: &str) -> BTreeSet<String> {
        let files = fs::read_dir(self.path(folder)).unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != ".sceneloom-results" && name != ".sceneloom-run").collect()
    }

    /// Every file in and below a folder, hidden or not, with its content.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
        let named = entries.filter(|entry| entry.file_type().is_file()).map(|file| {
            let name = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
            (name.replace('\\', "/"), fs::read(file.path()).unwrap())
        });
        named.collect()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// Runs a command that must succeed, in a folder of the desk.
    #[track_caller]
    pub fn run_in(&self, folder: &str, line: &str) -> Output {
        let mut command = self.command(line);
        command.current_dir(self.path(folder));
        succeed(command)
    }

    /// The values of `name` in a run's `metrics.jsonl`, with their steps.
    pub fn curve(&self, run: &str, name: &str) -> Vec<(u64, f64)> {
        let bytes = self.read(&format!("{run}/metrics.jsonl"));
        let records = serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap);
        records.filter_map(|r: Value| Some((r["step"].as_u64()?, r[name].as_f64()?))).collect()
    }

    /// Copies a model or a checkpoint, with a change to its arrays or its description.
    pub fn mutate(&self, from: &str, to: &str, change: impl FnOnce(&mut WeightFile, &mut Value)) {
        let mut file = WeightFile::from_bytes(&self.read(from)).unwrap();
        let mut description = serde_json::from_str(&file.description).unwrap();
        change(&mut file, &mut description);
        file.description = description.to_string();
        self.write(to, file.to_bytes(false).unwrap());
    }

    /// Writes label maps to a split of `data`. Map `n` has stripes of `n` classes.
    pub fn write_stripes(&self, split: &str, maps: &[u32], photos: &[u32]) {
        self.write("data/classes.txt", "sky\nmountain\nsea\nsand\n");
        for n in maps {
            let map = GrayImage::from_fn(12, 12, |_, y| Luma([(y * n / 12) as u8]));
            map.save(self.with_parent(&format!("data/labels/{split}/{n}.png"))).unwrap();
        }
        for n in photos {
            let photo = RgbImage::from_pixel(12, 12, PHOTO);
            photo.save(self.with_parent(&format!("data/images/{split}/{n}.png"))).unwrap();
        }
    }

    #[track_caller]
    pub fn assert_same(&self, one: &str, other: &str) {
        assert!(self.read(one) == self.read(other), "{one} differs from {other}");
    }

    pub fn with_parent(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

#[track_caller]
pub fn succeed(command: Command) -> Output {
    let line = format!("{:?}", command.get_args().collect::<Vec<_>>());
    let (code, output) = finish(command);
    assert_eq!(code, Some(0), "{line}: {}", output.stderr);
    output
}

/// Checks for no results, an exit code that is not a panic's, and one error that names `problem`.
#[track_caller]
pub fn assert_refused(command: Command, problem: &str) {
    let line = format!("{:?}", command.get_args().collect::<Vec<_>>());
    let (code, Output { stdout, stderr }) = finish(command);
    assert!(matches!(code, Some(1 | 2)) && stdout.is_empty(), "{line}: {code:?} {stdout}{stderr}");
    let errors: Vec<_> = stderr.lines().filter(|line| line.starts_with("error: ")).collect();
    assert!(matches!(errors[..], [error] if error.contains(problem)), "{line}: {stderr}");
    // Only the argument parser, whose code is 2, follows its message with a hint.
    assert!(code == Some(2) || stderr.lines().last() == Some(errors[0]), "{line}: {stderr}");
}

fn finish(command: Command) -> (Option<i32>, Output) {
    let output = assert_cmd::Command::from_std(command).timeout(PATIENCE).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|x| String::from_utf8(x).unwrap());
    (output.status.code(), Output { stdout, stderr })
}

/// The mean red, green and blue of an object in the picture of `sample`, such as `out/0000-0`.
pub fn mean_color(desk: &Desk, sample: &str, object: u8) -> [f64; 3] {
    let instances = desk.image(&format!("{sample}.instances.png")).into_luma8();
    let picture = desk.image(&format!("{sample}.png")).into_rgb8();
    let own = picture.pixels().zip(instances.iter()).filter(|&(_, &owner)| owner == object + 1);
    let own: Vec<_> = own.map(|(color, _)| color).collect();
    [0, 1, 2].map(|k| own.iter().map(|color| f64::from(color[k])).sum::<f64>() / own.len() as f64)
}

/// A graph in which each of `count` trees is left of the next.
pub fn row_of_trees(count: usize) -> String {
    (1..count).map(|k| format!("tree#{k} left of tree#{}", k + 1)).collect::<Vec<_>>().join(", ")
}
