//! Tests on real data sets, which are not part of the repository. `SCENELOOM_TEST_DATA` names the
//! folder that holds them, and `cargo test -- --ignored` runs these.
#![cfg(feature = "train")]

use std::path::PathBuf;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use sceneloom::data::{Dataset, Options};
use sceneloom::eval::LayoutScorer;
use sceneloom::scene::SoftLayout;

fn data(name: &str) -> PathBuf {
    let root = std::env::var_os("SCENELOOM_TEST_DATA").expect("SCENELOOM_TEST_DATA must be set");
    PathBuf::from(root).join("data").join(name)
}

fn open(name: &str, split: &str) -> Dataset {
    Dataset::open(&data(name), split, 128, &Options::default()).unwrap()
}

fn score_true_layouts(dataset: &Dataset, size: usize) -> LayoutScorer {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut scorer = LayoutScorer::default();
    for layout in (0..dataset.len()).map(|index| dataset.layout(index, size)) {
        scorer.add(
            &layout.random_graph(&mut rng),
            &SoftLayout::from(&layout),
            None,
        );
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
    assert_eq!(
        (scores.overlap, scores.decisiveness, scores.relation_score),
        (0.0, 1.0, 1.0)
    );
    let floor = score_true_layouts(&train, 32)
        .finish(&reference)
        .shape_distance
        .unwrap();
    assert!((floor - 0.126).abs() < 0.01, "{floor}");
}
