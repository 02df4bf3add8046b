//! Runs and scores use the data that they should.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;

use image::{GrayImage, Luma, Rgb, RgbImage};
use serde_json::{Value, json};

use crate::desk::{Desk, TINY, TRAIN_LAYOUT, TRAIN_RENDERER};
use crate::resume::{LAST, RESUME, assert_same_as_whole};

const EVAL: &str = "eval data --model run/model.safetensors --json";

/// Writes images without a split to `folder`. Each has its own three stripes.
fn write_images(desk: &Desk, labels: &str, photos: &str, numbers: Range<u32>) {
    for n in numbers {
        let stripe = |y| u8::from(y > 2 + n % 9) + u8::from(y > 16 + n / 9);
        let map = GrayImage::from_fn(32, 32, |_, y| Luma([stripe(y)]));
        map.save(desk.with_parent(&format!("{labels}/{n}.png"))).unwrap();
        let photo =
            RgbImage::from_fn(32, 32, |x, y| Rgb([x * y, x * 7 + n, y * 8].map(|v| v as u8)));
        let ending = if n % 2 == 0 { "jpg" } else { "png" };
        photo.save(desk.with_parent(&format!("{photos}/{n}.{ending}"))).unwrap();
    }
}

fn with_images() -> Desk {
    let desk = Desk::new();
    desk.write("data/classes.txt", "sky\nmountain\nsea\n");
    write_images(&desk, "data/labels", "data/images", 0..40);
    desk
}

fn cut_short(desk: &Desk, name: &str) {
    let bytes = desk.read(name);
    desk.write(name, &bytes[..bytes.len() * 9 / 10]);
}

/// Removes from a file what 0.6.0 did not write.
fn as_released(desk: &Desk, name: &str) {
    desk.mutate(name, name, |_, about| {
        let content = about["content"].as_object_mut().unwrap();
        content.remove("held_out");
        if let Some(Value::Object(fingerprint)) = content.get_mut("fingerprint") {
            fingerprint.retain(|key, _| key != "images" && key != "files");
        }
    });
}

#[test]
fn eval_scores_what_the_model_held_out() {
    let desk = with_images();
    let split = "--split-seed 5 --val-share 0.25";
    desk.run(&format!("{TRAIN_LAYOUT} data {split} --steps 1 --out run"));
    let expected = desk.run(&format!("{EVAL} {split}")).stdout;
    desk.write("moved", desk.read("run/model.safetensors"));
    let plain = desk.run("eval data --model moved --json");
    assert_eq!((&plain.stdout, plain.stderr.as_str()), (&expected, ""));
    desk.run(&format!("{EVAL} --split-seed 1")).assert_says("its scores are too good");

    desk.run(&format!("{TRAIN_LAYOUT} data --init moved --steps 1 --out tuned"));
    assert_eq!(desk.run(&EVAL.replace("run", "tuned")).json()["scenes"], 10);
    desk.run(&format!("{TRAIN_RENDERER} data --steps 1 --out other"));
    desk.refuses(&format!("{EVAL} --renderer other/model.safetensors"), "train both with one seed");

    ["moved", "run/model.safetensors", LAST].iter().for_each(|name| as_released(&desk, name));
    assert_eq!(desk.run(EVAL).stdout, expected);
    desk.run("eval data --model moved").assert_says("does not record which images it held out");
}

#[test]
fn no_trained_image_becomes_val_when_the_data_grows_or_shrinks() {
    use sceneloom::data::{Dataset, Options};
    let desk = with_images();
    let open =
        |split, options: &Options| Dataset::open(&desk.path("data"), split, 32, options).unwrap();
    let names = |data: &Dataset| -> BTreeSet<String> {
        (0..data.len()).map(|index| data.name(index).unwrap().into()).collect()
    };
    let mut first = Options::default();
    first.val_share = 0.2;
    let (trained, held_out) = (open("train", &first), names(&open("val", &first)));
    let later = Options::default().holding_out(trained.held_out().unwrap());

    held_out.iter().skip(1).for_each(|name| desk.remove(&format!("data/labels/{name}.png")));
    assert_eq!(names(&open("val", &later)).len(), 1);
    write_images(&desk, "data/labels", "data/images", 40..90);
    let val = names(&open("val", &later));
    assert!(val.len() > 1 && val.is_disjoint(&names(&trained)), "{val:?}");
}

