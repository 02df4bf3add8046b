//! No command loses a file: of its own, of another program, or among its inputs.

use std::collections::BTreeSet;
use std::process::Stdio;

use image::{GrayImage, Luma};

use crate::desk::{Desk, TINY, TRAIN_RENDERER};
use crate::resume::{RESUME, with_stripes};

const RENDER: &str = "render labels.png --renderer renderer.safetensors";
const IMPORT: &str = "import spade-zip.pth --size 64";

fn names(desk: &Desk, folder: &str) -> BTreeSet<String> {
    desk.tree(folder).into_keys().filter(|name| !name.starts_with(".sceneloom-r")).collect()
}

/// Checks that a command is refused, and that no file has changed, come or gone.
#[track_caller]
fn refuses_harmlessly(desk: &Desk, line: &str, problem: &str) {
    let files = || desk.tree("").into_iter().filter(|file| !file.0.starts_with("cache/"));
    let before: Vec<_> = files().collect();
    desk.refuses(line, problem);
    assert!(files().eq(before), "{line}");
}

fn with_labels() -> Desk {
    let desk = with_stripes();
    GrayImage::from_pixel(8, 8, Luma([1])).save(desk.path("labels.png")).unwrap();
    desk
}

#[test]
fn results_are_replaced_only_on_request_and_then_wholly() {
    let desk = Desk::new();
    let exports = "--export spade,coco-panoptic,graph";
    desk.run(&format!("generate sky,sea {TINY} --samples 2 {exports} --out one"));
    let own = ["notes.txt", "0007-0.png", "0000-0.edited.png", "spade/labels/mine.png"];
    own.iter().for_each(|name| desk.write(&format!("one/{name}"), "mine"));
    let second = "generate tree --model layout.safetensors --no-image --out one";
    refuses_harmlessly(
        &desk,
        second,
        "one: it already holds results; replace them with --overwrite",
    );
    refuses_harmlessly(&desk, &format!("{second} --overwrite --pin 'dog size 1%'"), "dog");
    refuses_harmlessly(&desk, &format!("{second} --overwrite --device nonesuch"), "nonesuch");

    desk.run(&format!("{second} --overwrite"));
    let new = ["0000-0.json", "0000-0.instances.png", "0000-0.layout.png", "sheet.png"];
    assert_eq!(names(&desk, "one"), new.into_iter().chain(own).map(String::from).collect());
    assert!(!desk.path("one/coco-panoptic").exists());
    assert_eq!(desk.json("one/0000-0.json")["graph"], "tree");
}

#[test]
fn a_folder_without_its_list_is_known_by_its_files() {
    let desk = Desk::new();
    desk.run(&format!("generate sky,sea {TINY} --samples 2 --export spade,gligen --out one"));
    let _ = std::fs::remove_file(desk.path("one/.sceneloom-results"));
    desk.write("one/0007-0.png", "mine");
    refuses_harmlessly(&desk, &format!("generate tree {TINY} --out one"), "already holds results");
    desk.run(&format!("generate tree {TINY} --out one --overwrite"));
    assert_eq!(names(&desk, "one").len(), 6, "{:?}", names(&desk, "one"));
    assert_eq!(desk.read("one/0007-0.png"), b"mine");
}

#[test]
fn a_list_cannot_lead_out_of_its_folder() {
    let desk = Desk::new();
    desk.write("mine/keep.txt", "mine");
    let absolute = desk.path("mine/keep.txt");
    let list = format!("../mine/keep.txt\n{}\nlink/keep.txt\n", absolute.display());
    desk.write("one/.sceneloom-results", list);
    #[cfg(unix)]
    std::os::unix::fs::symlink("../mine", desk.path("one/link")).unwrap();
    desk.run(&format!("generate tree {TINY} --out one --overwrite"));
    assert_eq!(desk.read("mine/keep.txt"), b"mine");
}

#[test]
fn generate_keeps_its_source_and_other_programs_files() {
    let desk = Desk::new();
    desk.run(&format!("generate sky,sea {TINY} --out one"));
    for flag in ["", "--overwrite"] {
        let edit = format!("generate {TINY} --from one --redraw sea --out ./one {flag}");
        refuses_harmlessly(&desk, &edit, "it is an input of this command");
    }
    for name in ["sheet.png", "0000-0.json", "spade/categories.json"] {
        desk.write(&format!("two/{name}"), "mine");
        let line = format!("generate sky {TINY} --export spade --out two --overwrite");
        refuses_harmlessly(&desk, &line, "sceneloom did not write this file");
        desk.remove(&format!("two/{name}"));
    }
}

