//! `sceneloom generate --export`, and the library behind it.

use std::collections::{BTreeMap, BTreeSet};

use sceneloom::data::{Dataset, Options, read_layout, read_vocabulary};
use sceneloom::models::LayoutModel;
use sceneloom::scene::{Class, Export, ExportFile, Exporter, Graph, Layout, Prompt, Vocabulary};
use serde_json::{Value, json};

use crate::common::data;
use crate::desk::{Desk, TINY};

const SCENE: &str = "sky above sea, boat#1 inside sea, boat#2 inside sea, sun inside sky";
const NO_FILTERS: &str = "--min-object-share 0 --min-objects 1";

fn vocabulary(classes: &[(u32, &str)]) -> Vocabulary {
    let class =
        |&(id, name): &(u32, &str)| Class { id, name: name.into(), thing: false, color: [9; 3] };
    Vocabulary::new(classes.iter().map(class).collect()).unwrap()
}

/// The files of a layout in which each of `classes` is one row.
fn export_rows(export: Export, classes: &[usize], vocabulary: &Vocabulary) -> Vec<ExportFile> {
    let size = classes.len();
    let owners = (0..size * size).map(|at| (at / size + 1) as u8).collect();
    let layout = Layout { size, classes: classes.into(), owners };
    let prompt = Prompt::from(Graph { objects: classes.into(), edges: Vec::new() });
    let mut exporter = Exporter::new(export, vocabulary);
    [exporter.add("rows", &prompt, &layout, None).unwrap(), exporter.finish()].concat()
}

fn colors(png: &[u8]) -> BTreeSet<[u8; 3]> {
    image::load_from_memory(png).unwrap().into_rgb8().pixels().map(|pixel| pixel.0).collect()
}

/// Each object's class id and pixels, in an order that does not depend on the objects'.
fn objects(layout: &Layout, vocabulary: &Vocabulary) -> BTreeSet<(u32, Vec<usize>)> {
    let mut pixels = BTreeMap::<_, Vec<_>>::new();
    layout
        .owners
        .iter()
        .enumerate()
        .for_each(|(at, &owner)| pixels.entry(owner).or_default().push(at));
    let id = |owner| vocabulary.classes()[layout.class_of(owner).unwrap()].id;
    pixels.into_iter().map(|(owner, pixels)| (id(owner), pixels)).collect()
}

#[test]
fn the_data_sets_read_back_unchanged() {
    let desk = Desk::new();
    let sets = ["coco-panoptic", "coco-instances", "spade"];
    desk.run(&format!(
        "generate '{SCENE}' {TINY} --samples 3 --size 128 --export {}",
        sets.join(",")
    ));
    let vocabulary = LayoutModel::open(desk.path("layout.safetensors")).unwrap().vocabulary;
    let written = [0, 1, 2].map(|sample| {
        let [report, instances] =
            ["json", "instances.png"].map(|end| desk.path(&format!("out/0000-{sample}.{end}")));
        objects(&Prompt::read_result(&report, &instances, &vocabulary).unwrap().1, &vocabulary)
    });
    let total: usize = written.iter().map(BTreeSet::len).sum();
    for set in sets {
        let counts = desk.run(&format!("inspect out/{set} --json {NO_FILTERS}")).json();
        assert_eq!(
            ["images", "scenes", "pictures", "objects"].map(|key| counts[key].clone()),
            [3, 3, 3, total],
            "{set}"
        );

        let mut options = Options::default();
        (options.min_object_share, options.min_objects, options.val_share) = (0.0, 1, 0.0);
        let scenes =
            Dataset::open(&desk.path(&format!("out/{set}")), "train", 128, &options).unwrap();
        assert_eq!(scenes.vocabulary(), &vocabulary);
        assert!(
            [0, 1, 2].map(|k| objects(&scenes.layout(k, 128), &vocabulary)) == written,
            "{set}"
        );
    }
}

#[test]
fn render_paints_the_label_maps_as_generate_does() {
    let desk = Desk::new();
    desk.run(&format!("generate '{SCENE}' {TINY} --export spade"));
    let maps = "out/spade/labels/0000-0.png --instances out/spade/instances/0000-0.png";
    desk.run(&format!("render {maps} --renderer renderer.safetensors --out maps.png"));
    let drawn = "out/0000-0.layout.png --instances out/0000-0.instances.png";
    desk.run(&format!("render {drawn} --renderer renderer.safetensors --out drawn.png"));
    desk.assert_same("maps.png", "drawn.png");
}