#[test]
fn our_own_outputs_are_data_only_when_named() {
    for (labels, photos) in [("data/labels", "data/images"), ("data", "data/images")] {
        let desk = Desk::new();
        desk.write("data/classes.txt", "sky\nmountain\nsea\n");
        write_images(&desk, labels, photos, 0..40);
        let found = || desk.run("inspect data --json").json();
        let before = found();
        assert_eq!([&before["scenes"], &before["pictures"]], [40; 2]);

        let tiny = TINY.replace("l l", "l ../l").replace("r r", "r ../r");
        let generate =
            format!("generate sky,sea,boat {tiny} --samples 12 --export spade,coco-instances");
        for line in [
            generate.clone(),
            format!("{generate} --out ."),
            format!("{generate} --out copied"),
            "inspect .".into(),
            "inspect .".into(),
            "inspect . --out view.png".into(),
            "train layout . --recipe ../layout.toml --steps 1".into(),
            "train layout . --recipe ../layout.toml --steps 1 --out .".into(),
            "render out/spade/labels/0000-0.png --renderer ../renderer.safetensors --out a.jpg"
                .into(),
        ] {
            desk.run_in("data", &line);
        }
        desk.run_in(labels, &format!("inspect '{}'", desk.path("data").display()));
        desk.remove("data/copied/.sceneloom-results");
        desk.remove("data/runs/layout/.sceneloom-run");
        assert_eq!(found(), before);
        for named in ["data/out", "data/out/spade"] {
            assert_eq!(desk.run(&format!("inspect {named} --json")).json()["images"], 12);
        }
    }
}

#[test]
fn a_run_does_not_go_on_with_other_content() {
    let desk = with_images();
    desk.run(&format!("{TRAIN_RENDERER} data --steps 1 --out run"));
    desk.run(&format!("{TRAIN_LAYOUT} data --steps 1 --out layout"));
    let flip = |folder: &str, ending: &str| {
        for name in desk.list(folder).iter().filter(|name| name.ends_with(ending)) {
            let name = format!("{folder}/{name}");
            desk.image(&name).flipv().save(desk.path(&name)).unwrap();
        }
    };
    let resume_layout = "train layout --resume --out layout --steps 2";
    flip("data/labels", "png");
    desk.refuses(&format!("{RESUME} --steps 2"), "what the run began with, but `");
    desk.refuses(resume_layout, "has other labels");
    flip("data/labels", "png");
    flip("data/images", "png");
    desk.refuses(&format!("{RESUME} --steps 2"), "has another photo");
    desk.run(resume_layout);
    flip("data/images", "png");
    desk.run(&format!("{RESUME} --steps 2"));
}

#[test]
fn a_run_outlives_a_few_dropped_photos() {
    for is_released in [false, true] {
        let desk = with_images();
        desk.run(&format!("{TRAIN_RENDERER} data --steps 1 --out run"));
        if is_released {
            as_released(&desk, LAST);
            desk.remove("run/.sceneloom-run");
        }
        let photo = desk.read("data/images/2.jpg");
        desk.remove("data/images/2.jpg");
        cut_short(&desk, "data/images/3.png");
        desk.run(&format!("{RESUME} --steps 2")).assert_says("2 of the run's photos were dropped");
        if !is_released {
            desk.write("data/images/2.jpg", photo);
            ["labels", "images"]
                .iter()
                .for_each(|folder| desk.remove(&format!("data/{folder}/3.png")));
            desk.run(&format!("{RESUME} --steps 3")).assert_says("1 of the run's photos");
        }
        (4..20).step_by(2).for_each(|n| desk.remove(&format!("data/images/{n}.jpg")));
        desk.refuses(&format!("{RESUME} --steps 4"), "photos have come or gone");
    }
}

