//! Files of format 1, which every later release must still read. Never make them again to pass a
//! test: give a new setting a default, or raise the format and keep reading this one.
//!
//! `layout.safetensors` and `sketch.safetensors` are the models of `train layout` with the recipes
//! of those names, and `traced.safetensors` is that of its recipe with `--init sketch.safetensors`.
//! `renderer.safetensors` and `checkpoint.safetensors` are those of
//! `train renderer --recipe renderer.toml`.

mod mutations;

use sceneloom::gpu::Gpu;
use sceneloom::models::{LayoutModel, LayoutSampler, NoiseKey, Painter, RendererModel};
use sceneloom::scene::{Graph, Layout};
use sceneloom::train::{Checkpoint, LayoutRecipe, RendererRecipe, Settings};

use crate::desk::Desk;

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:.4?} is not {expected:?}");
}

/// The mean red, green and blue of a sky, then of a field.
fn colors(renderer: RendererModel) -> Vec<f64> {
    let vocabulary = renderer.vocabulary.clone();
    let classes = Graph::parse("sky above field", &vocabulary).unwrap().objects;
    let layout = Layout { size: 2, classes, owners: vec![1, 1, 2, 2] };
    let mut painter = Painter::new(&Gpu::new().unwrap(), renderer).unwrap();
    let picture = painter.paint(&layout, &vocabulary, NoiseKey::new(0)).unwrap();
    let mean =
        |half: &[u8], k| half[k..].iter().step_by(3).map(|&v| f64::from(v)).sum::<f64>() / 512.0;
    picture.chunks(3 * 512).flat_map(|half| [0, 1, 2].map(|k| mean(half, k))).collect()
}

/// The area of each object of one graph.
fn areas(model: LayoutModel) -> Vec<f64> {
    let graph =
        Graph::parse("sky above sea, boat inside sea, sun left of cloud", &model.vocabulary);
    let mut sampler = LayoutSampler::new(&Gpu::new().unwrap(), model).unwrap();
    let soft = sampler.sample(&[(&graph.unwrap(), NoiseKey::new(0))]).unwrap().remove(0);
    soft.planes().map(|plane| plane.iter().map(|&v| f64::from(v)).sum()).collect()
}

#[test]
fn a_layout_model_gives_known_layouts() {
    let model = LayoutModel::open(Desk::new().path("layout.safetensors")).unwrap();
    assert_eq!((model.vocabulary.len(), model.class_counts.iter().sum()), (10, 10270));
    assert_near(&areas(model), &[299.77, 401.60, 83.78, 124.10, 114.75], 0.05);
}

#[test]
fn a_sketching_model_gives_known_layouts() {
    let model = LayoutModel::open(Desk::new().path("sketch.safetensors")).unwrap();
    assert_near(&areas(model), &[564.17, 409.58, 0.0, 22.63, 27.62], 0.5);
}

#[test]
fn a_tracing_model_gives_known_layouts() {
    let model = LayoutModel::open(Desk::new().path("traced.safetensors")).unwrap();
    assert_near(&areas(model), &[582.0, 414.0, 0.0, 5.0, 23.0], 0.5);
}

#[test]
fn a_renderer_gives_known_colors() {
    let renderer = RendererModel::open(Desk::new().path("renderer.safetensors")).unwrap();
    assert_near(&colors(renderer), &[153.55, 203.80, 237.03, 124.53, 168.68, 65.29], 0.1);
}

#[test]
fn a_checkpoint_makes_a_known_next_step() {
    let desk = Desk::new();
    let Checkpoint::<RendererRecipe> { step, data, .. } = Checkpoint::open(&desk.path("")).unwrap();
    assert_eq!((step, data), (100, None));
    desk.run("train renderer --resume --steps 101 --out .");
    let found = colors(RendererModel::open(desk.path("model.safetensors")).unwrap());
    assert_near(&found, &[151.71, 202.96, 236.81, 121.38, 169.38, 63.29], 0.5);
}

#[test]
fn a_setting_from_a_later_release_is_refused_as_such() {
    let desk = Desk::new();
    desk.mutate("layout.safetensors", "later", |_, about| {
        about["content"]["architecture"]["novelty"] = true.into();
    });
    desk.refuses("generate sky --model later", "a newer sceneloom may have written it");
}

#[test]
fn files_that_name_the_shape_loss_or_classes_at_every_layer_open_and_resume() {
    let desk = Desk::new();
    let old =
        "base = 'default'\n[losses]\nshape = 2.0\n[discriminator]\nclasses_at_every_layer = true";
    desk.write("old.toml", old);
    let settings = Settings::<LayoutRecipe>::open(desk.path("old.toml")).unwrap();
    assert_eq!(settings.first_difference(&Settings::open("default").unwrap()), None);

    desk.run("train layout --recipe layout.toml --steps 1 --out run");
    let checkpoint = "run/checkpoint.safetensors";
    desk.mutate(checkpoint, checkpoint, |file, about| {
        let settings = &mut about["content"]["settings"];
        settings["losses"]["shape"] = 2.0.into();
        settings["discriminator"]["classes_at_every_layer"] = true.into();
        let as_then = |(name, array): (String, _)| match name.starts_with("discriminator/") {
            true => (name.replace("hidden.bias", "hidden.class.bias"), array),
            false => (name, array),
        };
        file.arrays = std::mem::take(&mut file.arrays).into_iter().map(as_then).collect();
        assert!(file.arrays.contains_key("discriminator/weights/hidden.class.bias"));
    });
    desk.run("train layout --resume --steps 2 --out run").assert_says("no longer have any effect");
}
