use proptest::prelude::*;

use super::*;
use crate::scene::{Class, Fault};

const SIDE: usize = 48;
const HARBOUR: &str = "sky above sea, boat#1 inside sea, boat#2 inside sea";

fn vocabulary() -> Vocabulary {
    let classes = Vocabulary::of(&["sky", "sea", "hill", "boat"]).classes().to_vec();
    let class = |class: Class| Class { thing: class.name == "boat", ..class };
    Vocabulary::new(classes.into_iter().map(class).collect()).unwrap()
}

fn prompt(text: &str) -> Prompt {
    Prompt::parse(text, &vocabulary()).unwrap()
}

/// The first objects are bands from these rows on, and the rest squares at these corners.
fn scene(text: &str, bands: &[usize], squares: &[[usize; 2]]) -> Layout {
    let owner = |at: usize| {
        let (x, y) = (at % SIDE, at / SIDE);
        let covers = |&[left, top]: &[usize; 2]| {
            (left..left + 5).contains(&x) && (top..top + 5).contains(&y)
        };
        let square = squares.iter().rposition(covers).map(|k| bands.len() + k + 1);
        square.unwrap_or_else(|| bands.partition_point(|&top| top <= y)) as u8
    };
    Layout {
        size: SIDE,
        classes: prompt(text).graph.objects,
        owners: (0..SIDE * SIDE).map(owner).collect(),
    }
}

fn harbour() -> Layout {
    scene(HARBOUR, &[0, 24], &[[8, 30], [30, 36]])
}

fn edit(text: &str) -> Steering {
    Steering::editing(prompt(text), &prompt(HARBOUR), &harbour()).unwrap()
}

#[track_caller]
fn faultless(steering: &Steering, drawn: Option<Layout>) -> Layout {
    let layout = steering.apply(drawn, SIDE, &vocabulary()).0;
    assert_eq!(steering.prompt().faults(&layout), []);
    layout
}

#[test]
fn what_is_kept_is_exact_and_a_removed_object_leaves_no_hole() {
    assert_eq!(faultless(&edit(HARBOUR), None), harbour());
    let fewer = "sky above sea, boat#2 inside sea";
    assert_eq!(faultless(&edit(fewer), None), scene(fewer, &[0, 24], &[[30, 36]]));
}

#[test]
fn a_dragged_thing_moves_alone_and_keeps_its_shape() {
    let mut drag = edit(HARBOUR);
    drag.pin(2, Pin::at(20.5 / 48.0, 40.5 / 48.0)).unwrap();
    assert_eq!(faultless(&drag, None), scene(HARBOUR, &[0, 24], &[[18, 38], [30, 36]]));
}

#[test]
fn the_sea_rises_to_a_boat_that_is_pinned_in_the_sky() {
    faultless(&prompt(&format!("{HARBOUR}, boat at 0.5 0.3")).into(), Some(harbour()));
}

#[test]
fn a_pinned_band_takes_its_neighbours_along() {
    let text = "sky above hill above sea, hill at 0.5 0.25";
    let layout = faultless(&prompt(text).into(), Some(scene(text, &[0, 30, 36], &[])));
    assert_eq!(layout, scene(text, &[0, 9, 15], &[]));
}

#[test]
fn redrawn_ground_meets_a_locked_band_on_the_sides_that_it_did() {
    let text = "sky above hill above sea";
    let earlier = scene(text, &[0, 10, 14], &[]);
    let mut steering = Steering::editing(prompt(text), &prompt(text), &earlier).unwrap();
    steering.lock(1).unwrap();
    steering.redraw_unlocked();
    assert_eq!(faultless(&steering, Some(scene(text, &[0, 20, 40], &[]))), earlier);
}

#[test]
fn a_new_thing_finds_the_kept_sea() {
    let text = format!("{HARBOUR}, boat#3 inside sea");
    let drawn = scene(&text, &[0, 4], &[[2, 40], [40, 40], [20, 10]]);
    let layout = faultless(&edit(&text), Some(drawn));
    let mut pixels = layout.owners.iter().zip(harbour().owners);
    assert!(pixels.all(|(&now, before)| now == before || (now, before) == (5, 2)));
}

