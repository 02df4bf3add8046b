//! `sceneloom inspect`.

use serde_json::{Value, json};

use crate::desk::{Desk, Output, PHOTO};

/// A desk whose `data` has four label maps of stripes, with one to four classes, and one photo.
fn stripes() -> Desk {
    let desk = Desk::new();
    desk.write_stripes("", &[1, 2, 3, 4], &[3]);
    desk
}

fn counts(desk: &Desk, arguments: &str) -> Value {
    desk.run(&format!("inspect data --json {arguments}")).json()
}

#[test]
fn it_reports_the_format_and_counts_and_draws_a_sheet() {
    let desk = stripes();
    let report = desk.run("inspect data").stdout;
    for line in [
        "label maps, split train: 4 images, 2 scenes, 7 objects, 1 pictures",
        "id offset 0 (category id = value + offset); void value 255",
        "2 100.0%  too few objects (lower --min-objects",
        "1  14.3%  sand",
        "above",
    ] {
        assert!(report.contains(line), "{report}");
    }
    let sheet = image::open(desk.path("inspect.png")).unwrap().into_rgb8();
    assert_eq!(sheet.pixels().filter(|&&pixel| pixel == PHOTO).count(), 128 * 128);
}

#[test]
fn json_has_the_counts_under_the_options_given() {
    let desk = stripes();
    let found = counts(&desk, "--min-objects 2 --max-objects 3");
    assert_eq!([&found["images"], &found["scenes"], &found["objects"]], [4, 2, 5]);
    assert_eq!(found["skipped"], json!({"too_few_objects": 1, "too_many_objects": 1}));
    assert_eq!(found["classes"], json!({"sky": 2, "mountain": 2, "sea": 1}));
    assert!(!desk.path("inspect.png").exists());
    assert_eq!(counts(&desk, "--split train")["images"], 3);
    assert_eq!(counts(&desk, "--split val")["images"], 1);
}

#[test]
fn filters_that_leave_nothing_still_give_counts_and_name_the_option() {
    let Output { stdout: report, stderr: warning } = stripes().run("inspect data --min-objects 5");
    assert!(report.contains("4 images, 0 scenes"), "{report}");
    assert!(warning.contains("lower --min-objects"), "{warning}");
}

#[test]
fn bad_input_gets_one_message() {
    let desk = stripes();
    for (arguments, problem) in [
        ("missing", "missing: "),
        ("data/classes.txt", "give the folder"),
        ("data --split test", "choose from train, val"),
        ("data --id-offset 1", "no category has the value 3"),
    ] {
        desk.refuses(&format!("inspect {arguments}"), problem);
    }
}
