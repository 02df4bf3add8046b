use png::BitDepth::{Eight, Four, One, Sixteen, Two};
use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
use sceneloom::data::{SkippedImage, SkippedObject, read_layout};

use crate::fixture::*;

const MAP: &str = "labels/train/a.png";

fn with_class_list(name: &str, list: &str, map: Vec<u8>) -> Fixture {
    let fixture = Fixture::empty();
    fixture.write(name, list).write(MAP, map);
    fixture
}

#[test]
fn every_encoding_gives_the_same_scene() {
    let fixture = Fixture::with_scene();
    for (name, map) in [
        ("grey", grey(SCENE)),
        ("2-bit grey", png(SCENE, Grayscale, Two, |v| vec![v])),
        ("16-bit grey", png(SCENE, Grayscale, Sixteen, |v| vec![v])),
        ("grey with alpha", png(SCENE, GrayscaleAlpha, Eight, |v| vec![v, 255])),
        ("2-bit palette", png(SCENE, Indexed, Two, |v| vec![v])),
        ("4-bit palette", png(SCENE, Indexed, Four, |v| vec![v])),
        ("8-bit palette", png(SCENE, Indexed, Eight, |v| vec![v])),
        ("grey as RGB", png(SCENE, Rgb, Eight, |v| vec![v; 3])),
        ("grey as RGBA", png(SCENE, Rgba, Eight, |v| vec![v, v, v, 255])),
        ("painted", painted([[0, 0, 255], [0, 255, 128], [90, 90, 90]])),
        ("larger", grey("11111111 11111111 22333322 22222222")),
    ] {
        assert_eq!(drawing(&fixture.write(MAP, map).train()), DRAWING, "{name}");
    }
}

#[test]
fn one_bit_rows_are_padded() {
    let map = png("00111 00111 00000 11111", Indexed, One, |v| vec![v]);
    let dataset = with_class_list("classes.txt", "sky\nsea", map).train();
    assert_eq!(drawing(&dataset), "kkee kkee kkkk eeee");
}

#[test]
fn sixteen_bit_values_are_kept_whole() {
    let map = png(SCENE, Grayscale, Sixteen, |v| vec![v * 20_000]);
    let fixture = with_class_list("classes.txt", "20000 sky\n40000 sea\n60000 boat", map);
    assert_eq!(drawing(&fixture.train()), DRAWING);
}

#[test]
fn void_is_an_unclaimed_0_or_255_or_black_or_transparent() {
    let rows = "0111 1111 2332 2222";
    let color = |v: u16| [[0; 3], [0, 0, 255], [0, 255, 128], [90; 3]][usize::from(v)].to_vec();
    let fixture = Fixture::with_scene();
    for map in [
        grey(rows),
        grey_of(rows, &[255, 1, 2, 3]),
        png(rows, Rgb, Eight, color),
        png(rows, GrayscaleAlpha, Eight, |v| vec![v.max(1), v.min(1) * 255]),
    ] {
        assert_eq!(drawing(&fixture.write(MAP, map).train()), ".kkk kkkk eooe eeee");
    }
}

#[test]
fn a_map_painted_in_one_grey_is_still_painted() {
    let map = png("1", Rgb, Eight, |_| vec![90; 3]);
    assert_eq!(objects(&Fixture::with_scene().write(MAP, map).train()), ["boat"]);
}

#[test]
fn other_unclaimed_values_and_colours_are_errors() {
    let mut fixture = Fixture::with_scene();
    fixture.write(MAP, painted([[0, 0, 255], [0, 255, 128], [1, 2, 3]]));
    fixture.assert_refused(&["a.png", "colour [1, 2, 3] (at x 1, y 2)"]);
    fixture.write(MAP, grey("1111 1171 2332 2222"));
    fixture.assert_refused(&["a.png", "value 7 (at x 2, y 1)", "--void-value 7"]);
    fixture.options.void_value = Some(7);
    assert_eq!(drawing(&fixture.train()), "kkkk kk.k eooe eeee");
}

#[test]
fn masks_of_0_and_255_have_a_foreground() {
    let mask = || grey_of("0000 0000 0110 0000", &[0, 255]);
    for (list, expected) in [
        ("sea\nboat", "eeee eeee eooe eeee"),
        ("boat", ".... .... .oo. ...."),
        ("1: boat", ".... .... .oo. ...."),
        ("0: sea\n255: boat", "eeee eeee eooe eeee"),
    ] {
        assert_eq!(
            drawing(&with_class_list("classes.txt", list, mask()).train()),
            expected,
            "{list}"
        );
    }
    // Once any map has a 1, 255 is void as usual.
    let fixture = with_class_list("classes.txt", "sea\nboat", mask());
    assert_eq!(
        drawing(&fixture.write("labels/train/b.png", grey("01")).train()),
        "eeee eeee e..e eeee"
    );
}