#[test]
fn a_locked_thing_stays_while_the_ground_is_redrawn_to_suit_it() {
    let mut steering = edit(HARBOUR);
    steering.lock(2).unwrap();
    steering.redraw_unlocked();
    let layout = faultless(&steering, Some(scene(HARBOUR, &[0, 38], &[[20, 41], [40, 41]])));
    assert_eq!(layout.regions()[2], harbour().regions()[2]);
    assert_ne!(layout.regions()[3], harbour().regions()[3]);
}

#[test]
fn only_a_new_relation_that_fails_has_an_object_redrawn() {
    use Role::*;
    assert_eq!(edit(&format!("{HARBOUR}, boat left of boat#2")).roles(), [Kept; 4]);
    let turned = edit(&format!("{HARBOUR}, boat right of boat#2, hill"));
    assert_eq!(turned.roles(), [Kept, Kept, Redrawn, Kept, New]);
}

#[test]
fn a_pin_holds_even_if_the_model_hid_its_object_or_gave_it_nearly_everything() {
    let hidden = "sky above sea, boat at 0.2 0.8";
    faultless(&prompt(hidden).into(), Some(scene(hidden, &[0, 24], &[])));
    let huge = "sky, hill at 0.85 0.85";
    faultless(&prompt(huge).into(), Some(scene(huge, &[0, 2], &[])));
}

#[test]
fn a_pin_out_of_reach_is_a_fault() {
    let steering = Steering::from(prompt("sky at 0.1 0.1"));
    let layout = steering.apply(Some(scene("sky", &[0], &[])), SIDE, &vocabulary()).0;
    assert_eq!(steering.prompt().faults(&layout), [Fault::Unpinned(0)]);
}

#[test]
fn halfway_through_a_morph_everything_has_gone_halfway() {
    let text = "sky above hill above sea, boat";
    let [from, to] = [scene(text, &[0, 6, 10], &[[4, 36]]), scene(text, &[0, 26, 30], &[[40, 40]])];
    let morph = Morph::new(&from, &to, &vocabulary()).unwrap();
    assert_eq!(
        [0.0, 0.5, 1.0].map(|share| morph.at(share)),
        [from, scene(text, &[0, 16, 20], &[[22, 38]]), to]
    );
    assert!(Morph::new(&morph.at(0.0), &harbour(), &vocabulary()).is_err());
}

fn pins() -> impl Strategy<Value = Pin> {
    let share = || (0..=4).prop_map(|k| f64::from(k) / 4.0);
    let corner = || [share(), share()];
    prop_oneof![
        Just(Pin::default()),
        (prop::option::of(corner()), prop::option::of(1e-9..1.0)).prop_map(|(at, size)| Pin {
            at,
            size,
            bounds: None
        }),
        corner().prop_map(|[x, y]| Pin {
            bounds: Some([x * 0.9, y * 0.9, x * 0.9 + 0.1, 1.0]),
            ..Pin::default()
        }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..crate::seeded_cases() })]

    #[test]
    fn any_steering_of_any_layouts_gives_every_pixel_an_owner(
        objects in prop::collection::vec((0..4usize, 0..3u8, pins()), 1..5),
        cells in prop::array::uniform2(prop::array::uniform9(0..4u8)),
    ) {
        let classes: Vec<_> = objects.iter().map(|object| object.0).collect();
        let [earlier, drawn] = cells.map(|cells| {
            let owners = cells.map(|cell| 1 + cell % classes.len() as u8).to_vec();
            Layout { size: 3, classes: classes.clone(), owners }.resized(12)
        });
        let prompt = Prompt::from(Graph { objects: classes, edges: Vec::new() });
        let mut steering = Steering::editing(prompt.clone(), &prompt, &earlier).unwrap();
        for (object, &(_, role, pin)) in objects.iter().enumerate() {
            steering.pin(object, pin).unwrap();
            match role {
                0 => steering.lock(object).unwrap(),
                1 => steering.redraw(object).unwrap(),
                _ => {}
            }
        }
        let steered = steering.apply(steering.needs_draw().then_some(drawn), 12, &vocabulary()).0;
        let between = Morph::new(&earlier, &steered, &vocabulary()).unwrap().at(0.3);
        prop_assert!(!steered.owners.contains(&0) && !between.owners.contains(&0));
    }
}
