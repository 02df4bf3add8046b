//! `sceneloom inspect`, as a user runs it.
#![cfg(feature = "cli")]

use std::fs;

use assert_cmd::Command;
use image::{GrayImage, Luma, Rgb, RgbImage};
use serde_json::{Value, json};
use tempfile::TempDir;

const PHOTO: Rgb<u8> = Rgb([10, 200, 30]);

/// A folder whose `data` has four label maps of stripes, with one to four classes, and one photo.
fn stripes() -> TempDir {
    let folder = TempDir::new().unwrap();
    let data = folder.path().join("data");
    for part in ["labels", "images"] {
        fs::create_dir_all(data.join(part)).unwrap();
    }
    fs::write(data.join("classes.txt"), "sky\nmountain\nsea\nsand\n").unwrap();
    for classes in 1..=4 {
        let map = GrayImage::from_fn(12, 12, |_, y| Luma([(y * classes / 12) as u8]));
        map.save(data.join(format!("labels/{classes}.png"))).unwrap();
    }
    RgbImage::from_pixel(12, 12, PHOTO).save(data.join("images/3.png")).unwrap();
    folder
}

/// The exit code, standard output and standard error.
fn inspect(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sceneloom"));
    command.current_dir(folder).args(["inspect", "--cache", "cache"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn counts(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_str(&inspect(folder, &format!("data --json {arguments}")).1).unwrap()
}

#[test]
fn it_reports_the_format_and_counts_and_draws_a_sheet() {
    let folder = stripes();
    let (code, report, _) = inspect(&folder, "data");
    assert_eq!(code, 0);
    for line in [
        "label maps, split train: 4 images, 2 scenes, 7 objects, 1 pictures",
        "id offset 0 (category id = value + offset); void value 255",
        "2 100.0%  too few objects (lower --min-objects",
        "1  14.3%  sand",
        "above",
    ] {
        assert!(report.contains(line), "{report}");
    }
    let sheet = image::open(folder.path().join("inspect.png")).unwrap().into_rgb8();
    assert_eq!(sheet.pixels().filter(|&&pixel| pixel == PHOTO).count(), 128 * 128);
}

#[test]
fn json_has_the_counts_under_the_options_given() {
    let folder = stripes();
    let found = counts(&folder, "--min-objects 2 --max-objects 3");
    assert_eq!([&found["images"], &found["scenes"], &found["objects"]], [4, 2, 5]);
    assert_eq!(found["skipped"], json!({"too_few_objects": 1, "too_many_objects": 1}));
    assert_eq!(found["classes"], json!({"sky": 2, "mountain": 2, "sea": 1}));
    assert!(!folder.path().join("inspect.png").exists());
    assert_eq!(counts(&folder, "--split train")["images"], 3);
    assert_eq!(counts(&folder, "--split val")["images"], 1);
}

#[test]
fn filters_that_leave_nothing_still_give_counts_and_name_the_option() {
    let (code, report, warning) = inspect(&stripes(), "data --min-objects 5");
    assert_eq!(code, 0);
    assert!(report.contains("4 images, 0 scenes"), "{report}");
    assert!(warning.contains("lower --min-objects"), "{warning}");
}

#[test]
fn bad_input_gets_one_message() {
    let folder = stripes();
    for (arguments, problem) in [
        ("missing", "missing: "),
        ("data/classes.txt", "give the folder"),
        ("data --split test", "choose from train, val"),
        ("data --id-offset 1", "no category has the value 3"),
    ] {
        let (code, report, message) = inspect(&folder, arguments);
        assert_eq!((code, report.as_str(), message.lines().count()), (1, "", 1), "{message}");
        assert!(message.contains(problem), "{message}");
    }
}
