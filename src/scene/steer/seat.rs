//! Finding the place where an object belongs: a boat in the sea, a tree on the horizon.

use super::sprite::Sprite;
use crate::scene::{Graph, Layout, Region};

/// The surroundings are a grid of this many points a side,
const PROBES: usize = 10;
/// over the object's box and this share of the side around it.
const MARGIN: f64 = 0.03;
/// How many places along each axis are tried.
const PLACES: isize = 64;
/// A broken relation costs 1. These are the costs of wholly other surroundings,
const STRANGE: f64 = 0.6;
/// and of a move across the whole layout.
const FAR: f64 = 0.4;

/// The shift that keeps most of the sprite's relations on `canvas`, and gives it the neighbours
/// that it had at `home`. It stays at any border that it touches.
pub(super) fn shift(sprite: &Sprite, home: &Layout, canvas: &Layout, graph: &Graph) -> [f64; 2] {
    let side = canvas.size as f64;
    let probes = surroundings(sprite, home);
    let mut regions = canvas.regions();
    let own = |end: usize| end == sprite.object;
    let placed = |end: usize| own(end) || regions[end].is_some();
    let edges = graph.edges.iter().filter(|edge| own(edge.subject) || own(edge.object));
    let edges: Vec<_> = edges.filter(|edge| placed(edge.subject) && placed(edge.object)).collect();

    let [across, down] = [0, 1].map(|axis| {
        let [low, high] = sprite.span(axis);
        let step = (side / PLACES as f64).ceil();
        let fits = |shift: f64| low + shift >= 1.0 && high + shift <= side - 1.0;
        let free = sprite.source.touches(axis, canvas.size) == [false; 2];
        let shifts = (-PLACES..PLACES).map(|k| k as f64 * step);
        shifts.filter(|&shift| shift == 0.0 || free && fits(shift)).collect::<Vec<_>>()
    });
    let shifts = down.iter().flat_map(|&dy| across.iter().map(move |&dx| [dx, dy]));

    let mut best = (f64::INFINITY, [0.0; 2]);
    for shift in [[0.0; 2]].into_iter().chain(shifts) {
        let mut cost = FAR * shift[0].hypot(shift[1]) / side;
        if cost >= best.0 {
            continue;
        }
        regions[sprite.object] = Some(shifted(sprite, shift, side));
        cost += edges.iter().filter(|edge| !edge.holds(&regions)).count() as f64;
        if cost >= best.0 {
            continue;
        }
        let pixel = |place: f64| place.clamp(0.0, side - 1.0) as usize;
        let strange = probes.iter().filter(|([x, y], owner)| {
            canvas.owner(pixel(x + shift[0]), pixel(y + shift[1])) != *owner
        });
        cost += STRANGE * strange.count() as f64 / probes.len().max(1) as f64;
        if cost < best.0 {
            best = (cost, shift);
        }
    }
    best.1
}

/// Points around the sprite where it is now, each with the owner that it had at `home`.
fn surroundings(sprite: &Sprite, home: &Layout) -> Vec<([f64; 2], u8)> {
    let side = home.size as f64;
    let [columns, rows] = [0, 1].map(|axis| {
        let [low, high] = sprite.source.span(axis);
        let [low, high] = [(low - MARGIN * side).max(0.0), (high + MARGIN * side).min(side - 1.0)];
        (0..PROBES).map(move |k| low + (high - low) * k as f64 / (PROBES - 1) as f64)
    });
    let points = rows.flat_map(|y| columns.clone().map(move |x| (x, y)));
    let probe =
        |(x, y)| ([sprite.moved(0, x), sprite.moved(1, y)], home.owner(x as usize, y as usize));
    points.map(probe).filter(|&(_, owner)| usize::from(owner) != sprite.object + 1).collect()
}

fn shifted(sprite: &Sprite, shift: [f64; 2], side: f64) -> Region {
    let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
        sprite.span(axis).map(|edge| (edge + shift[axis]).clamp(0.0, side).round() as usize)
    });
    let centroid = [0, 1].map(|axis| sprite.centre[axis] + shift[axis]);
    Region { left, top, right, bottom, centroid, area: sprite.source.area }
}
