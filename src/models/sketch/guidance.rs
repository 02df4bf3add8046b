//! Moving sketches towards their relations.
//!
//! Real scenes keep many relations by a hair, so a network that has only learned to imitate them
//! breaks one in twenty. Each edge here moves its two objects just far enough for it to hold with
//! room to spare, and the sketcher's next step makes a likely scene of the result.

use std::array::from_fn;

use super::Sketch;
use super::geometry::contested_centroids;
use crate::scene::{Edge, Graph, Relation};

/// How much further apart two centroids should be along their direction than across it.
const LEAD: f32 = 0.18;
/// A chain of objects fits in this length, so a long one has less of a lead.
const CHAIN_LENGTH: f32 = 0.9;
/// How far a box should be from starting or ceasing to lie inside another.
const CLEARANCE: f32 = 0.04;
const ROUNDS: usize = 3;

/// What the relation rule sees of an object.
#[derive(Clone, Copy)]
struct Place {
    class: usize,
    centroid: [f32; 2],
    margins: [f32; 4],
    /// The sides of its box that a relation relies on.
    relied_on: [bool; 4],
}

impl Place {
    fn new(class: usize, centroid: [f32; 2], margins: [f32; 4]) -> Self {
        Self { class, centroid, margins, relied_on: [false; 4] }
    }
}

/// Moves the sketches of `graph`'s objects.
pub(super) fn guide(sketches: &mut [Sketch], graph: &Graph) {
    let leads = [0, 1].map(|axis| LEAD.min(CHAIN_LENGTH / longest_chain(graph, axis) as f32));
    for _ in 0..ROUNDS {
        let centroids = contested_centroids(sketches);
        let mut places: Vec<_> = (0..sketches.len())
            .map(|k| Place::new(graph.objects[k], centroids[k], sketches[k].margins))
            .collect();
        graph.edges.iter().for_each(|edge| satisfy(&mut places, edge, leads));
        for ((sketch, place), centroid) in sketches.iter_mut().zip(places).zip(centroids) {
            (sketch.centroid, sketch.margins) = (place.centroid, place.margins);
            (0..2).for_each(|axis| sketch.shift(axis, place.centroid[axis] - centroid[axis]));
            (0..4).filter(|&side| place.relied_on[side]).for_each(|side| sketch.reach(side));
        }
    }
}

/// An edge's objects, and the axis along which the first comes before the second. Without one, the
/// first is inside the second.
fn ordered(edge: &Edge) -> ([usize; 2], Option<usize>) {
    let Edge { subject, relation, object } = *edge;
    match relation {
        Relation::LeftOf => ([subject, object], Some(0)),
        Relation::RightOf => ([object, subject], Some(0)),
        Relation::Above => ([subject, object], Some(1)),
        Relation::Below => ([object, subject], Some(1)),
        Relation::Inside => ([subject, object], None),
        Relation::Surrounding => ([object, subject], None),
    }
}

/// The most objects that follow one another along `axis`. With a cycle it is all of them.
fn longest_chain(graph: &Graph, axis: usize) -> usize {
    let count = graph.objects.len();
    let mut lengths = vec![1; count];
    for _ in 0..count {
        for ([first, second], _) in
            graph.edges.iter().map(ordered).filter(|edge| edge.1 == Some(axis))
        {
            lengths[second] = (lengths[first] + 1).clamp(lengths[second], count);
        }
    }
    lengths.into_iter().max().unwrap_or(1)
}

fn satisfy(places: &mut [Place], edge: &Edge, leads: [f32; 2]) {
    let (ends, axis) = ordered(edge);
    let Ok([first, second]) = places.get_disjoint_mut(ends) else { return };
    let Some(axis) = axis else { return nest(first, second) };
    // Two objects of one class can be told apart only if they do not mingle.
    if first.class == second.class {
        let (end, start) = (&mut first.margins[axis + 2], &mut second.margins[axis]);
        let overlap = 1.0 - end.max(0.0) - start.max(0.0);
        if overlap > 0.0 {
            [end, start].into_iter().for_each(|margin| *margin = margin.max(0.0) + overlap / 2.0);
        }
    }
    // The pair's offset must lie within both walls of a quarter plane.
    for wall in [1.0, -1.0] {
        let normal: [f32; 2] = from_fn(|k| if k == axis { 1.0 } else { wall });
        let ahead: f32 = (0..2).map(|k| normal[k] * (second.centroid[k] - first.centroid[k])).sum();
        let step = (leads[axis] - ahead).max(0.0) / 4.0;
        first.centroid = from_fn(|k| (first.centroid[k] - step * normal[k]).clamp(0.0, 1.0));
        second.centroid = from_fn(|k| (second.centroid[k] + step * normal[k]).clamp(0.0, 1.0));
    }
    // Containment outranks direction.
    unnest(first, second);
    unnest(second, first);
}

fn nest(inner: &mut Place, outer: &mut Place) {
    outer.relied_on = [true; 4];
    for (inner, outer) in inner.margins.iter_mut().zip(&mut outer.margins) {
        let shortfall = (outer.max(0.0) + CLEARANCE - *inner).max(0.0);
        widen_gap(inner, outer, shortfall);
    }
}

