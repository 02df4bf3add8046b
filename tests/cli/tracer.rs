//! Sketching models that trace their borders.

use sceneloom::gpu::Gpu;
use sceneloom::models::{LayoutSampler, Model, NoiseKey, SketchArchitecture};
use sceneloom::scene::{Graph, Layout};

use crate::desk::Desk;

const TRAIN: &str = "train layout --recipe traced.toml";

fn model(desk: &Desk, name: &str) -> Model<SketchArchitecture> {
    Model::open(desk.path(name)).unwrap()
}

#[test]
fn a_model_gains_the_recipes_tracer_and_it_learns() {
    let desk = Desk::new();
    desk.run(&format!("{TRAIN} --init sketch.safetensors --steps 1"));
    let (old, new) =
        (model(&desk, "sketch.safetensors"), model(&desk, "runs/layout/model.safetensors"));
    assert_eq!(new.architecture.tracer.unwrap().widths, [16, 8]);
    for (name, array) in old.arrays {
        let mut changes = array.values.iter().zip(&new.arrays[&name].values).map(|(a, b)| a - b);
        assert!(changes.all(|change| change.abs() < 0.01), "{name}");
    }

    desk.run("train layout --resume --steps 100");
    let losses = desk.curve("runs/layout", "trace");
    assert!(losses[losses.len() - 1].1 < losses[0].1 / 3.0, "{losses:?}");
}

#[test]
fn a_model_keeps_its_tracer_and_takes_the_recipes_temperatures() {
    let desk = Desk::new();
    desk.write(
        "mine.toml",
        "base = 'sketch'\n[generator.tracer]\nwidths = [4]\ntemperatures.sun = 0.5",
    );
    desk.run("train layout --recipe mine.toml --init traced.safetensors --steps 1 --batch 1");
    let tracer = model(&desk, "runs/layout/model.safetensors").architecture.tracer.unwrap();
    assert_eq!((tracer.widths, tracer.temperatures), (vec![16, 8], [("sun".into(), 0.5)].into()));
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one() {
    let desk = Desk::new();
    desk.run(&format!("{TRAIN} --init traced.safetensors --steps 4 --out whole"));
    desk.run(&format!("{TRAIN} --init traced.safetensors --steps 2 --out parts"));
    desk.run("train layout --resume --steps 4 --out parts");
    desk.assert_same("whole/model.safetensors", "parts/model.safetensors");
}

#[test]
fn bad_settings_are_refused() {
    let desk = Desk::new();
    for (base, tracer, cause) in [
        ("default", "widths = [8]", "`generator.tracer`: unknown field"),
        ("sketch", "widths = []", "tracer.widths"),
        ("sketch", "widths = [8]\ntemperatures.sea = 0", "from 0.01 to 2"),
        ("sketch", "widths = [8]\ntemperatures.sea = nan", "from 0.01 to 2"),
    ] {
        desk.write("mine.toml", format!("base = '{base}'\n[generator.tracer]\n{tracer}"));
        desk.refuses("train layout --recipe mine.toml", cause);
    }
}

/// Of the upright steps of the second object's outline, the share in runs of at least six pixels.
fn uprightness(model: Model<SketchArchitecture>, text: &str) -> f64 {
    let graph = Graph::parse(text, &model.vocabulary).unwrap();
    let requests: Vec<_> = (0..8).map(|seed| (&graph, NoiseKey::new(seed))).collect();
    let mut runs = Vec::new();
    for soft in
        LayoutSampler::new(&Gpu::new().unwrap(), model.into()).unwrap().sample(&requests).unwrap()
    {
        let layout: Layout = soft.harden(&graph.objects);
        for x in 1..layout.size {
            let is_edge = |y| (layout.owner(x - 1, y) == 2) != (layout.owner(x, y) == 2);
            let column: Vec<_> = (0..layout.size).map(is_edge).collect();
            runs.extend(column.split(|&edge| !edge).map(<[bool]>::len));
        }
    }
    runs.iter().filter(|&&run| run >= 6).sum::<usize>() as f64 / runs.iter().sum::<usize>() as f64
}

#[test]
fn the_bundled_model_draws_upright_walls_and_ragged_trees() {
    let traced = Model::<SketchArchitecture>::open("outdoor").unwrap();
    let mut inked = traced.clone();
    inked.architecture.tracer = None;
    let town = "sky above building above road";
    let (walls, untraced) = (uprightness(traced.clone(), town), uprightness(inked, town));
    let trees = uprightness(traced, "sky above tree above field");
    assert!(walls > 0.6 && walls > 1.5 * untraced && trees < 0.2, "{walls} {untraced} {trees}");
}
