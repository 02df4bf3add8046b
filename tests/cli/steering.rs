//! Pins, edits, styles, sizes and animations.

use std::io::Cursor;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sceneloom::Generator;
use sceneloom::data::{Dataset, Options};
use sceneloom::gpu::Gpu;
use sceneloom::models::{LayoutModel, NoiseKey};
use sceneloom::scene::{Edge, Graph, Layout, Pin, Prompt, Relation, Steering};
use serde_json::json;

use crate::common::data;
use crate::desk::{Desk, TINY};

const HARBOUR: &str = "sky above sea, boat#1 inside sea, boat#2 inside sea";
/// Makes the boats large enough to tell their shapes apart.
const BOATS: &str = "--pin 'boat#1 at 0.25 0.8 size 3%, boat#2 at 0.75 0.8 size 3%'";

/// Which pixels of a result, such as `out/0000-0`, an object has.
fn mask(desk: &Desk, result: &str, object: u8) -> Vec<bool> {
    let instances = desk.image(&format!("{result}.instances.png")).into_luma8();
    instances.iter().map(|&owner| owner == object + 1).collect()
}

fn iou(one: &[bool], other: &[bool]) -> f64 {
    let count =
        |rule: fn(bool, bool) -> bool| one.iter().zip(other).filter(|p| rule(*p.0, *p.1)).count();
    count(|a, b| a && b) as f64 / count(|a, b| a || b).max(1) as f64
}

fn harbour() -> Desk {
    let desk = Desk::new();
    desk.run(&format!("generate '{HARBOUR}' {TINY} {BOATS} --seed 5 --out first"));
    desk
}

#[test]
fn a_pin_is_the_same_in_text_in_json_and_as_an_option() {
    let desk = Desk::new();
    let graph = json!({"objects": ["sky", "sea", "boat"], "relationships": [[0, "above", 1]],
                       "pins": [[2, {"at": [0.25, 0.75], "size": 0.04}]]});
    desk.write("graph.json", graph.to_string());
    desk.run(&format!("generate 'sky above sea, boat at 0.25 0.75 size 4%' {TINY} --out text"));
    desk.run(&format!("generate graph.json {TINY} --out json"));
    desk.run(&format!(
        "generate 'sky above sea, boat' --pin 'boat at .25,.75' --pin 'Boat size 4%' {TINY}"
    ));
    desk.assert_same("text/0000-0.json", "json/0000-0.json");
    desk.assert_same("text/0000-0.json", "out/0000-0.json");

    let boat = &desk.json("out/0000-0.json")["objects"][2];
    assert_eq!((&boat["pin"], &boat["pin_holds"]), (&graph["pins"][0][1], &json!(true)));
    let near =
        |value: &serde_json::Value, goal: f64, by: f64| (value.as_f64().unwrap() - goal).abs() < by;
    assert!(
        near(&boat["centroid"][0], 8.0, 1.0) && near(&boat["centroid"][1], 24.0, 1.0),
        "{boat}"
    );
    assert!(near(&boat["area"], 41.0, 5.0), "{boat}");
}

#[test]
fn a_missed_pin_is_reported() {
    let desk = Desk::new();
    let warnings = desk.run(&format!("generate 'sky at 0.1 0.1' {TINY} --tries 1")).stderr;
    assert!(warnings.contains("warning: 0000-0 misses `sky at 0.1 0.1`"), "{warnings}");
    assert_eq!(desk.json("out/0000-0.json")["objects"][0]["pin_holds"], false);
}

#[test]
fn a_result_comes_back_unchanged_under_any_of_its_names() {
    let desk = harbour();
    for from in ["first", "first/0000-0", "first/0000-0.layout.png", "first/0000-0.json"] {
        desk.run(&format!("generate --from {from} {TINY} --out again --overwrite"));
        desk.assert_same("first/0000-0.png", "again/0000-0.png");
        desk.assert_same("first/0000-0.json", "again/0000-0.json");
    }
}

