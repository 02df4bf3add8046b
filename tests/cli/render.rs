//! `sceneloom render` with a small renderer.

use image::{GrayImage, Luma};

use crate::desk::Desk;

const RENDER: &str = "render labels.png --renderer renderer.safetensors";

/// A desk whose `labels.png` has the built-in scenes' sky above the class with this id.
fn sky_above(id: u8) -> Desk {
    let desk = Desk::new();
    let labels = GrayImage::from_fn(50, 20, |_, y| Luma([if y < 10 { 1 } else { id }]));
    labels.save(desk.path("labels.png")).unwrap();
    desk
}

#[test]
fn each_class_gets_its_color_at_any_size() {
    let desk = sky_above(6);
    for (options, side) in [("", 32), ("--size 48", 48)] {
        assert_eq!(
            desk.run(&format!("{RENDER} {options} --out a.png --overwrite")).stdout,
            "a.png\n"
        );
        let picture = desk.image("a.png").into_rgb8();
        assert_eq!(picture.dimensions(), (side, side));
        let [sky, field] = [1, 3].map(|quarter| picture[(side / 2, quarter * side / 4)]);
        assert!(sky[2] > sky[1] && field[1] > field[2], "{sky:?} above {field:?}");
    }
}

#[test]
fn the_seed_chooses_the_picture() {
    let desk = sky_above(6);
    for (seed, name) in [(1, "a"), (1, "b"), (2, "c")] {
        desk.run(&format!("{RENDER} --seed {seed} --out {name}.png"));
    }
    desk.assert_same("a.png", "b.png");
    assert_ne!(desk.read("a.png"), desk.read("c.png"));
}

#[test]
fn bad_maps_are_refused_with_a_remedy_that_works() {
    let desk = sky_above(77);
    let render = format!("{RENDER} --out a.png");
    desk.refuses(&render, "no category has the value 77");
    desk.refuses(&format!("{render} --void-value 77 --instances spade-labels.png"), "is 64x64 but");
    desk.refuses("render layout.toml --renderer renderer.safetensors --out a.png", "readable PNG");
    assert!(!desk.path("a.png").exists());
    desk.run(&format!("{render} --void-value 77"));
}
