//! Layout models that sketch.

use sceneloom::gpu::Gpu;
use sceneloom::models::{LayoutModel, LayoutSampler, NoiseKey};
use sceneloom::scene::Graph;

use crate::desk::{Desk, TRAIN_LAYOUT};
use crate::resume::with_stripes;

const TRAIN: &str = "train layout --recipe sketch.toml";

fn bundled() -> LayoutSampler {
    LayoutSampler::new(&Gpu::new().unwrap(), LayoutModel::open("outdoor").unwrap()).unwrap()
}

/// Guidance keeps most relations from the first step, so it is the shapes that show learning.
#[test]
fn it_learns_the_shapes_of_scenes() {
    let desk = Desk::new();
    desk.run(&format!("{TRAIN} --steps 1"));
    desk.run("train layout --resume --steps 200 --checkpoint-every 200");
    let distances = desk.curve("runs/layout", "shape_distance");
    let [(1, before), (200, after)] = distances[..] else { panic!("{distances:?}") };
    assert!(after < before / 2.0, "{distances:?}");
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one() {
    let desk = with_stripes();
    desk.run(&format!("{TRAIN} data --steps 4 --out whole"));
    desk.run(&format!("{TRAIN} data --steps 2 --out parts"));
    desk.run("train layout --resume --steps 4 --out parts");
    desk.assert_same("whole/model.safetensors", "parts/model.safetensors");
}

#[test]
fn a_model_to_start_from_needs_a_recipe_of_its_kind() {
    let desk = Desk::new();
    desk.refuses(&format!("{TRAIN_LAYOUT} --init sketch.safetensors"), "based on `sketch`");
    desk.refuses(&format!("{TRAIN} --init layout.safetensors"), "one that sketches");
    desk.write("mine.toml", "base = 'sketch'\n[generator]\noutput = 'sigmoid'");
    desk.refuses("train layout --recipe mine.toml", "a softmax");
}

#[test]
fn a_layout_is_the_same_in_any_batch() {
    let mut sampler = bundled();
    let graphs = ["sky", "sky above sea, boat inside sea", "tree, field, sky"]
        .map(|text| Graph::parse(text, sampler.vocabulary()).unwrap());
    let requests = graphs.each_ref().map(|graph| (graph, NoiseKey::new(3)));
    let together = sampler.sample(&requests).unwrap();
    for (request, expected) in requests.into_iter().zip(together) {
        assert!(sampler.sample(&[request]).unwrap() == [expected]);
    }
}

#[test]
fn the_bundled_model_draws_graphs_as_people_type_them_at_the_first_try() {
    let mut sampler = bundled();
    for text in [
        "sky above sea, boat inside sea, sun inside sky",
        "sky above field, tree#1 left of tree#2",
        "sky above building above road, car#1 left of car#2 left of car#3, person right of car#3",
        "sea above sky",
    ] {
        let graph = Graph::parse(text, sampler.vocabulary()).unwrap();
        let requests: Vec<_> = (0..10).map(|seed| (&graph, NoiseKey::new(seed))).collect();
        let layouts = sampler.sample(&requests).unwrap();
        let layouts = layouts.iter().map(|soft| soft.harden(&graph.objects));
        let faultless = layouts.filter(|layout| {
            !layout.holds(&graph).contains(&false) && !layout.regions().contains(&None)
        });
        assert!(faultless.count() >= 8, "{text}");
    }
}