#[test]
fn runs_at_once_each_get_a_folder_or_a_refusal() {
    let desk = Desk::new();
    let together = |out: &str| {
        let start = |graph| {
            let mut command = desk.command(&format!("generate {graph} {TINY} {out}"));
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        ["sky", "sea", "tree"].map(start).map(|mut process| process.wait().unwrap().success())
    };
    assert_eq!(together(""), [true; 3]);
    let graph = |folder| desk.json(&format!("{folder}/0000-0.json"))["graph"].to_string();
    assert_eq!(BTreeSet::from(["out", "out-2", "out-3"].map(graph)).len(), 3);
    assert_eq!(together("--out same").iter().filter(|&&succeeded| succeeded).count(), 1);
}

#[test]
fn no_command_writes_over_its_input() {
    let desk = with_labels();
    desk.write("classes.txt", "tree\nfield\nsky\n");
    for line in [
        format!("{RENDER} --out labels.png"),
        format!("{RENDER} --instances spade-labels.png --out data/../spade-labels.png"),
        "inspect data --out data/classes.txt".into(),
        "inspect data --out data/labels/val/3.png".into(),
        "inspect data --class-file classes.txt --out classes.txt".into(),
        format!("{IMPORT} --classes classes.txt --out classes.txt"),
    ] {
        for flag in ["", "--overwrite"] {
            refuses_harmlessly(&desk, &format!("{line} {flag}"), "it is an input of this command");
        }
    }
}

#[test]
fn a_single_file_is_replaced_only_on_request() {
    let desk = with_labels();
    for command in [RENDER, IMPORT, "inspect data"] {
        desk.write("mine.png", "mine");
        let line = format!("{command} --out mine.png");
        refuses_harmlessly(
            &desk,
            &line,
            "mine.png: it already exists; replace it with --overwrite",
        );
        desk.run(&format!("{line} --overwrite"));
        assert_ne!(desk.read("mine.png"), b"mine");
    }
}

#[test]
fn inspect_replaces_its_own_sheet_and_no_other_picture() {
    let desk = with_labels();
    desk.write("inspect.png", desk.read("labels.png"));
    for _ in 0..2 {
        desk.run("inspect data").assert_says("in inspect-2.png");
    }
    desk.assert_same("inspect.png", "labels.png");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_and_leaves_the_old_file() {
    let desk = with_labels();
    std::os::unix::fs::symlink("/dev/full", desk.path("full.jpg")).unwrap();
    desk.refuses(&format!("{RENDER} --out full.jpg"), "full.jpg: No space left on device");

    // With its signal ignored, a limit on the size of files acts as a full disk does.
    desk.write("model", "an earlier model");
    let before = desk.tree("");
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {IMPORT} --out model --overwrite");
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_sceneloom")]).current_dir(desk.path(""));
    crate::desk::assert_refused(command, "cannot write model: File too large");
    assert!(desk.tree("") == before);
}

#[test]
fn training_leaves_another_programs_files() {
    let desk = with_stripes();
    for (name, content) in [
        ("metrics.jsonl", "{\"step\":1,\"loss\":0.5}\n"),
        ("best.json", "{\"accuracy\": 0.9}"),
        ("model.safetensors", "theirs"),
        ("previews/000002.png", "theirs"),
    ] {
        desk.write(&format!("run/{name}"), content);
        for more in ["", "--overwrite", "--recipe adapt"] {
            let command = if more.contains("recipe") { "train renderer" } else { TRAIN_RENDERER };
            let line = format!("{command} data --steps 2 --out run {more}");
            refuses_harmlessly(&desk, &line, "sceneloom did not write this file");
        }
        desk.remove(&format!("run/{name}"));
    }
}

#[test]
fn a_run_is_replaced_only_on_request_and_then_wholly() {
    let desk = with_stripes();
    let train = format!("{TRAIN_RENDERER} data --checkpoint-every 2");
    desk.run(&format!("{train} --steps 4 --out run"));
    desk.run(&format!("{RESUME} --steps 6"));
    let own = ["notes.txt", "previews/favourite.png"];
    own.iter().for_each(|name| desk.write(&format!("run/{name}"), "mine"));
    let again = format!("{train} --steps 1 --out run --overwrite");
    refuses_harmlessly(&desk, &format!("{again} --init run/best.safetensors"), "it is an input");
    refuses_harmlessly(&desk, &format!("{again} --device nonesuch"), "nonesuch");

    desk.run(&again);
    desk.run(&format!("{train} --steps 1 --out fresh"));
    let expected = names(&desk, "fresh").into_iter().chain(own.map(String::from));
    assert_eq!(names(&desk, "run"), expected.collect());
    desk.assert_same("run/metrics.jsonl", "fresh/metrics.jsonl");
}

#[test]
fn the_table_refuses_before_it_trains() {
    let desk = with_stripes();
    let table =
        "table data --narrow --steps 1 --no-cache --renderer renderer.safetensors --out all";
    desk.write("all/table.md", "my own table");
    refuses_harmlessly(&desk, table, "table.md: it already exists; replace it with --overwrite");

    // Its second run needs a file, and the first must not have been trained by then.
    let table = "table --narrow --steps 1 --renderer renderer.safetensors --recipes mine --out new";
    desk.write("mine/sg2im.toml", desk.read("sg2im.toml"));
    desk.write("mine/grid2im.toml", "base = 'grid2im-narrow'\n[losses]\nperceptual = 1.0");
    refuses_harmlessly(&desk, table, "the run `grid2im`: vgg19.pth: ");
    desk.write("vgg19.safetensors", "not weights");
    refuses_harmlessly(&desk, table, "vgg19.safetensors: ");
}
