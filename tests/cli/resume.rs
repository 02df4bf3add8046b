//! Stopping a run and going on with it, and who may write to its folder.

use std::io::{BufRead, BufReader, Lines};
use std::ops::ControlFlow;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sceneloom::data::Dataset;
use sceneloom::gpu::Gpu;
use sceneloom::train::{Checkpoint, LayoutRecipe, RendererRecipe, Run, Settings, Splits, Start};
use serde_json::json;

use crate::desk::{Desk, TRAIN_RENDERER};

pub const LAST: &str = "run/checkpoint.safetensors";
pub const PREVIOUS: &str = "run/checkpoint.previous.safetensors";
pub const RESUME: &str = "train renderer --resume --out run";
pub const ENDLESSLY: &str = "--steps 99999999 --checkpoint-every 3";

/// A desk with a few images in `data`, which load far sooner than the built-in scenes.
pub fn with_stripes() -> Desk {
    let desk = Desk::new();
    desk.write_stripes("train", &[3, 4], &[3, 4]);
    desk.write_stripes("val", &[3], &[3]);
    desk
}

/// A process that trains into `run` until it is stopped.
pub struct Endless {
    pub process: Child,
    progress: Lines<BufReader<ChildStderr>>,
}

impl Endless {
    /// Returns once it has saved a checkpoint.
    fn start(desk: &Desk) -> Self {
        let line = format!("{TRAIN_RENDERER} data {ENDLESSLY} --out run");
        let mut endless = Self::spawn(desk.command(&line));
        endless.wait_for("step 3,");
        endless
    }

