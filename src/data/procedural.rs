//! Built-in landscapes, so that training can be tried without a download.
//!
//! A landscape is a stack of shapes, each a function of x and y in 0..1, so it can be drawn at any
//! size. Its photo colours the same shapes.

use std::f32::consts::TAU;

use image::{Rgb, RgbImage};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::formats::{Catalog, Entry, Reader};
use super::photos::Photo;
use super::segment::{Grid, Labels, Tracing};
use super::{Result, Summary};
use crate::scene::{Class, Layout, Vocabulary, runs};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sky,
    Cloud,
    Sun,
    Mountain,
    Sea,
    Field,
    Sand,
    Tree,
    House,
    Boat,
}

/// Each kind's name, colour, and how grainy its photo is, in the order of [`Kind`].
const LOOKS: [(&str, [u8; 3], f32); 10] = [
    ("sky", [125, 180, 240], 0.0),
    ("cloud", [240, 242, 248], 0.01),
    ("sun", [255, 215, 70], 0.0),
    ("mountain", [125, 115, 115], 0.10),
    ("sea", [30, 95, 165], 0.04),
    ("field", [125, 175, 70], 0.08),
    ("sand", [228, 205, 150], 0.04),
    ("tree", [35, 105, 50], 0.20),
    ("house", [185, 85, 65], 0.02),
    ("boat", [245, 150, 50], 0.02),
];

impl Kind {
    fn is_thing(self) -> bool {
        !matches!(self, Self::Sky | Self::Mountain | Self::Sea | Self::Field | Self::Sand)
    }
}

pub struct Landscapes {
    catalog: Catalog,
    first_seed: u64,
}

impl Landscapes {
    pub fn new(split: &str) -> Result<Self> {
        use Kind::*;
        let (first_seed, count) = if split == "train" { (0, 2000) } else { (2000, 200) };
        let class = |kind: Kind| {
            let (name, color, _) = LOOKS[kind as usize];
            Class { id: kind as u32 + 1, name: name.into(), thing: kind.is_thing(), color }
        };
        let kinds = [Sky, Cloud, Sun, Mountain, Sea, Field, Sand, Tree, House, Boat];
        let entry = |seed| Entry {
            name: format!("{seed:04}"),
            id: None,
            photo: Some(Photo::Painted(seed)),
        };
        let catalog = Catalog {
            vocabulary: Vocabulary::new(kinds.map(class).into())?,
            entries: (first_seed..first_seed + count).map(entry).collect(),
            summary: Summary { format: "procedural landscapes".into(), ..Summary::default() },
        };
        Ok(Self { catalog, first_seed })
    }
}

impl Reader for Landscapes {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn labels(&self, index: usize, size: usize) -> Result<Labels> {
        let layout =
            draw(&landscape(&mut ChaCha8Rng::seed_from_u64(self.first_seed + index as u64)), size);
        let mut labels = Labels::new([size; 2]);
        let grid = Grid::new(labels.shape, size);
        let mut tracings: Vec<_> = layout.classes.iter().map(|_| Tracing::default()).collect();
        for (y, row) in layout.owners.chunks(size).enumerate() {
            for (owner, columns) in runs(row) {
                tracings[usize::from(owner) - 1].add(&grid, columns, y);
            }
        }
        for (tracing, &class) in tracings.into_iter().zip(&layout.classes) {
            labels.segments.push(tracing.into_segment(class, labels.shape));
        }
        Ok(labels)
    }
}

/// The photo of the landscape with this seed: each shape tinted, shaded downwards and grained.
pub fn photo(seed: u64, size: usize) -> RgbImage {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let layout = draw(&landscape(&mut rng), size);
    let regions = layout.regions();
    let tints: Vec<f32> = regions.iter().map(|_| rng.random_range(0.9..1.08)).collect();
    RgbImage::from_fn(size as u32, size as u32, |x, y| {
        let object = usize::from(layout.owner(x as usize, y as usize)) - 1;
        let class = layout.classes[object];
        let (_, color, grain) = LOOKS[class];
        let depth =
            regions[object].map_or(0.0, |r| (y as usize - r.top) as f32 / r.height() as f32);
        let shade =
            if class == Kind::Sky as usize { 0.95 + 0.3 * depth } else { 1.1 - 0.3 * depth };
        let light = tints[object] * shade + grain * rng.random_range(-1.0..1.0);
        Rgb(color.map(|channel| (f32::from(channel) * light) as u8))
    })
}

/// A shape, as the rows that it covers in each column.
struct Shape {
    kind: Kind,
    span: Box<dyn Fn(f32) -> (f32, f32)>,
}