#[test]
fn a_run_resumes_from_any_folder_and_after_a_move() {
    let desk = with_images();
    desk.write("lists/names.txt", desk.read("data/classes.txt"));
    desk.write("lists/some.txt", (0..30).map(|n| format!("{n}\n")).collect::<String>());
    let train =
        format!("{TRAIN_RENDERER} data --class-file lists/names.txt --image-list lists/some.txt");
    desk.run(&format!("{train} --steps 3 --out whole"));
    desk.run(&format!("{train} --steps 1 --out run"));
    desk.run_in("lists", "train renderer --resume --out ../run --steps 2");
    // As 0.6.0 recorded it.
    desk.mutate(LAST, LAST, |_, about| {
        about["content"]["settings"]["data"]["image_list"] = json!("lists/some.txt");
    });
    desk.run_in("run", "train renderer --resume --out . --steps 3");
    desk.assert_same("run/model.safetensors", "whole/model.safetensors");
    if cfg!(target_os = "linux") {
        // Elsewhere a temporary folder has several paths, and a checkpoint records one.
        assert_same_as_whole(&desk);
    }

    for name in ["data", "lists", "run"] {
        fs::rename(desk.path(name), desk.with_parent(&format!("moved/{name}"))).unwrap();
    }
    desk.run("train renderer --resume --out moved/run --steps 4");
    let finished = desk.run("train renderer --resume --out moved/run");
    finished.assert_says("already finished, at step 4; to train further, raise --steps");
}

#[test]
fn photos_that_are_cut_short_or_damaged_are_named_and_left_out() {
    let desk = with_images();
    ["2.jpg", "3.png"].iter().for_each(|name| cut_short(&desk, &format!("data/images/{name}")));
    // Phones append a video.
    desk.write("data/images/4.jpg", [desk.read("data/images/4.jpg"), vec![7; 9000]].concat());
    let found = desk.run("inspect data --json").json();
    assert_eq!(found["pictures"], 38, "{found}");

    let mut damaged = desk.read("data/images/5.png");
    damaged[100..120].fill(0);
    desk.write("data/images/5.png", damaged);
    let run = desk.run(&format!("{TRAIN_RENDERER} data --steps 40 --out run"));
    for name in ["2.jpg", "3.png", "5.png"] {
        assert_eq!(
            run.stderr.matches(&format!("{name}: the file is")).count(),
            1,
            "{}",
            run.stderr
        );
    }
    desk.run("import spade-style-G.pth --size 64 --encoder spade-style-E.pth --out spade");
    let render = "render spade-labels.png --renderer spade --style data/images/2.jpg --out a.png";
    desk.refuses(render, "2.jpg: the file is cut short");
}

#[test]
fn a_tie_for_the_best_model_goes_to_the_later_step() {
    let desk = with_images();
    let tiny = String::from_utf8(desk.read("layout.toml")).unwrap();
    let mut recipe: toml::Table = tiny.parse().unwrap();
    let schedule = recipe["schedule"].as_table_mut().unwrap();
    schedule.insert("generator_rate".into(), 0.0.into());
    schedule.insert("fixed_statistics".into(), true.into());
    desk.write("still.toml", recipe.to_string());
    let train = "train layout --recipe still.toml --init layout.safetensors";
    desk.run(&format!("{train} --steps 2 --checkpoint-every 1 --out run"));
    let scores = desk.curve("run", "shape_distance");
    assert_eq!(scores[0].1, scores[1].1);
    assert_eq!(desk.json("run/best.json")["step"], 2);
}

#[test]
fn lines_of_an_image_list_that_match_nothing_are_reported() {
    let desk = with_images();
    desk.write("list.txt", "# My choice\n1\nimages/2.jpg\n#images/3.png\n\n4.png\nfiev\n");
    let found = desk.run("inspect data --json --image-list list.txt").json();
    assert_eq!(found["scenes"], 3);
    let warning = "list.txt: found no image for 1 of its lines, such as \"fiev\"";
    assert_eq!(found["warnings"], json!([warning]));
}
