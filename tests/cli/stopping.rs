//! Signals and closed pipes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::desk::{Desk, TINY, TRAIN_RENDERER};
use crate::resume::with_stripes;
#[cfg(unix)]
use crate::resume::{ENDLESSLY, Endless, saved_step, signal};

const MANY: &str = "generate sky,sea --samples 100000 --export coco-panoptic,coco-instances,spade";

#[track_caller]
fn assert_valid_smaller_set(desk: &Desk) {
    let count = desk.list("out").iter().filter(|name| name.ends_with(".json")).count();
    assert!((1..100_000).contains(&count), "{count}");
    for kind in ["panoptic", "instances"] {
        let file = desk.json(&format!("out/coco-{kind}/annotations/{kind}.json"));
        let listed = file["images"].as_array().unwrap().iter();
        let listed = listed.map(|image| image["file_name"].as_str().unwrap().to_owned());
        assert_eq!(desk.list(&format!("out/coco-{kind}/images")), listed.collect());
    }
    let read = desk.run("inspect out/spade --json --min-objects 1").json();
    assert_eq!([&read["images"], &read["pictures"]], [count; 2]);
    assert!(desk.image("out/sheet.png").width() > 0);
    assert!(!desk.tree("out").keys().any(|name| name.ends_with(".partial")));
}

#[test]
fn a_reader_that_leaves_gets_a_valid_smaller_set() {
    let desk = Desk::new();
    let mut command = desk.command(&format!("{MANY} {TINY}"));
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(process.wait().unwrap().code(), Some(1));
    assert_valid_smaller_set(&desk);
}

#[test]
#[cfg(unix)]
fn a_signal_leaves_a_valid_smaller_set() {
    for name in ["INT", "TERM"] {
        let desk = Desk::new();
        let mut command = desk.command(&format!("{MANY} {TINY}"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        signal(name, process.id());
        assert_eq!(lines.last().unwrap().unwrap(), "out/sheet.png");
        assert!(!process.wait().unwrap().success());
        assert_valid_smaller_set(&desk);
    }
}

#[test]
fn a_closed_standard_error_stops_nothing() {
    let desk = with_stripes();
    for (line, code) in [
        (format!("{TRAIN_RENDERER} data --steps 4 --checkpoint-every 1 --out run"), 0),
        (format!("generate 'sky above sea, sea above sky' {TINY}"), 0),
        ("inspect data".into(), 0),
        ("import spade-zip.pth --size 64 --out spade".into(), 0),
        ("generate nonesuch".into(), 1),
    ] {
        let (_, unread) = std::io::pipe().unwrap();
        let status = desk.command(&line).stdout(Stdio::null()).stderr(unread).status().unwrap();
        assert_eq!(status.code(), Some(code), "{line}");
    }
    assert!(desk.path("run/previews/000004.png").exists() && desk.path("out/sheet.png").exists());
}

#[test]
#[cfg(unix)]
fn a_signal_while_kernels_compile_ends_the_process_at_once() {
    use std::os::unix::process::ExitStatusExt;
    let desk = with_stripes();
    let mut command = desk.command("train renderer data --out run");
    command.env("MESA_SHADER_CACHE_DISABLE", "true");
    let mut endless = Endless::spawn(command);
    endless.wait_for("Compiling");
    // The log is opened when the step is built, which the driver then compiles as it runs it.
    while !desk.path("run/metrics.jsonl").exists() {
        assert_eq!(endless.process.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    // A second signal ends it even if the driver has been quick.
    while endless.process.try_wait().unwrap().is_none() {
        signal("INT", endless.process.id());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert_eq!(endless.process.wait().unwrap().signal(), Some(2));
    desk.run(&format!("{TRAIN_RENDERER} data --steps 1 --out run"));
}

#[test]
#[cfg(unix)]
fn a_run_under_nohup_outlives_its_terminal() {
    let desk = with_stripes();
    let plain = desk.command(&format!("{TRAIN_RENDERER} data {ENDLESSLY} --out run"));
    let mut command = std::process::Command::new("nohup");
    command.arg(plain.get_program()).args(plain.get_args()).current_dir(desk.path(""));
    command.stdin(Stdio::null()).stdout(Stdio::null());
    let mut endless = Endless::spawn(command);
    endless.wait_for("step 3,");
    signal("HUP", endless.process.id());
    endless.wait_for(&format!("step {},", saved_step(&desk).next_multiple_of(3) + 9));
}