/// Later shapes hide earlier ones.
fn draw(shapes: &[Shape], size: usize) -> Layout {
    let mut owners = vec![0; size * size];
    let row = |y: f32| ((y * size as f32).round() as usize).min(size);
    for (owner, shape) in (1..).zip(shapes) {
        for x in 0..size {
            let (top, bottom) = (shape.span)((x as f32 + 0.5) / size as f32);
            (row(top)..row(bottom)).for_each(|y| owners[y * size + x] = owner);
        }
    }
    Layout { size, classes: shapes.iter().map(|shape| shape.kind as usize).collect(), owners }
}

/// The sky, then what is in it, the land from far to near, and what stands on it: 3 to 8 shapes.
fn landscape(rng: &mut ChaCha8Rng) -> Vec<Shape> {
    let horizon = rng.random_range(0.4..0.65);
    let mut shapes = vec![Shape { kind: Kind::Sky, span: Box::new(|_| (0.0, 1.0)) }];
    for kind in [Kind::Sun, Kind::Cloud] {
        if rng.random_bool(0.4) {
            let base = rng.random_range(0.2..horizon - 0.15);
            shapes.push(thing(rng, kind, base));
        }
    }
    let mountain = rng.random_bool(0.65);
    if mountain {
        let ridge = horizon - rng.random_range(0.08..0.2);
        shapes.push(land(rng, Kind::Mountain, ridge, 0.09));
    }

    let far = [Kind::Sea, Kind::Sea, Kind::Field, Kind::Field, Kind::Sand][rng.random_range(0..5)];
    shapes.push(land(rng, far, horizon, if far == Kind::Sea { 0.0 } else { 0.02 }));
    let shore = if rng.random_bool(0.5) { rng.random_range(0.75..0.88) } else { 1.0 };
    if shore < 1.0 {
        let near = if far == Kind::Sea { Kind::Sand } else { Kind::Sea };
        shapes.push(land(rng, near, shore, 0.04));
    }
    for _ in 0..rng.random_range(u32::from(!mountain)..=2) {
        let kind = match far {
            Kind::Sea => Kind::Boat,
            _ if rng.random_bool(0.65) => Kind::Tree,
            _ => Kind::House,
        };
        let base = rng.random_range(horizon + 0.04..shore - 0.04);
        shapes.push(thing(rng, kind, base));
    }
    shapes
}

/// Everything below a wavy line at `level`.
fn land(rng: &mut ChaCha8Rng, kind: Kind, level: f32, roughness: f32) -> Shape {
    let waves =
        [1.0f32, 2.3, 5.1].map(|n| (n, rng.random_range(0.5..1.3), rng.random_range(0.0..TAU)));
    let span = move |x: f32| {
        let heights = waves.map(|(n, pace, phase)| (TAU * n * pace * x + phase).sin() / n);
        (level + roughness * heights.iter().sum::<f32>(), 1.0)
    };
    Shape { kind, span: Box::new(span) }
}

/// A silhouette that stands on the row `base`.
fn thing(rng: &mut ChaCha8Rng, kind: Kind, base: f32) -> Shape {
    let (centre, radius) = (rng.random_range(0.12..0.88), rng.random_range(0.09..0.14));
    let width = if kind == Kind::Cloud { 2.0 * radius } else { radius };
    let span = move |x: f32| {
        let across: f32 = (x - centre) / width;
        if across.abs() >= 1.0 {
            return (0.0, 0.0);
        }
        let (arc, peak) = ((1.0 - across * across).sqrt(), 1.0 - across.abs());
        // Heights above the base, in radii.
        let (low, high) = match kind {
            Kind::Sun => (1.0 - arc, 1.0 + arc),
            Kind::Cloud => (0.3 - 0.3 * arc, 0.3 + arc * (0.7 + 0.15 * (9.0 * across).cos())),
            Kind::Tree => (if peak > 0.82 { 0.0 } else { 0.5 }, 0.5 + 2.6 * peak),
            Kind::House => (if peak > 0.15 { 0.0 } else { 1.1 }, 1.1 + 0.8 * peak),
            _ => ((0.5 - 1.5 * peak).max(0.0), if across > 0.0 { 0.5 + 1.5 * peak } else { 0.5 }),
        };
        (base - high * radius, base - low * radius)
    };
    Shape { kind, span: Box::new(span) }
}

#[cfg(test)]
mod tests {
    use crate::data::{Dataset, Options};

    #[test]
    fn nearly_all_landscapes_pass_the_filters_and_every_class_and_relation_occurs() {
        let dataset = Dataset::procedural("val", 32, &Options::default()).unwrap();
        let summary = dataset.summary();
        assert!(summary.scenes >= 195, "{summary}");
        assert_eq!(
            (summary.pictures, summary.classes.len(), summary.relations.len()),
            (200, 10, 6)
        );
    }
}
