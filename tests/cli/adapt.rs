//! `train renderer --recipe adapt`.

use crate::desk::{Desk, TRAIN_RENDERER};
use crate::resume::{RESUME, assert_same_as_whole, with_stripes};

const ADAPT: &str = "train renderer data --recipe adapt.toml --init first/model.safetensors";

/// A desk with a renderer of the stripes, in `first`.
fn with_renderer() -> Desk {
    let desk = with_stripes();
    desk.run(&format!("{TRAIN_RENDERER} data --steps 20 --out first"));
    desk
}

/// The tests' renderer recipe, based on `adapt` and without VGG-16.
fn write_recipe(desk: &Desk, model: &str, drift: f32) {
    let tiny = String::from_utf8(desk.read("renderer.toml")).unwrap();
    let own = format!("deep_heads = 0\n[layouts]\nmodel = '{model}'\n[losses]\ndrift = {drift:?}");
    desk.write("adapt.toml", format!("base = 'adapt'\n{tiny}{own}"));
}

#[test]
fn a_resumed_run_still_knows_its_initial_model_and_its_layouts() {
    let desk = with_renderer();
    write_recipe(&desk, "layout.safetensors", 20.0);
    desk.run(&format!("{ADAPT} --steps 6 --out whole"));
    desk.run(&format!("{ADAPT} --steps 3 --out run"));
    std::fs::remove_dir_all(desk.path("first")).unwrap();
    desk.run(&format!("{RESUME} --steps 6"));
    assert_same_as_whole(&desk);
}

#[test]
fn a_run_does_not_go_on_with_another_layout_model() {
    let desk = with_renderer();
    write_recipe(&desk, "layout.safetensors", 20.0);
    desk.run(&format!("{ADAPT} --steps 1 --out run"));
    desk.run_in("first", "train renderer --resume --out ../run --steps 2");
    desk.write("layout.safetensors", desk.read("sketch.safetensors"));
    desk.refuses(&format!("{RESUME} --steps 3"), "it is not the file that the run began with");
}

#[test]
fn colors_start_as_the_initial_models_and_the_drift_loss_holds_them() {
    let desk = with_renderer();
    let drift = |weight: f32, steps: usize| {
        write_recipe(&desk, "layout.safetensors", weight);
        let run = format!("run-{weight}-{steps}");
        desk.run(&format!("{ADAPT} --steps {steps} --out {run}"));
        desk.curve(&run, "drift")[0].1
    };
    assert!(drift(1e3, 1) < 1e-10);
    let (held, free) = (drift(1e3, 50), drift(1e-6, 50));
    assert!(held > 0.0 && held * 4.0 < free, "{held} against {free}");
}

#[test]
fn what_is_missing_is_named() {
    let desk = with_renderer();
    desk.refuses("train renderer data --recipe adapt", "`--init` must be a trained model");
    desk.refuses(&ADAPT.replace("adapt.toml", "adapt"), "vgg16.safetensors");
    write_recipe(&desk, "nowhere.safetensors", 1.0);
    desk.refuses(ADAPT, "nowhere.safetensors");
    write_recipe(&desk, "layout.safetensors", 1.0);
    desk.refuses(&format!("{ADAPT} --min-objects 5"), "too few objects");
    desk.write("data/classes.txt", "sky\nmountain\nsea\nlava\n");
    desk.run(&format!("{TRAIN_RENDERER} data --steps 1 --out lava"));
    desk.refuses(&ADAPT.replace("first", "lava"), "layout.safetensors: unknown class \"lava\"");
}
