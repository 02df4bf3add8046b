use jpeg_encoder::{ColorType, Encoder};
use png::BitDepth::{Eight, Sixteen};
use png::ColorType::{Rgb, Rgba};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use sceneloom::data::Augment;

use crate::fixture::*;

const PHOTO: &str = "images/train/a.jpg";
const ORANGE: [u8; 3] = [240, 120, 20];

fn jpeg(
    shape: [u16; 2],
    color: ColorType,
    turned: bool,
    pixel: impl Fn(u16) -> Vec<u8>,
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, 100);
    if turned {
        // One EXIF entry: orientation 6, a quarter turn clockwise.
        let exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        encoder.add_app_segment(1, exif.to_vec()).unwrap();
    }
    let pixels: Vec<_> = (0..shape[1]).flat_map(|_| 0..shape[0]).flat_map(pixel).collect();
    encoder.encode(&pixels, shape[0], shape[1], color).unwrap();
    file
}

/// A JPEG that is stored with its left half white.
fn half_white(shape: [u16; 2], turned: bool) -> Vec<u8> {
    jpeg(shape, ColorType::Luma, turned, |x| vec![if x < shape[0] / 2 { 255 } else { 0 }])
}

#[test]
fn every_kind_of_photo_has_the_right_colour() {
    let orange = ORANGE.map(u16::from);
    let fixture = Fixture::with_scene();
    for (name, photo, expected) in [
        ("RGB", jpeg([16; 2], ColorType::Rgb, false, |_| ORANGE.into()), ORANGE),
        ("grey", jpeg([16; 2], ColorType::Luma, false, |_| vec![99]), [99; 3]),
        ("CMYK", jpeg([16; 2], ColorType::Cmyk, false, |_| vec![15, 135, 235, 0]), ORANGE),
        ("YCCK", jpeg([16; 2], ColorType::CmykAsYcck, false, |_| vec![15, 135, 235, 0]), ORANGE),
        ("PNG", painted([orange; 3]), ORANGE),
        ("alpha", png(SCENE, Rgba, Eight, |_| [&orange[..], &[128]].concat()), ORANGE),
        ("16 bits", png(SCENE, Rgb, Sixteen, |_| orange.map(|c| c * 257).into()), ORANGE),
    ] {
        let found = fixture.write(PHOTO, photo).train().picture(0, 4).unwrap().photo[(1, 1)].0;
        assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2), "{name}: {found:?}");
    }
}

#[test]
fn exif_rotation_applies_unless_only_the_stored_photo_fits() {
    let (top, left) = ([true, true, false], [true, false, true]);
    for (labels, shape, expected) in
        [("1", [32, 32], top), ("1 1", [32, 16], top), ("11", [32, 16], left)]
    {
        let fixture = Fixture::with_scene();
        fixture.write("labels/train/a.png", grey(labels)).write(PHOTO, half_white(shape, true));
        let photo = fixture.train().picture(0, 8).unwrap().photo;
        assert_eq!([(1, 1), (6, 1), (1, 6)].map(|at| photo[at][0] > 128), expected, "{labels}");
    }
}

#[test]
fn photos_that_do_not_fit_are_reported_by_name() {
    for (photo, problem) in [
        (half_white([32, 16], false), "a.jpg: the photo is 32x16 but its labels are 4x4"),
        (b"<html>Not found</html>".into(), "a.jpg: not a JPEG or PNG"),
    ] {
        let dataset = Fixture::with_scene().write(PHOTO, photo).train();
        assert_eq!((dataset.len(), dataset.picture_count()), (1, 0));
        assert!(dataset.summary().warnings[0].contains(problem), "{}", dataset.summary());
    }
}

#[test]
fn pictures_keep_what_scenes_filter_out_unless_mostly_void() {
    let mut fixture = Fixture::with_scene();
    for (name, labels) in [("a", SCENE), ("b", "11 10"), ("c", "10 00")] {
        fixture.write(&format!("labels/train/{name}.png"), grey(labels));
        fixture.write(&format!("images/train/{name}.png"), grey(SCENE));
    }
    (fixture.options.min_objects, fixture.options.max_void, fixture.options.min_object_share) =
        (2, 0.1, 0.2);
    let dataset = fixture.train();
    assert_eq!((dataset.len(), dataset.picture_count()), (1, 2));
    assert_eq!(dataset.layout(0, 4).classes, [0, 1]);
    assert_eq!(dataset.picture(0, 4).unwrap().layout.classes, [0, 1, 2]);
    assert!(dataset.picture(2, 4).unwrap_err().to_string().contains("out of range"));
}

#[test]
fn data_without_photos_says_so() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let error =
        Fixture::with_scene().train().sample_picture(&mut rng, 4, &Augment::default()).unwrap_err();
    assert!(error.to_string().contains("has no photos"), "{error}");
}
