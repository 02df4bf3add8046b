use crate::fixture::*;

fn photo() -> Vec<u8> {
    painted([[9; 3]; 3])
}

#[test]
fn common_arrangements_are_recognised() {
    for (map, picture) in [
        ("labels/val/a.png", "images/val/a.png"),
        ("val_label/a.png", "val_img/a.jpg"),
        ("valid/masks/a.PNG", "valid/images/a.JPG"),
        ("annotations/validation/a.png", "images/a.jpeg"),
        ("stuffthingmaps/val2017/a.png", "val2017/a.jpg"),
        ("segmentation/masks/val/a.png", "segmentation/images/val/a.png"),
        ("val2017/a.png", "images/val2017/a.jpg"),
    ] {
        let fixture = Fixture::empty();
        fixture
            .write("categories.json", CATEGORIES)
            .write(map, grey(SCENE))
            .write(picture, photo());
        let dataset = fixture.open("val").unwrap();
        assert_eq!((drawing(&dataset).as_str(), dataset.picture_count()), (DRAWING, 1), "{map}");
    }
}

#[test]
fn stray_files_are_passed_over() {
    let fixture = Fixture::with_scene();
    for stray in
        [".DS_Store", "._a.png", "Thumbs.db", "notes.txt", "meta.json", ".ipynb_checkpoints/a.png"]
    {
        fixture.write(&format!("labels/train/{stray}"), "\0stray");
    }
    fixture.write("stats.json", r#"{"images": 1}"#);
    fixture.write("__MACOSX/labels/train/a.png", "stray");
    assert_eq!(names(&fixture.train()), ["a"]);
}

#[test]
fn a_photo_of_another_split_is_not_taken() {
    assert_eq!(Fixture::with_scene().write("images/val/a.png", photo()).train().picture_count(), 0);
}

#[test]
fn data_without_a_val_split_gets_a_seeded_one() {
    for folder in ["labels", "train_label"] {
        let mut fixture = Fixture::empty();
        fixture.write("categories.json", CATEGORIES);
        let all: Vec<_> = (10..40).map(|k| k.to_string()).collect();
        for name in &all {
            fixture.write(&format!("{folder}/{name}.png"), grey(SCENE));
        }
        fixture.options.val_share = 0.1;
        let val = names(&fixture.open("val").unwrap());
        let mut together = [names(&fixture.train()), val.clone()].concat();
        together.sort();
        assert_eq!((val.len(), together), (3, all));
        assert_eq!(names(&fixture.open("val").unwrap()), val);
        fixture.options.split_seed = 1;
        assert_ne!(names(&fixture.open("val").unwrap()), val);
    }
}

#[test]
fn nothing_is_held_out_beside_a_real_val_split() {
    let mut fixture = Fixture::with_scene();
    fixture.write("labels/train/b.png", grey(SCENE)).write("labels/val/c.png", grey(SCENE));
    fixture.options.val_share = 0.5;
    assert_eq!(names(&fixture.train()), ["a", "b"]);
    assert_eq!(names(&fixture.open("val").unwrap()), ["c"]);
}

#[test]
fn val_is_never_offered_for_training() {
    let fixture = Fixture::empty();
    fixture.write("categories.json", CATEGORIES).write("train_val/labels/val/a.png", grey(SCENE));
    fixture.assert_refused(&["no split \"train\"; choose from val"]);
}

#[test]
fn folders_that_cannot_be_used_say_why() {
    Fixture::empty().write("holiday/a.png", photo()).assert_refused(&["found no labels"]);
    Fixture::with_scene()
        .write("masks/train/a.png", grey(SCENE))
        .assert_refused(&["a.png", "same name"]);
    let fixture = Fixture::empty();
    fixture.write("categories.json", CATEGORIES).write("labels/a.jpg", photo());
    fixture.assert_refused(&["must be PNG"]);
}

#[test]
fn options_out_of_range_are_refused() {
    let mut fixture = Fixture::with_scene();
    fixture.options.max_objects = 65;
    fixture.assert_refused(&["--max-objects 65", "1 to 64"]);
    fixture.options.max_void = f32::NAN;
    fixture.assert_refused(&["--max-void"]);
}
