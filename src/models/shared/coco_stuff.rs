//! COCO-Stuff's classes (Caesar, Uijlings and Ferrari, 2018), by id from 1.

use crate::scene::{Class, Result, Vocabulary};

pub(crate) const CLASSES: usize = 182;

const THINGS: &str = "\
    person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, \
    fire hydrant, street sign, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, \
    cow, elephant, bear, zebra, giraffe, hat, backpack, umbrella, shoe, eye glasses, handbag, \
    tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove, \
    skateboard, surfboard, tennis racket, bottle, plate, wine glass, cup, fork, knife, spoon, \
    bowl, banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, chair, \
    couch, potted plant, bed, mirror, dining table, window, desk, toilet, door, tv, laptop, \
    mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, blender, \
    book, clock, vase, scissors, teddy bear, hair drier, toothbrush, hair brush";

const STUFF: &str = "\
    banner, blanket, branch, bridge, building-other, bush, cabinet, cage, cardboard, carpet, \
    ceiling-other, ceiling-tile, cloth, clothes, clouds, counter, cupboard, curtain, desk-stuff, \
    dirt, door-stuff, fence, floor-marble, floor-other, floor-stone, floor-tile, floor-wood, \
    flower, fog, food-other, fruit, furniture-other, grass, gravel, ground-other, hill, house, \
    leaves, light, mat, metal, mirror-stuff, moss, mountain, mud, napkin, net, paper, pavement, \
    pillow, plant-other, plastic, platform, playingfield, railing, railroad, river, road, rock, \
    roof, rug, salad, sand, sea, shelf, sky-other, skyscraper, snow, solid-other, stairs, stone, \
    straw, structural-other, table, tent, textile-other, towel, tree, vegetable, wall-brick, \
    wall-concrete, wall-other, wall-panel, wall-stone, wall-tile, wall-wood, water-other, \
    waterdrops, window-blind, window-other, wood";

pub(crate) fn is_thing(name: &str) -> bool {
    THINGS.split(", ").any(|thing| thing == name)
}

pub(crate) fn vocabulary() -> Result<Vocabulary> {
    let of_kind = |names: &'static str, thing| names.split(", ").map(move |name| (name, thing));
    let class = |(id, (name, thing)): (u32, (&str, bool))| Class {
        id,
        name: name.into(),
        thing,
        color: Class::color_for(id),
    };
    Vocabulary::new(
        (1..).zip(of_kind(THINGS, true).chain(of_kind(STUFF, false))).map(class).collect(),
    )
}