#[test]
fn controlnet_gets_only_its_palettes_colours_and_gligen_the_reports_boxes() {
    let desk = Desk::new();
    let exports = "--export ControlNet_COCO,controlnet-ade20k,gligen --export graph,gligen";
    let warnings = desk.run(&format!("generate '{SCENE}' {TINY} {exports}")).stderr;
    for (export, palette) in [
        ("controlnet-coco", [[70, 130, 180], [73, 77, 174], [0, 0, 192]]),
        ("controlnet-ade20k", [[6, 230, 230], [9, 7, 230], [173, 255, 0]]),
    ] {
        let path = format!("out/{export}/0000-0.png");
        assert_eq!((desk.image(&path).width(), colors(&desk.read(&path))), (512, palette.into()));
        assert!(warnings.contains(&format!("{export} has no class for `sun`")), "{warnings}");
    }
    let (gligen, report) = (desk.json("out/gligen/0000-0.json"), desk.json("out/0000-0.json"));
    assert_eq!(gligen["phrases"], json!(["sky", "sea", "boat", "boat", "sun"]));
    assert_eq!(gligen["prompt"], "a photo of sky, sea, boat, sun");
    let [x, y, width, height] =
        [0, 1, 2, 3].map(|k| report["objects"][2]["bbox"][k].as_f64().unwrap() / 32.0);
    assert_eq!(gligen["locations"][2], json!([x, y, x + width, y + height]));

    let drawing = String::from_utf8(desk.read("out/graph/0000-0.svg")).unwrap();
    assert_eq!(
        [">boat#2<", ">above<", ">inside<"].map(|text| drawing.matches(text).count()),
        [1, 1, 3]
    );
}

#[test]
fn gligen_gets_at_most_thirty_boxes() {
    let files = export_rows(Export::Gligen, &[0; 40], &vocabulary(&[(1, "sky-other")]));
    let gligen: Value = serde_json::from_slice(&files[0].bytes).unwrap();
    assert_eq!(gligen["phrases"], json!(vec!["sky"; 30]));
    assert_eq!(gligen["locations"].as_array().unwrap().len(), 30);
}

#[test]
fn label_maps_hold_coco_stuffs_values_or_the_classes_own_ids() {
    let coco = vocabulary(&[(1, "person"), (92, "banner"), (182, "wood")]);
    let own = vocabulary(&[(0, "sky"), (300, "sun"), (7, "sidewalk")]);
    let desk = Desk::new();
    for (export, vocabulary, values) in [
        (Export::Spade, &coco, [0, 91, 181]),
        (Export::SpadeCoco, &coco, [0, 91, 181]),
        (Export::Spade, &own, [0, 300, 7]),
        (Export::SpadeCoco, &own, [156, 156, 139]),
    ] {
        desk.write("map.png", &export_rows(export, &[0, 1, 2], vocabulary)[0].bytes);
        let map = desk.image("map.png");
        let value = |y| {
            map.as_luma8().map_or_else(|| map.to_luma16()[(0, y)][0], |map| map[(0, y)][0].into())
        };
        assert_eq!([0, 1, 2].map(value), values);
        if export == Export::Spade {
            let layout =
                read_layout(&desk.path("map.png"), None, vocabulary, 3, &Options::default())
                    .unwrap();
            assert_eq!([0, 1, 2].map(|y| layout.class_of(layout.owner(0, y)).unwrap()), [0, 1, 2]);
        }
    }
}

#[test]
fn class_names_stay_text() {
    let name = "</text><script>\"a\" & 'b'\\\u{7}</script>";
    let vocabulary = vocabulary(&[(1, name)]);
    let last = |export| export_rows(export, &[0], &vocabulary).pop().unwrap().bytes;
    for (export, pointer) in [
        (Export::Gligen, "/phrases/0"),
        (Export::CocoPanoptic, "/categories/0/name"),
        (Export::CocoInstances, "/categories/0/name"),
        (Export::Spade, "/0/name"),
    ] {
        let file: Value = serde_json::from_slice(&last(export)).unwrap();
        assert_eq!(file.pointer(pointer).unwrap(), name);
    }
    let drawing = String::from_utf8(last(Export::Graph)).unwrap();
    let escaped = ">&lt;/text&gt;&lt;script&gt;\"a\" &amp; 'b'\\\u{fffd}&lt;/script&gt;</";
    assert_eq!((drawing.matches(escaped).count(), drawing.matches("script").count()), (2, 4));
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn the_palettes_are_the_published_ones() {
    for (export, file) in [
        (Export::ControlNetCoco, "panoptic/panoptic_coco_categories.json"),
        (Export::ControlNetAde20k, "ade20k-palette.json"),
    ] {
        let published = read_vocabulary(&data(file)).unwrap();
        let classes: Vec<_> = (0..published.len()).collect();
        for part in classes.chunks(64) {
            let png = &export_rows(export, part, &published)[0].bytes;
            let image = image::load_from_memory(png).unwrap().into_rgb8();
            for (row, &class) in part.iter().enumerate() {
                let (y, class) = ((2 * row + 1) * 256 / part.len(), &published.classes()[class]);
                assert_eq!(image[(0, y as u32)].0, class.color, "{}", class.name);
            }
        }
    }
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn the_manual_lists_the_classes_without_a_colour() {
    let manual = include_str!("../../docs/exports.md");
    let outdoor = read_vocabulary(&data("outdoor/categories.json")).unwrap();
    let coco = Dataset::open(&data("coco"), "val", 32, &Options::default()).unwrap();
    let mut missing = Vec::new();
    for vocabulary in [&outdoor, coco.vocabulary()] {
        for export in [Export::ControlNetCoco, Export::ControlNetAde20k] {
            let exporter = Exporter::new(export, vocabulary);
            let lacking = (0..vocabulary.len()).filter(|&class| exporter.lacks(class));
            let names: Vec<_> = lacking.map(|class| vocabulary.name(class)).collect();
            missing.extend(
                Some(format!("| {} |", names.join(", "))).filter(|row| !manual.contains(row)),
            );
        }
    }
    assert_eq!(missing, [""; 0]);
}
