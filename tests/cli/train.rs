//! `sceneloom train`: that it learns, and what it writes.

use sceneloom::models::{LayoutArchitecture, Model, RendererModel};

use crate::desk::{Desk, TRAIN_LAYOUT, TRAIN_RENDERER, mean_color};
use crate::resume::with_stripes;

/// Of six relations one holds, and guessing "above" or "below" does a little better.
const NEAR_CHANCE: f64 = 0.35;

#[test]
fn a_layout_model_learns_the_relations() {
    let desk = Desk::new();
    desk.run(&format!("{TRAIN_LAYOUT} --steps 1"));
    let output = desk.run("train layout --resume --steps 200");
    let scores = desk.curve("runs/layout", "relation_score");
    let [(1, before), (100, _), (200, after)] = scores[..] else { panic!("{scores:?}") };
    assert!(before < NEAR_CHANCE && after > 0.7, "{scores:?}");

    let files = [
        "best.json",
        "best.safetensors",
        "checkpoint.previous.safetensors",
        "checkpoint.safetensors",
        "events.out.tfevents.000000",
        "events.out.tfevents.000001",
        "metrics.jsonl",
        "metrics.png",
        "model.safetensors",
        "previews",
    ];
    assert!(desk.list("runs/layout").iter().eq(files));
    assert!(desk.list("runs/layout/previews").iter().eq([
        "000001.png",
        "000100.png",
        "000200.png"
    ]));
    // The file that it names is the model that it scored.
    let report = desk.run(&format!("eval --json --model {}", output.stdout)).json();
    assert_eq!(report["relation_score"], after);

    let distances = desk.curve("runs/layout", "shape_distance");
    let merits =
        scores.iter().zip(distances).map(|(score, distance)| (score.0, score.1 - distance.1));
    let (step, merit) = merits.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let best = desk.json("runs/layout/best.json");
    assert!(
        best["step"] == step && (best["merit"].as_f64().unwrap() - merit).abs() < 1e-9,
        "{best}"
    );
}