#[test]
fn class_lists_may_be_written_in_many_ways() {
    let wrapped = format!("\u{feff}{{\"categories\": {CATEGORIES}}}");
    for (name, list) in [
        ("classes.txt", "unlabeled\nsky\nsea\nboat\n"),
        ("Classes.TXT", "\u{feff}Void\r\n  sky \r\nsea\r\nboat\r\n\r\n"),
        ("labels.txt", "# id: name\n3: boat\n1: sky\n2: sea"),
        ("classes.txt", "void\rsky\rsea\rboat"),
        ("labels.txt", "1\tsky\n2,sea\n3 boat"),
        ("classes.json", r#"["void", "sky", "sea", "boat"]"#),
        ("categories.json", &wrapped),
    ] {
        assert_eq!(drawing(&with_class_list(name, list, grey(SCENE)).train()), DRAWING, "{list}");
    }
    let fixture = with_class_list("classes.txt", "1 Blue  sky\n2 sea\n3 SEA", grey(SCENE));
    assert_eq!(objects(&fixture.train()), ["Blue sky", "sea"]);
}

#[test]
fn broken_class_lists_are_named() {
    for (name, list, problem) in [
        ("classes.txt", "1 sky\n2 sea\nboat", "\"boat\" has no id"),
        ("classes.txt", "1 sky\n1 sea", "id 1 is both \"sky\" and \"sea\""),
        ("categories.json", r#"[{"id": 1, "name": "sky", "isthing": "yes"}]"#, "isthing must be"),
        ("classes.txt", "", "0 classes"),
        ("categories.json", r#"[{"name": "sky"}]"#, "missing field `id`"),
    ] {
        with_class_list(name, list, grey(SCENE)).assert_refused(&[name, problem]);
    }
    Fixture::empty().write(MAP, grey(SCENE)).assert_refused(&["no class list", "--class-file"]);
}

#[test]
fn the_id_offset_can_be_set_and_is_reported() {
    let mut fixture = with_class_list("classes.txt", "sky\nsea\nboat", grey(SCENE));
    fixture.assert_refused(&["value 3", "--id-offset"]);
    fixture.options.id_offset = Some(-1);
    let dataset = fixture.train();
    assert_eq!(drawing(&dataset), DRAWING);
    assert!(dataset.summary().to_string().contains("id offset -1"));
}

#[test]
fn coco_stuff_grey_maps_are_shifted_and_its_palette_maps_are_not() {
    let list = "0: unlabeled\n1: person\n92: banner\n182: wood";
    let ids = |v: u16| [0, 182, 92, 1][usize::from(v)];
    for map in [
        png(SCENE, Grayscale, Eight, |v| vec![ids(v) - 1]),
        png(SCENE, Indexed, Eight, |v| vec![ids(v)]),
    ] {
        assert_eq!(
            objects(&with_class_list("labels.txt", list, map).train()),
            ["wood", "banner", "person"]
        );
    }
}

#[test]
fn things_are_connected_pieces_and_stuff_is_whole() {
    // The boats are a U, a pair that touches at a corner, and a single pixel.
    let map = grey("3131131 3331113 1111111 2113112");
    let dataset = Fixture::with_scene().write(MAP, map).train();
    assert_eq!(objects(&dataset), ["boat", "sky", "boat", "sea", "boat"]);
}

#[test]
fn instance_maps_divide_things_but_not_stuff() {
    let fixture = Fixture::with_scene();
    let instances = png("1234 0000 0560 0000", Grayscale, Sixteen, |v| vec![v * 256]);
    fixture.write("instances/train/a.png", instances);
    assert_eq!(objects(&fixture.train()), ["sky", "sea", "boat", "boat"]);
    fixture.write("instances/train/a.png", grey("00 00"));
    fixture.assert_refused(&["a.png", "2x2 but its label map is 4x4"]);
}

#[test]
fn filters_are_counted_by_reason() {
    let mut fixture = Fixture::with_scene();
    for (name, map) in [("void", "0001"), ("few", "1111"), ("many", "3132"), ("edge", "0122")] {
        fixture.write(&format!("labels/train/{name}.png"), grey(map));
    }
    fixture.options.max_void = 0.25;
    (fixture.options.min_objects, fixture.options.max_objects) = (2, 3);
    let dataset = fixture.train();
    assert_eq!(names(&dataset), ["a", "edge"]);
    let skipped =
        [SkippedImage::TooMuchVoid, SkippedImage::TooFewObjects, SkippedImage::TooManyObjects];
    assert_eq!(dataset.summary().skipped, skipped.map(|reason| (reason, 1)).into());

    // The boat's box is exactly an eighth, which does not exceed it.
    fixture.options.min_object_share = 0.125;
    let dataset = fixture.train();
    assert_eq!(drawing(&dataset), "kkkk kkkk e..e eeee");
    assert_eq!(dataset.summary().skipped_objects, [(SkippedObject::TooSmall, 1)].into());
}

#[test]
fn a_whitelist_keeps_only_its_classes() {
    let mut fixture = Fixture::with_scene();
    fixture.options.only_classes = vec!["Boat".into(), " sky".into()];
    assert_eq!(objects(&fixture.train()), ["sky", "boat"]);
    fixture.options.min_objects = 3;
    fixture.assert_refused(&["--min-objects", "--only-classes"]);
    fixture.options.only_classes = vec!["boot".into()];
    fixture.assert_refused(&["did you mean \"boat\""]);
}

#[test]
fn broken_and_oversized_maps_are_refused_by_name() {
    let fixture = Fixture::with_scene();
    fixture.write(MAP, &grey(SCENE)[..50]).assert_refused(&["a.png", "not a readable PNG"]);
    let mut header = Vec::new();
    drop(png::Encoder::new(&mut header, 30_000, 30_000).write_header().unwrap());
    fixture.write(MAP, header).assert_refused(&["a.png", "30000x30000", "limits"]);
}

#[test]
fn a_drawn_layout_reads_back_with_its_instances() {
    let fixture = Fixture::with_scene();
    let dataset = fixture.write("instances/train/a.png", grey("0000 0000 0120 0000")).train();
    let (layout, vocabulary) = (dataset.layout(0, 8), dataset.vocabulary());
    let (colors, instances) = (fixture.path("colors.png"), fixture.path("instances.png"));
    layout.color_image(vocabulary).save(&colors).unwrap();
    layout.instance_image().save(&instances).unwrap();
    assert_eq!(
        read_layout(&colors, Some(&instances), vocabulary, 8, &fixture.options).unwrap(),
        layout
    );
}
