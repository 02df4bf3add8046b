//! Stopping a run and going on with it, and who may write to its folder.

use std::io::{BufRead, BufReader, Lines};
use std::ops::ControlFlow;
use std::process::{Child, ChildStderr, Stdio};

use sceneloom::data::Dataset;
use sceneloom::gpu::Gpu;
use sceneloom::train::{Checkpoint, LayoutRecipe, RendererRecipe, Run, Settings, Splits, Start};
use serde_json::json;

use crate::desk::{Desk, TRAIN_RENDERER};

/// A process that trains into `run` until it is stopped.
struct Endless {
    process: Child,
    progress: Lines<BufReader<ChildStderr>>,
}

impl Endless {
    /// Returns once it has saved a checkpoint.
    fn start(desk: &Desk) -> Self {
        let line = format!("{TRAIN_RENDERER} --steps 99999999 --checkpoint-every 3 --out run");
        let mut process = desk.command(&line).stderr(Stdio::piped()).spawn().unwrap();
        let progress = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut endless = Self { process, progress };
        endless.wait_for("step 3,");
        endless
    }

    fn wait_for(&mut self, text: &str) {
        assert!(self.progress.any(|line| line.unwrap().contains(text)), "it ended before {text:?}");
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn saved_step(desk: &Desk) -> usize {
    Checkpoint::<RendererRecipe>::open(&desk.path("run")).unwrap().step
}

#[track_caller]
fn assert_same_as_whole(desk: &Desk) {
    desk.assert_same("run/model.safetensors", "whole/model.safetensors");
    desk.assert_same("run/checkpoint.safetensors", "whole/checkpoint.safetensors");
}

#[track_caller]
fn assert_resumes_as_if_never_stopped(desk: &Desk) {
    let steps = saved_step(desk) + 4;
    desk.run(&format!("train renderer --resume --steps {steps} --out run"));
    desk.run(&format!("{TRAIN_RENDERER} --steps {steps} --out whole"));
    assert_same_as_whole(desk);
    assert_eq!(desk.curve("run", "color"), desk.curve("whole", "color"));
    assert_eq!(desk.list("run"), desk.list("whole"));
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
    let desk = Desk::new();
    let mut endless = Endless::start(&desk);
    let terminate = format!("kill -TERM {}", endless.process.id());
    assert!(std::process::Command::new("sh").args(["-c", &terminate]).status().unwrap().success());
    endless.wait_for("go on with --resume");
    assert_eq!(endless.process.wait().unwrap().code(), Some(1));
    assert_resumes_as_if_never_stopped(&desk);
}

#[test]
fn a_killed_run_resumes_from_its_last_checkpoint() {
    let desk = Desk::new();
    drop(Endless::start(&desk));
    // What a kill at the worst moment leaves.
    let lost = format!("{{\"step\":{},\"color\":9.0}}\n{{\"step\":", saved_step(&desk) + 1);
    desk.write("run/metrics.jsonl", [desk.read("run/metrics.jsonl"), lost.into()].concat());
    desk.write("run/checkpoint.safetensors.partial", "cut short");
    assert_resumes_as_if_never_stopped(&desk);
}

#[test]
fn two_processes_cannot_share_a_folder() {
    let desk = Desk::new();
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
