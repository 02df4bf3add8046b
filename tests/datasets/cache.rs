#[path = "../common/damage.rs"]
mod damage;

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use sceneloom::data::{Dataset, Need};

use crate::fixture::*;

fn cached() -> Fixture {
    let mut fixture = Fixture::with_scene();
    fixture.options.cache = Some(fixture.path("cache"));
    fixture
}

/// The training split, and whether it had to be decoded.
fn open(fixture: &Fixture) -> (Dataset, bool) {
    let decoded = AtomicBool::new(false);
    let progress = |_, _| decoded.store(true, Ordering::Relaxed);
    let dataset = Dataset::open_with_progress(
        &fixture.path(""),
        "train",
        4,
        &fixture.options,
        Need::Scenes,
        &progress,
    );
    (dataset.unwrap(), decoded.into_inner())
}

#[test]
fn a_second_start_decodes_nothing_and_gives_the_same() {
    let fixture = cached();
    fixture.write("images/train/a.png", grey(SCENE));
    let ((first, first_decoded), (second, second_decoded)) = (open(&fixture), open(&fixture));
    assert_eq!((first_decoded, second_decoded), (true, false));
    assert_eq!((first.summary(), first.vocabulary()), (second.summary(), second.vocabulary()));
    assert_eq!(first.layout(0, 128), second.layout(0, 128));
    assert_eq!(first.picture(0, 8).unwrap(), second.picture(0, 8).unwrap());
}

#[test]
fn changed_sources_and_options_are_noticed() {
    let mut fixture = cached();
    assert_eq!(objects(&fixture.train()), ["sky", "sea", "boat"]);
    assert_eq!(objects(&fixture.write("labels/train/a.png", grey("12")).train()), ["sky", "sea"]);
    let renamed = CATEGORIES.replace("sea", "lake");
    assert_eq!(objects(&fixture.write("categories.json", renamed).train()), ["sky", "lake"]);
    assert_eq!(fixture.write("labels/train/b.png", grey(SCENE)).train().len(), 2);
    assert_eq!(fixture.write("images/train/b.png", grey(SCENE)).train().picture_count(), 1);
    fixture.options.min_objects = 3;
    assert_eq!(names(&fixture.train()), ["b"]);
}

#[test]
fn an_interrupted_or_damaged_cache_is_made_again() {
    let fixture = cached();
    fixture.train();
    let file = fs::read_dir(fixture.path("cache")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    for damaged in [Vec::new()].into_iter().chain(damage::mutations(&whole, 500)) {
        fs::write(&file, damaged).unwrap();
        let (dataset, decoded) = damage::frugally(|| open(&fixture));
        assert_eq!((drawing(&dataset).as_str(), decoded), (DRAWING, true));
        assert_eq!(fs::read(&file).unwrap(), whole);
    }
}

#[test]
fn an_unwritable_cache_is_only_a_warning() {
    let dataset = cached().write("cache", "a file where the folder should be").train();
    assert!(dataset.summary().warnings[0].contains("the cache was not written"));
}