#[test]
fn objects_stay_through_a_removal_and_then_an_addition() {
    let desk = harbour();
    let fewer = "sky above sea, boat#2 inside sea";
    desk.run(&format!("generate '{fewer}' --from first {TINY} --out fewer"));
    desk.run(&format!("generate '{fewer}, sun inside sky' --from fewer {TINY} --out more"));
    for result in ["fewer/0000-0", "more/0000-0"] {
        assert_eq!(mask(&desk, result, 2), mask(&desk, "first/0000-0", 3));
        assert!(iou(&mask(&desk, result, 1), &mask(&desk, "first/0000-0", 1)) > 0.85);
    }
    assert!(mask(&desk, "more/0000-0", 3).contains(&true));
}

#[test]
fn keep_and_redraw_choose_what_changes_even_under_the_same_seed() {
    let desk = harbour();
    desk.run(&format!(
        "generate '{HARBOUR}' --from first --keep boat#2 {TINY} --seed 5 --out keep"
    ));
    desk.run(&format!(
        "generate '{HARBOUR}' --from first --redraw boat#1 {TINY} --seed 5 --out redraw"
    ));
    let same = |run: &str, object| {
        iou(&mask(&desk, &format!("{run}/0000-0"), object), &mask(&desk, "first/0000-0", object))
    };
    assert!(same("keep", 3) == 1.0 && same("keep", 2) < 0.9 && same("keep", 0) < 1.0);
    assert!(same("redraw", 3) == 1.0 && same("redraw", 2) < 0.9 && same("redraw", 0) > 0.95);
}

#[test]
fn the_style_seed_changes_the_picture_alone() {
    let desk = Desk::new();
    for (options, out) in [("", "plain"), ("--style-seed 3", "same"), ("--style-seed 4", "other")] {
        desk.run(&format!("generate 'sky above sea' {TINY} --seed 3 {options} --out {out}"));
    }
    desk.assert_same("plain/0000-0.png", "same/0000-0.png");
    desk.assert_same("plain/0000-0.instances.png", "other/0000-0.instances.png");
    assert!(desk.read("plain/0000-0.png") != desk.read("other/0000-0.png"));
}

#[test]
fn a_size_gives_the_same_layout_with_finer_borders() {
    let desk = Desk::new();
    desk.run(&format!("generate 'sky above sea' {TINY} --out small"));
    desk.run(&format!("generate 'sky above sea' {TINY} --size 160 --out large"));
    assert_eq!(desk.image("large/0000-0.png").width(), 160);
    let (small, large) = (mask(&desk, "small/0000-0", 0), mask(&desk, "large/0000-0", 0));
    let blocks: Vec<_> = (0..160 * 160).map(|at| small[at / 160 / 5 * 32 + at % 160 / 5]).collect();
    assert!((0.95..1.0).contains(&iou(&blocks, &large)));
}

#[test]
fn an_animation_passes_through_each_seeds_layout() {
    let desk = Desk::new();
    let graph = "generate 'sky above sea' --model layout.safetensors --no-image";
    desk.run(&format!("{graph} --seed 1 --interpolate 2,3 --frames 4"));
    desk.run(&format!("{graph} --seed 3 --out last"));
    let frames = |path| {
        let decoder = GifDecoder::new(Cursor::new(desk.read(path))).unwrap();
        decoder.into_frames().map(|frame| frame.unwrap().into_buffer()).collect::<Vec<_>>()
    };
    let layouts = frames("out/0000-0.gif");
    assert_eq!(layouts.len(), 12);
    assert!(layouts[0] == desk.image("out/0000-0.layout.png").into_rgba8());
    assert!(layouts[8] == desk.image("last/0000-0.layout.png").into_rgba8());
    assert!(layouts[2] != layouts[0] && layouts[2] != layouts[4]);

    desk.run(&format!("generate 'sky above sea' {TINY} --interpolate 2 --frames 1 --out both"));
    assert_eq!(frames("both/0000-0.gif")[1].dimensions(), (64, 32));
}