    pub fn spawn(mut command: Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let progress = BufReader::new(process.stderr.take().unwrap()).lines();
        Self { process, progress }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        let mut said = String::new();
        while !said.contains(text) {
            let line = self.progress.next();
            said += &line.unwrap_or_else(|| panic!("it ended before {text:?}: {said}")).unwrap();
        }
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[cfg(unix)]
pub fn signal(name: &str, process: u32) {
    let line = format!("kill -{name} {process}");
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

pub fn saved_step(desk: &Desk) -> usize {
    Checkpoint::<RendererRecipe>::open(&desk.path("run")).unwrap().step
}

#[track_caller]
pub fn assert_same_as_whole(desk: &Desk) {
    desk.assert_same("run/model.safetensors", "whole/model.safetensors");
    desk.assert_same(LAST, "whole/checkpoint.safetensors");
}

/// `options` are those that the run began with.
#[track_caller]
pub fn assert_resumes_as_if_never_stopped(desk: &Desk, options: &str) {
    let steps = saved_step(desk) + 4;
    desk.run(&format!("{RESUME} --steps {steps}"));
    desk.run(&format!("{TRAIN_RENDERER} data {options} --steps {steps} --out whole"));
    assert_same_as_whole(desk);
    assert_eq!(desk.curve("run", "color").last(), desk.curve("whole", "color").last());
    assert!(!is_saving(desk), "{:?}", desk.list("run"));
}

fn is_saving(desk: &Desk) -> bool {
    desk.list("run").iter().any(|name| name.ends_with(".partial"))
}

#[test]
fn a_run_stopped_while_its_rate_decays_ends_with_the_same_bytes() {
    let (desk, gpu) = (Desk::new(), Gpu::new().unwrap());
    let mut settings = Settings::<LayoutRecipe>::open(desk.path("layout.toml")).unwrap();
    (settings.schedule.steps, settings.schedule.decay_from) = (6, 0.0);
    let [training, validation] =
        ["train", "val"].map(|split| Dataset::procedural(split, 32, &settings.data).unwrap());
    let data = Splits { folder: None, training, validation };
    let train = |folder, stop| {
        let start = Start::Fresh(settings.clone());
        let mut run = Run::new(&gpu, start, &data, &desk.path(folder)).unwrap();
        let watch =
            |step| if step == stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        run.train(&data, |progress| watch(progress.step)).unwrap();
        run.steps()
    };
    assert_eq!([train("run", 3), train("whole", 99)], [(3, 6), (6, 6)]);
    assert!(desk.read("run/model.safetensors") != desk.read("whole/model.safetensors"));
    desk.run("train layout --resume --out run");
    assert_same_as_whole(&desk);
}

#[test]
#[cfg(unix)]
fn a_terminated_run_saves_and_resumes() {
    let desk = with_stripes();
    let mut endless = Endless::start(&desk);
    signal("TERM", endless.process.id());
    endless.wait_for("go on with --resume");
    assert_eq!(endless.process.wait().unwrap().code(), Some(1));
    assert_resumes_as_if_never_stopped(&desk, "");
}

#[test]
fn a_killed_run_resumes_from_its_last_checkpoint() {
    let desk = with_stripes();
    drop(Endless::start(&desk));
    // What a kill at the worst moment leaves.
    let lost = format!("{{\"step\":{},\"color\":9.0}}\n{{\"step\":", saved_step(&desk) + 1);
    desk.write("run/metrics.jsonl", [desk.read("run/metrics.jsonl"), lost.into()].concat());
    desk.write("run/checkpoint.safetensors.partial", "cut short");
    assert_resumes_as_if_never_stopped(&desk, "");
    assert_eq!(desk.curve("run", "color"), desk.curve("whole", "color"));
}

#[test]
fn twenty_kills_at_random_moments_change_nothing() {
    let (desk, mut rng) = (with_stripes(), ChaCha8Rng::seed_from_u64(0));
    drop(Endless::start(&desk));
    let (mut kills, mut during_saves) = (0, 0);
    // A save can end between being seen and the kill, so there may be more than twenty.
    while kills < 20 || during_saves < 5 {
        assert!(kills < 200, "only {during_saves} kills came during a save");
        let files = ["checkpoint", "checkpoint", "model"];
        let partial = format!("run/{}.safetensors.partial", files[rng.random_range(0..3)]);
        let (partial, aims_at_save) = (desk.path(&partial), rng.random_bool(0.5));
        let written = || partial.metadata().and_then(|file| file.modified()).ok();
        let left_over = written();

        let mut endless = Endless::spawn(desk.command(&format!("{RESUME} {ENDLESSLY}")));
        if aims_at_save {
            while written().is_none() || written() == left_over {
                assert_eq!(endless.process.try_wait().unwrap(), None);
                std::thread::sleep(Duration::from_micros(50));
            }
        } else {
            endless.wait_for(["Compiling", "step ", "step "][rng.random_range(0..3)]);
            std::thread::sleep(Duration::from_millis(rng.random_range(0..150)));
        }
        drop(endless);
        kills += 1;
        during_saves += usize::from(written().is_some() && written() != left_over);
    }
    assert_resumes_as_if_never_stopped(&desk, "");
    assert_eq!(desk.curve("run", "color"), desk.curve("whole", "color"));
}

#[test]
fn what_follows_a_checkpoint_is_made_again_if_a_kill_cut_it_short() {
    let desk = with_stripes();
    desk.run(&format!("{TRAIN_RENDERER} data --steps 2 --out run"));
    let made = ["model.safetensors", "previews/000002.png", "metrics.png", "metrics.jsonl"];
    let made = made.map(|name| format!("run/{name}"));
    let before = made.each_ref().map(|name| desk.read(name));
    made[..3].iter().for_each(|name| std::fs::remove_file(desk.path(name)).unwrap());
    desk.run(RESUME);
    assert!(made.map(|name| desk.read(&name)) == before);
}

#[test]
fn a_damaged_or_missing_checkpoint_gives_way_to_the_one_before() {
    let desk = with_stripes();
    desk.run(&format!("{TRAIN_RENDERER} data --steps 4 --checkpoint-every 2 --out run"));
    let (last, previous) = (desk.read(LAST), desk.read(PREVIOUS));
    let mut flipped = last.clone();
    flipped[last.len() - 8] ^= 1;
    for damaged in [Some(&flipped[..]), Some(&last[..1000]), None] {
        match damaged {
            Some(bytes) => desk.write(LAST, bytes),
            None => std::fs::remove_file(desk.path(LAST)).unwrap(),
        }
        let said = desk.run(RESUME).stderr;
        assert!(said.contains("Going on from the one before it, of step 2"), "{said}");
        assert!(desk.read(LAST) == last && desk.read(PREVIOUS) == previous);
    }
    desk.mutate(LAST, LAST, |_, about| about["format"] = json!(99));
    desk.refuses(RESUME, "it has format 99");
}

#[test]
fn two_processes_cannot_share_a_folder() {
    let desk = with_stripes();
    let mut endless = Endless::start(&desk);
    desk.refuses("train renderer --resume --out run", "run: another process is training into it");
    endless.wait_for(&format!("step {},", saved_step(&desk) + 3));
}

#[test]
fn a_finished_run_is_neither_replaced_nor_resumed_with_other_settings() {
    let desk = Desk::new();
    let same = format!("{TRAIN_RENDERER} --steps 2 --out run");
    desk.run(&same);
    let files = || {
        ["model.safetensors", "checkpoint.safetensors", "metrics.jsonl"]
            .map(|name| desk.read(&format!("run/{name}")))
    };
    let before = files();
    desk.refuses(&same, "run: it already holds a run; continue it with --resume");
    for (arguments, problem) in [
        ("renderer --seed 1", "`schedule.seed` differs from the run's"),
        ("renderer --accumulate 2", "`schedule.accumulate` differs from the run's"),
        ("renderer --size 64", "`generator.size` differs from the run's"),
        ("renderer --flip=false", "`augment.flip` differs from the run's"),
        ("renderer --max-void 0.5", "`data.max_void` differs from the run's"),
        ("renderer --recipe default", "differs from the run's"),
        ("renderer --steps 1", "`steps` must be at least the 2 done"),
        ("renderer --init renderer.safetensors", "cannot be used with"),
        ("layout", "it holds a renderer's checkpoint"),
    ] {
        desk.refuses(&format!("train {arguments} --resume --out run"), problem);
    }
    desk.run(&format!("{same} --resume"));
    assert!(files() == before);
}

#[test]
fn a_damaged_checkpoint_is_named() {
    let desk = Desk::new();
    let (good, file) = ("checkpoint.safetensors", "run/checkpoint.safetensors");
    let refuses = |problem: &str| {
        desk.refuses("train renderer --resume --out run", &format!("{good}: {problem}"));
    };
    desk.write(file, &desk.read(good)[..1000]);
    refuses("it is damaged");
    desk.mutate(good, file, |_, about| {
        about["content"]["settings"]["schedule"]["batch"] = json!(0)
    });
    refuses("`batch` must be");
    desk.mutate(good, file, |file, _| drop(file.arrays.pop_last()));
    refuses("weights: `");
}
