use sceneloom::data::{Format, MAX_ANNOTATION_BYTES, SkippedImage, SkippedObject};
use serde_json::{Value, json};

use crate::fixture::*;

/// An annotation of image 7 that fills a box.
fn rectangle(category_id: u64, [x, y, width, height]: [i32; 4]) -> Value {
    let (right, bottom) = (x + width, y + height);
    json!({"id": 1, "image_id": 7, "category_id": category_id, "bbox": [x, y, width, height],
           "segmentation": [[x, y, right, y, right, bottom, x, bottom]]})
}

fn file(categories: &[(u64, &str)], annotations: &[Value]) -> Value {
    let categories: Vec<_> =
        categories.iter().map(|(id, name)| json!({"id": id, "name": name})).collect();
    json!({"images": [{"id": 7, "file_name": "a.jpg", "width": 4, "height": 4}],
           "categories": categories, "annotations": annotations})
}

/// The usual scene. The boat comes before the sea that it lies on, and all annotation ids are 1.
fn scene([sky, sea, boat]: [u64; 3]) -> Value {
    let annotations =
        [rectangle(sky, [0, 0, 4, 2]), rectangle(boat, [1, 2, 2, 1]), rectangle(sea, [0, 2, 4, 2])];
    file(&[(sky, "sky"), (sea, "sea"), (boat, "boat")], &annotations)
}

fn stored(file: &Value) -> Fixture {
    let fixture = Fixture::empty();
    fixture.write("annotations.json", file.to_string());
    fixture
}

/// The usual scene, with one value replaced.
fn changed(pointer: &str, value: Value) -> Fixture {
    let mut file = scene([1, 2, 3]);
    *file.pointer_mut(pointer).unwrap() = value;
    stored(&file)
}

#[test]
fn category_ids_may_be_anything() {
    for ids in [[1, 2, 3], [0, 1, 2], [90, 4, 255], [30_000_000, 30_000_001, 99_999_999]] {
        assert_eq!(drawing(&stored(&scene(ids)).train()), DRAWING, "{ids:?}");
    }
}

#[test]
fn exports_of_cvat_and_roboflow_are_found_with_their_photos() {
    let pretty = format!("\u{feff}{:#}\n", scene([1, 2, 3])).replace('\n', "\r\n");
    for (name, photo, split) in [
        ("annotations/instances_default.json", "images/default/a.jpg", "train"),
        ("val.json", "val/a.png", "val"),
        ("valid/_annotations.coco.json", "valid/a.jpg", "val"),
        ("annotations/instances_val2017.json", "images/val2017/a.jpg", "val2017"),
    ] {
        let dataset =
            Fixture::empty().write(name, &pretty).write(photo, grey(SCENE)).open(split).unwrap();
        assert_eq!((drawing(&dataset).as_str(), dataset.picture_count()), (DRAWING, 1), "{name}");
    }
}

