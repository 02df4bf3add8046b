//! `sceneloom train`: that it learns, and what it writes.

use sceneloom::models::{LayoutModel, RendererModel};

use crate::desk::{Desk, TRAIN_LAYOUT, TRAIN_RENDERER, mean_color};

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

    let files =
        ["checkpoint.safetensors", "metrics.jsonl", "metrics.png", "model.safetensors", "previews"];
    assert!(desk.list("runs/layout").iter().eq(files));
    assert!(desk.list("runs/layout/previews").iter().eq([
        "000001.png",
        "000100.png",
        "000200.png"
    ]));
    // The file that it names is the model that it scored.
    let report = desk.run(&format!("eval --json --model {}", output.stdout)).json();
    assert_eq!(report["relation_score"], after);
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
        .map(|file| LayoutModel::open(desk.path(file)).unwrap());
    assert_eq!(trained.architecture, initial.architecture);
    assert!(trained.arrays != initial.arrays);
    let score = desk.curve("run", "relation_score")[0].1;
    assert!(score > 2.0 * NEAR_CHANCE, "{score}");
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