/// Takes `inner` past `outer`, or to the border, on the side where that is the shortest way.
fn unnest(inner: &mut Place, outer: &mut Place) {
    let way = |side: usize| inner.margins[side] + CLEARANCE - outer.margins[side].max(0.0);
    let side = (0..4).min_by(|&a, &b| way(a).total_cmp(&way(b))).unwrap_or(0);
    let change = -way(side).max(0.0);
    widen_gap(&mut inner.margins[side], &mut outer.margins[side], change);
    inner.relied_on[side] = true;
}

/// The two margins share the change, unless the outer one is at the border.
fn widen_gap(inner: &mut f32, outer: &mut f32, change: f32) {
    let outer_part = if *outer > 0.0 { change / 2.0 } else { 0.0 };
    *inner += change - outer_part;
    *outer -= outer_part;
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::models::sketch::geometry::LEAST_SIDE;
    use crate::scene::{Region, Vocabulary};

    fn graph(text: &str) -> Graph {
        Graph::parse(text, &Vocabulary::of(&["a", "b", "c", "d"])).unwrap()
    }

    fn filled(margins: [f32; 4]) -> Sketch {
        Sketch { margins, ..Sketch::uniform(0.5, 0.5, 0.0, 0.0, 1.0) }
    }

    fn region(place: Place) -> Region {
        let [left, top, right, bottom] = place.margins.map(|m| (m.clamp(0.0, 1.0) * 1e3) as usize);
        let centroid = place.centroid.map(f64::from);
        Region { left, top, right: 1000 - right, bottom: 1000 - bottom, centroid, area: 1 }
    }

    #[test]
    fn a_relation_that_holds_well_moves_nothing() {
        let before = [filled([-0.1, -0.1, -0.1, 0.5]), filled([-0.1, 0.5, -0.1, -0.1])];
        let mut after = before;
        guide(&mut after, &graph("a above b"));
        for ((after, before), y) in after.iter().zip(before).zip([0.25, 0.75]) {
            assert_eq!((after.margins, after.mask), (before.margins, before.mask));
            assert!((after.centroid[0] - 0.5).abs() + (after.centroid[1] - y).abs() < 1e-4);
        }
    }

    #[test]
    fn bands_that_span_the_picture_tilt_and_stay_on_the_border() {
        let mut bands = [filled([-0.1, -0.1, -0.1, 0.3]), filled([-0.1, 0.3, -0.1, -0.1])];
        guide(&mut bands, &graph("a left of b"));
        let [first, second] = contested_centroids(&bands)[..] else { unreachable!() };
        assert!(second[0] - first[0] > 0.2, "{first:?} {second:?}");
        assert!(bands.iter().all(|band| band.margins[0] < 0.0 && band.margins[2] < 0.0));
    }

    #[test]
    fn objects_of_one_class_do_not_mingle() {
        let mut pair = [filled([-0.1, 0.4, -0.1, 0.4]); 2];
        guide(&mut pair, &graph("a#1 left of a#2"));
        assert!(pair[0].margins[2] + pair[1].margins[0] > 0.999, "{pair:?}");
    }

    #[test]
    fn chains_are_counted_along_each_axis() {
        let chains = |text| [0, 1].map(|axis| longest_chain(&graph(text), axis));
        assert_eq!(chains("b left of c, b right of a, d below a, d inside c"), [3, 2]);
        assert_eq!(chains("a above b above a, c, d"), [1, 4]);
    }

    proptest! {
            #![proptest_config(crate::seeded_cases())]

            #[test]
            fn a_lone_edge_comes_to_hold(
                centroids in prop::array::uniform2(prop::array::uniform2(0.1..0.9_f32)),
                margins in prop::array::uniform2(prop::array::uniform4(-0.1..0.4_f32)),
                relation in prop::sample::select(&Relation::ALL),
            ) {
                let mut places = [0, 1].map(|k| Place::new(k, centroids[k], margins[k]));
                let edge = Edge { subject: 0, relation, object: 1 };
                (0..ROUNDS).for_each(|_| satisfy(&mut places, &edge, [LEAD; 2]));
                prop_assert_eq!(Relation::between(&region(places[0]), &region(places[1])), relation);
            }

            #[test]
            fn contradictions_leave_every_box_in_the_picture(
                edges in prop::collection::vec((0..4_usize, 0..6_usize, 0..4_usize), 0..60),
            ) {
                let edge = |(subject, k, object)| Edge { subject, relation: Relation::ALL[k], object };
                let mut sketches = [filled([0.2; 4]); 4];
                let edges = edges.into_iter().map(edge).collect();
    guide(&mut sketches, &Graph { objects: vec![0, 0, 1, 2], edges });
                for sketch in sketches {
                    let [left, top, right, bottom] = sketch.margins.map(|margin| margin.max(0.0));
                    prop_assert!((left + right).max(top + bottom) < 1.0 - LEAST_SIDE / 2.0);
                    prop_assert!(sketch.encode().iter().all(|value| value.is_finite()));
                }
            }
        }
}