#[test]
fn other_spellings_give_the_same_scene() {
    for (pointer, value) in [
        ("/annotations/0/segmentation", json!([[-50, -9.5, 900, -9.5, 900, 2, -50, 2]])),
        ("/annotations/1/segmentation", json!([[0, 0], [0, 0, 4, 4], [1, 2, 3, 2, 3, 3, 1, 3]])),
        ("/annotations/1/segmentation", json!({"size": [4, 4], "counts": [6, 1, 3, 1, 5]})),
        ("/annotations/1/segmentation", json!({"size": [4, 4], "counts": "61302"})),
        ("/annotations/1/bbox", json!(null)),
        ("/images/0/width", json!(4.0)),
    ] {
        assert_eq!(drawing(&changed(pointer, value).train()), DRAWING, "{pointer}");
    }
    let named_ids = scene([1, 2, 3]).to_string().replace(":7", r#":"seven""#);
    assert_eq!(drawing(&Fixture::empty().write("coco.json", named_ids).train()), DRAWING);
}

#[test]
fn categories_that_share_a_name_are_one_class() {
    let dataset = changed("/categories/2/name", json!("Sea")).train();
    assert_eq!((dataset.vocabulary().len(), objects(&dataset)), (2, vec!["sky", "sea", "sea"]));
}

#[test]
fn empty_annotations_are_skipped_and_counted() {
    for (field, value, reason) in [
        ("bbox", json!([]), SkippedObject::EmptyBox),
        ("bbox", json!([1, 2, 0, 1]), SkippedObject::EmptyBox),
        ("segmentation", json!([]), SkippedObject::EmptySegmentation),
        ("segmentation", json!(null), SkippedObject::EmptySegmentation),
        ("segmentation", json!([[1, 2, 3, 3]]), SkippedObject::EmptySegmentation),
        ("image_id", json!(8), SkippedObject::UnknownImage),
    ] {
        let dataset = changed(&format!("/annotations/1/{field}"), value).train();
        assert_eq!(objects(&dataset), ["sky", "sea"]);
        assert_eq!(dataset.summary().skipped_objects, [(reason, 1)].into());
    }
}

#[test]
fn the_size_filter_uses_the_annotations_own_box() {
    assert_eq!(
        objects(&changed("/annotations/0/bbox", json!([0, 0, 0.5, 0.5])).train()),
        ["boat", "sea"]
    );
}

#[test]
fn mistakes_name_the_file_and_the_cause() {
    for (pointer, value, problem) in [
        ("/annotations/1/category_id", json!(9), "image a: category_id 9 is not among"),
        ("/annotations/1/bbox", json!([1, 2]), "is not [x, y, width, height]"),
        ("/annotations/1/segmentation", json!("mask.png"), "neither a list of polygons"),
        (
            "/annotations/1/segmentation",
            json!({"size": [4, 4], "counts": [6, 1u64 << 40]}),
            "add up to",
        ),
        ("/annotations/1/segmentation", json!("0".repeat(MAX_ANNOTATION_BYTES)), "limit"),
        (
            "/annotations",
            json!(vec![rectangle(1, [0, 0, 1, 1]); 10_001]),
            "limit of 10000 annotations",
        ),
        ("/images/0/width", json!(1e12), "limits"),
        ("/images/0/width", json!(0), "a.jpg: the image is 0x4"),
    ] {
        changed(pointer, value).assert_refused(&["annotations.json", problem]);
    }
    let whole = scene([1, 2, 3]).to_string();
    for length in [5, whole.len() / 2] {
        Fixture::empty().write("coco.json", &whole[..length]).assert_refused(&["coco.json", "EOF"]);
    }
    let twice = stored(&scene([1, 2, 3]));
    twice.write("copy.json", whole).assert_refused(&["a.jpg is also annotated in"]);
}

/// Things and stuff in COCO's own files. Image 8 has a person and no stuff.
fn coco_stuff() -> Fixture {
    let mut lone_person = rectangle(1, [0, 0, 4, 4]);
    lone_person["image_id"] = json!(8);
    let mut things = file(&[(1, "person")], &[rectangle(1, [0, 1, 4, 3]), lone_person]);
    let second = json!({"id": 8, "file_name": "000008.jpg", "width": 4, "height": 4});
    things["images"].as_array_mut().unwrap().push(second);
    let annotations = [rectangle(92, [0, 0, 4, 2]), rectangle(183, [0, 2, 4, 2])];
    let stuff = file(&[(92, "banner"), (182, "wood"), (183, "other")], &annotations);
    let fixture = Fixture::empty();
    fixture.write("annotations/instances_train2017.json", things.to_string());
    fixture.write("annotations/stuff_train2017.json", stuff.to_string());
    fixture.write("annotations/person_keypoints_train2017.json", things.to_string());
    fixture
}

#[test]
fn coco_stuff_follows_sg2ims_filters() {
    let mut fixture = coco_stuff();
    let dataset = fixture.train();
    assert_eq!(objects(&dataset), ["person", "banner"]);
    assert_eq!(drawing(&dataset), "aaaa eeee eeee eeee", "things cover even smaller stuff");
    assert_eq!(dataset.summary().skipped, [(SkippedImage::NoStuff, 1)].into());

    (fixture.options.keep_other, fixture.options.keep_without_stuff) = (true, true);
    let dataset = fixture.train();
    assert_eq!((dataset.len(), objects(&dataset)), (2, vec!["person", "banner", "other"]));
}

#[test]
fn a_stuff_file_cut_short_is_not_passed_over() {
    coco_stuff()
        .write("annotations/stuff_train2017.json", r#"{"images": ["#)
        .assert_refused(&["stuff_train2017.json", "EOF"]);
}

#[test]
fn an_image_list_takes_ids_or_names() {
    let mut fixture = coco_stuff();
    fixture.options.keep_without_stuff = true;
    fixture.options.image_list = Some(fixture.path("ids.txt"));
    for (list, expected) in [("\u{feff}7\r\n", "a"), ("train2017/a.jpg", "a"), ("8\n9\n", "000008")]
    {
        assert_eq!(names(&fixture.write("ids.txt", list).train()), [expected]);
    }
    fixture.write("ids.txt", "99").assert_refused(&["--image-list"]);
}

#[test]
fn panoptic_colours_are_segment_ids() {
    let info = |id: u32, category_id| json!({"id": id, "category_id": category_id});
    let segments = [info(5, 1), info(5 << 8, 2), info(5 << 16 | 1, 3), info(77, 3)];
    let annotation = json!({"image_id": 7, "file_name": "a.png", "segments_info": segments});
    let panoptic = file(&[(1, "sky"), (2, "sea"), (3, "boat")], &[annotation]);

    let mut fixture = coco_stuff();
    fixture.write("annotations/panoptic_train2017.json", panoptic.to_string());
    assert_eq!(fixture.train().summary().format, "COCO-Stuff JSON");
    fixture.options.format = Some(Format::Panoptic);
    fixture.assert_refused(&["a.png is missing"]);

    fixture
        .write("annotations/panoptic_train2017/a.png", painted([[5, 0, 0], [0, 5, 0], [1, 0, 5]]));
    let dataset = fixture.train();
    assert_eq!((drawing(&dataset).as_str(), dataset.picture_count()), (DRAWING, 0));
    assert_eq!(dataset.summary().skipped_objects, [(SkippedObject::EmptySegmentation, 1)].into());
}