#[test]
fn the_best_model_stays_until_a_better_comes_even_across_a_resume() {
    let desk = with_stripes();
    desk.run(&format!("{TRAIN_LAYOUT} data --steps 1 --out run"));
    desk.assert_same("run/best.safetensors", "run/model.safetensors");
    let first = desk.read("run/best.safetensors");
    // No model's merit is above 1.
    desk.write("run/best.json", r#"{"step":1,"merit":1.5}"#);
    desk.run("train layout --resume --steps 2 --out run");
    assert!(
        desk.read("run/best.safetensors") == first && desk.read("run/model.safetensors") != first
    );
    desk.write("run/best.json", r#"{"step":1,"merit":-99}"#);
    desk.run("train layout --resume --steps 3 --out run");
    desk.assert_same("run/best.safetensors", "run/model.safetensors");
    assert_eq!(desk.json("run/best.json")["step"], 3);
}

/// The events in a TensorBoard file, after their times. Each lies between its length and checksums.
fn events(mut bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut events = Vec::new();
    while let Some((length, rest)) = bytes.split_first_chunk() {
        let (event, rest) = rest[4..].split_at(u64::from_le_bytes(*length) as usize);
        events.push(event[9..].into());
        bytes = &rest[4..];
    }
    events
}

#[test]
fn tensorboard_gets_the_metrics_and_is_told_where_a_run_resumed() {
    let desk = with_stripes();
    desk.run(&format!("{TRAIN_RENDERER} data --steps 2 --out run"));
    desk.run("train renderer --resume --steps 5 --out run");
    let logged = desk.curve("run", "color");
    assert_eq!(logged.len(), 2);
    for (file, (first_step, (step, color))) in [1, 3].into_iter().zip(logged).enumerate() {
        let bytes = desk.read(&format!("run/events.out.tfevents.{file:06}"));
        // The first record's length, with the checksum that TensorBoard requires of it.
        assert_eq!(bytes[..12], [26, 0, 0, 0, 0, 0, 0, 0, 18, 155, 216, 45]);
        let (events, at) =
            (events(&bytes), |step: u64, rest: &[u8]| [&[0x10, step as u8], rest].concat());
        let start = [at(first_step, b"\x1a\x0dbrain.Event:2"), at(first_step, b"\x3a\x02\x08\x01")];
        assert_eq!(events[..2], start);
        let point = [b"\x0a\x0etraining/color\x15", &(color as f32).to_le_bytes()[..]].concat();
        assert!(events[2].starts_with(&at(step, b"\x2a")));
        assert!(events[2].windows(point.len()).any(|bytes| bytes == point));
    }
}

#[test]
fn a_renderer_learns_the_colors() {
    let desk = Desk::new();
    desk.run(&format!("{TRAIN_RENDERER} --steps 1"));
    let renderer = desk.run("train renderer --resume --steps 200").stdout;
    let losses = desk.curve("runs/renderer", "color");
    let [(1, before), .., (200, after)] = losses[..] else { panic!("{losses:?}") };
    assert!(after < before / 2.0, "{losses:?}");

    desk.run(&format!(
        "generate 'sky above field' --model layout.safetensors --renderer {renderer}"
    ));
    let [sky, field] = [0, 1].map(|object| mean_color(&desk, "out/0000-0", object));
    assert!(sky[2] > sky[0] + 40.0 && field[1] > field[2] + 20.0, "{sky:?} {field:?}");
}

#[test]
fn init_starts_from_a_models_architecture_and_weights() {
    let desk = Desk::new();
    let recipe = String::from_utf8(desk.read("layout.toml")).unwrap();
    desk.write("wider.toml", recipe.replace("widths = [8]", "widths = [12]"));
    desk.run("train layout --recipe wider.toml --init layout.safetensors --steps 1 --out run");
    let [initial, trained] = ["layout.safetensors", "run/model.safetensors"]
        .map(|file| Model::<LayoutArchitecture>::open(desk.path(file)).unwrap());
    assert_eq!(trained.architecture, initial.architecture);
    assert!(trained.arrays != initial.arrays);
    let score = desk.curve("run", "relation_score")[0].1;
    assert!(score > 2.0 * NEAR_CHANCE, "{score}");
}

#[test]
fn fixed_statistics_stay_those_of_the_initial_model() {
    let desk = Desk::new();
    desk.refuses("train renderer --recipe polish", "`--init` must be a trained model");
    let recipe = String::from_utf8(desk.read("renderer.toml")).unwrap();
    desk.write("fixed.toml", recipe.replace("[schedule]", "[schedule]\nfixed_statistics = true"));
    desk.run("train renderer --recipe fixed.toml --init renderer.safetensors --steps 3 --out run");
    let [initial, trained] = ["renderer.safetensors", "run/model.safetensors"]
        .map(|file| RendererModel::open(desk.path(file)).unwrap().arrays);
    let kept = initial.keys().filter(|&name| initial[name] == trained[name]);
    assert!(kept.eq(initial.keys().filter(|name| name.ends_with("moments"))));
}

#[test]
fn an_average_that_keeps_its_start_has_its_full_decay_at_once() {
    let desk = Desk::new();
    let recipe = String::from_utf8(desk.read("renderer.toml")).unwrap();
    desk.write("kept.toml", recipe.replace("[schedule]", "[schedule]\naverage_keeps_start = true"));
    let bias = |file: &str| {
        RendererModel::open(desk.path(file)).unwrap().arrays["stage0.color.bias"].values[0]
    };
    // Adam's first step is as long as its rate.
    for (name, share) in [("renderer", 0.9), ("kept", 0.1)] {
        let options = format!("--recipe {name}.toml --init renderer.safetensors --out {name}");
        let model = desk.run(&format!("train renderer {options} --steps 1")).stdout;
        let moved = (bias(model.trim()) - bias("renderer.safetensors")).abs();
        assert!((moved / 4e-3 - share).abs() < 0.05, "{name}: {moved}");
    }
}

#[test]
fn the_style_spread_scales_the_style_of_pictures_and_leaves_training_alone() {
    let desk = Desk::new();
    let recipe = String::from_utf8(desk.read("renderer.toml")).unwrap();
    let with_spread = |spread| recipe.replace("[generator]", &format!("[generator]\n{spread}"));
    desk.write("wide.toml", with_spread("style_spread = 1.5"));
    desk.refuses("train renderer --recipe wide.toml", "`style_spread` must be from 0 to 1");
    desk.write("half.toml", with_spread("style_spread = 0.5"));
    let [mut plain, half] = ["renderer", "half"].map(|name| {
        let options = format!("--recipe {name}.toml --init renderer.safetensors --out {name}");
        let model = desk.run(&format!("train renderer {options} --steps 2")).stdout;
        RendererModel::open(desk.path(model.trim())).unwrap()
    });
    assert!(plain.arrays == half.arrays);

    let reads_style = |name: &str| name == "stem.weight" || name.ends_with("style.weight");
    for (_, array) in plain.arrays.iter_mut().filter(|(name, _)| reads_style(name)) {
        array.values.iter_mut().for_each(|value| *value *= 0.5);
    }
    desk.write("halved.safetensors", plain.to_bytes().unwrap());
    let [plain, half, halved] = ["renderer/model", "half/model", "halved"].map(|name| {
        let models = format!("--model layout.safetensors --renderer {name}.safetensors");
        desk.run(&format!("generate 'sky above field' {models} --out {name}-out"));
        desk.image(&format!("{name}-out/0000-0.png")).into_rgb8()
    });
    let apart = |other: &[u8]| half.iter().zip(other).map(|(a, &b)| a.abs_diff(b)).max().unwrap();
    assert!(apart(&halved) <= 1 && apart(&plain) > 3, "{} {}", apart(&halved), apart(&plain));
}

#[test]
fn a_renderer_needs_pictures_but_no_scenes() {
    let desk = Desk::new();
    desk.write_stripes("train", &[2], &[2]);
    desk.write_stripes("val", &[2], &[2]);
    desk.refuses(&format!("{TRAIN_LAYOUT} data"), "too few objects");
    desk.run(&format!("{TRAIN_RENDERER} data --steps 1 --out run"));
    let renderer = RendererModel::open(desk.path("run/model.safetensors")).unwrap();
    assert_eq!(renderer.vocabulary.len(), 4);

    desk.write_stripes("train", &[1], &[1]);
    desk.refuses("train renderer --resume --out run", "`DATA` must be what the run began with");
}

#[test]
fn a_recipes_name_or_base_picks_its_type() {
    let desk = Desk::new();
    // Each type has its own keys, and is asked for no more than to check them.
    for (kind, name, key) in [
        ("layout", "paper", "smooth_doublings"),
        ("layout", "outdoor", "sketch_steps"),
        ("layout", "grid2im-narrow", "mask_size"),
        ("renderer", "outdoor", "layers_per_stage"),
        ("renderer", "adapt", "layers_per_stage"),
        ("renderer", "spade-narrow", "ngf"),
    ] {
        desk.write("mine.toml", format!("base = '{name}'\n[generator]\nnovelty = 1"));
        desk.refuses(&format!("train {kind} --recipe mine.toml"), key);
        desk.refuses(&format!("train {kind} --recipe {name} --steps 0"), "`steps` must be");
        desk.refuses(&format!("train {kind} --recipe misspelt"), name);
        assert!(desk.run("train --help").stdout.contains(name));
    }
}
