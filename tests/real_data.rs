//! Tests on real data sets, which are not part of the repository. `SCENELOOM_TEST_DATA` names the
//! folder that holds them, and `cargo test -- --ignored` runs these.
#![cfg(feature = "train")]

mod common;

use common::data;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use sceneloom::data::{Dataset, Options};
use sceneloom::eval::LayoutScorer;
use sceneloom::scene::{Edge, Graph, SoftLayout};
use serde::Deserialize;

fn open(name: &str, split: &str) -> Dataset {
    Dataset::open(&data(name), split, 128, &Options::default()).unwrap()
}

fn score_true_layouts(dataset: &Dataset, size: usize) -> LayoutScorer {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut scorer = LayoutScorer::default();
    for layout in (0..dataset.len()).map(|index| dataset.layout(index, size)) {
        scorer.add(&layout.random_graph(&mut rng), &SoftLayout::from(&layout), None);
    }
    scorer
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn outdoor_true_layouts_score_as_the_floor() {
    let (train, val) = (open("outdoor", "train"), open("outdoor", "val"));
    assert_eq!((train.summary().images, val.summary().images), (2229, 200));
    assert_eq!(val.len(), 143);
    assert!((1500..1600).contains(&train.len()), "{}", train.summary());

    let reference = score_true_layouts(&val, 32);
    let scores = reference.finish(&reference);
    assert!((scores.coverage - 0.967).abs() < 0.002, "{scores:?}");
    assert!(scores.visibility > 0.995, "{scores:?}");
    assert_eq!((scores.overlap, scores.decisiveness, scores.relation_score), (0.0, 1.0, 1.0));
    let floor = score_true_layouts(&train, 32).finish(&reference).shape_distance.unwrap();
    assert!((floor - 0.126).abs() < 0.01, "{floor}");
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn coco_scenes_and_relations_are_sg2ims() {
    #[derive(Deserialize)]
    struct Expected {
        scenes: Vec<Scene>,
    }
    #[derive(Deserialize)]
    struct Scene {
        image_id: u64,
        objects: Vec<String>,
        relationships: Vec<(usize, String, usize)>,
    }

    for (split, count, photos) in [("train", 56, 6), ("val", 41, 3)] {
        let json = std::fs::read(data(&format!("coco/expected_{split}2017.json"))).unwrap();
        let Expected { scenes } = serde_json::from_slice(&json).unwrap();
        let dataset = open("coco", split);
        assert_eq!((dataset.len(), scenes.len()), (count, count));
        assert_eq!((dataset.vocabulary().len(), dataset.picture_count()), (171, photos));

        let mut agreements = Vec::new();
        for (index, scene) in scenes.iter().enumerate() {
            assert_eq!(dataset.name(index).unwrap(), format!("{:012}", scene.image_id));
            let layout = dataset.layout(index, 128);
            let names: Vec<_> =
                layout.classes.iter().map(|&k| dataset.vocabulary().name(k)).collect();
            assert_eq!(names, scene.objects);
            let regions = layout.regions();
            agreements.extend(scene.relationships.iter().map(
                |&(subject, ref relation, object)| {
                    Edge { subject, relation: relation.parse().unwrap(), object }.holds(&regions)
                },
            ));
        }
        let share =
            agreements.iter().filter(|&&agrees| agrees).count() as f64 / agreements.len() as f64;
        println!("{split}: {share:.4} of {} relations agree", agreements.len());
        assert!(share >= 0.95);
    }
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn panoptic_and_spade_samples_are_read() {
    let mut options = Options::default();
    (options.val_share, options.max_objects) = (0.0, 64);
    for (name, format, images, classes) in [
        ("panoptic", "COCO panoptic", 2, 133),
        ("coco-label-maps", "COCO-Stuff label maps", 13, 182),
    ] {
        let dataset = Dataset::open(&data(name), "train", 128, &options).unwrap();
        let summary = dataset.summary();
        assert_eq!((summary.format.as_str(), summary.images), (format, images));
        assert_eq!(dataset.vocabulary().len(), classes);
        assert!(summary.classes.contains_key("person"), "{:?}", summary.classes);
    }
}

#[test]
#[ignore = "needs SCENELOOM_TEST_DATA"]
fn sg2ims_example_graphs_are_read() {
    let file = data("graphs/figure_5_coco.json");
    let graphs = Graph::read_all(file.to_str().unwrap(), open("coco", "val").vocabulary()).unwrap();
    assert_eq!((graphs.len(), graphs[0].objects.len(), graphs[0].edges.len()), (8, 8, 8));
}