/// The bundled model with one try, and each held-out scene with a graph of it.
fn held_out() -> (Generator, Vec<(Graph, Layout, NoiseKey)>) {
    let model = LayoutModel::open("outdoor").unwrap();
    let scenes = Dataset::open(&data("outdoor"), "val", 128, &Options::default()).unwrap();
    assert_eq!(scenes.vocabulary(), &model.vocabulary);
    let mut generator = Generator::new(&Gpu::new().unwrap(), model, None).unwrap();
    generator.tries = 1;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let scene = |index| {
        let truth = scenes.layout(index, 128);
        (truth.random_graph(&mut rng), truth, NoiseKey::new(index as u64))
    };
    (generator, (0..scenes.len()).map(scene).collect())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn pins_land_in_held_out_scenes() {
    let (mut generator, scenes) = held_out();
    let classes = generator.vocabulary().classes().to_vec();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut true_places, mut random_places) = (Vec::new(), Vec::new());
    for (graph, truth, key) in &scenes {
        let mut lands = |object: usize, [x, y]: [f64; 2]| {
            let mut steering = Steering::from(graph.clone());
            steering.pin(object, Pin::at(x, y)).unwrap();
            let layout = generator.layout(&steering, *key).unwrap();
            let found =
                layout.regions()[object].map(|r| r.centroid.map(|c| c / layout.size as f64));
            f64::from(found.is_some_and(|found| (found[0] - x).hypot(found[1] - y) <= 0.05))
        };
        let object = rng.random_range(0..graph.objects.len());
        true_places
            .extend(truth.regions()[object].map(|r| lands(object, r.centroid.map(|c| c / 128.0))));
        for thing in (0..graph.objects.len()).filter(|&k| classes[graph.objects[k]].thing) {
            random_places
                .push(lands(thing, [rng.random_range(0.1..0.9), rng.random_range(0.4..0.9)]));
        }
    }
    for (places, landed) in [("true centroids", true_places), ("random places", random_places)] {
        println!("{places}: {:.3} of {} pins land", mean(&landed), landed.len());
        assert!(mean(&landed) >= 0.95);
    }
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn a_small_addition_leaves_held_out_scenes_as_they_were() {
    let (mut generator, scenes) = held_out();
    let small =
        ["person", "car", "boat", "sign"].map(|name| generator.vocabulary().find(name).unwrap());
    let own = |layout: &Layout, object: usize| -> Vec<_> {
        layout.owners.iter().map(|&owner| usize::from(owner) == object + 1).collect()
    };
    let (mut same_seed, mut edited, mut shown) = (Vec::new(), Vec::new(), Vec::new());
    for ((graph, truth, key), class) in scenes.into_iter().step_by(2).zip(small.iter().cycle()) {
        let (regions, added) = (truth.regions(), graph.objects.len());
        let lowest = (0..added).max_by_key(|&k| regions[k].map(|r| (r.bottom, r.area))).unwrap();
        let mut larger = graph.clone();
        larger.objects.push(*class);
        larger.edges.push(Edge { subject: added, relation: Relation::Inside, object: lowest });

        let (prompt, larger) = (Prompt::from(graph), Prompt::from(larger));
        let before = generator.layout(&prompt.clone().into(), key).unwrap();
        let edit = Steering::editing(larger.clone(), &prompt, &before).unwrap();
        let afters = generator.layouts(&[(&larger.into(), key), (&edit, key)]).unwrap();
        for (scores, after) in [&mut same_seed, &mut edited].into_iter().zip(&afters) {
            scores.extend((0..added).map(|k| iou(&own(&before, k), &own(after, k))));
        }
        shown.push(f64::from(afters[1].regions()[added].is_some()));
    }
    let [same_seed, edited, shown] = [same_seed, edited, shown].map(|values| mean(&values));
    println!("mean IoU: {same_seed:.3} by the seed alone, {edited:.3} as an edit; {shown:.3} show");
    assert!(edited >= 0.8 && shown >= 0.9);
}
