//! The layouts between two layouts of one graph.

use super::layers::Layers;
use super::sprite::Sprite;
use crate::scene::{Error, Layout, Result, Vocabulary};

/// A gradual change of one layout into another, in which borders glide and objects travel.
pub struct Morph {
    ends: [Layout; 2],
    /// Each object at both ends. The ground is closed behind the figures, which go from large to
    /// small.
    ground: Vec<[Sprite; 2]>,
    figures: Vec<[Sprite; 2]>,
}

impl Morph {
    /// Prepares the change. Both layouts must have the same objects and size.
    pub fn new(from: &Layout, to: &Layout, vocabulary: &Vocabulary) -> Result<Self> {
        from.check_fits(&to.classes)?;
        to.check_fits(&from.classes)?;
        if from.size != to.size {
            return Err(Error::Misfit("the two layouts differ in size"));
        }
        let ends = [from.clone(), to.clone()];
        let layers = ends.clone().map(|layout| Layers::new(layout, vocabulary));
        let (mut ground, mut figures) = (Vec::new(), Vec::new());
        for object in 0..from.classes.len() {
            let lift =
                |end: &Layers| Some(Sprite::lift(end.home(object), object, end.regions[object]?));
            let shrunk = |sprite: &Sprite| {
                let mut dot = sprite.clone();
                dot.source.area = 0;
                dot
            };
            let pair = match layers.each_ref().map(lift) {
                [Some(first), Some(last)] => [first, last],
                [Some(first), None] => [first.clone(), shrunk(&first)],
                [None, Some(last)] => [shrunk(&last), last],
                [None, None] => continue,
            };
            // What is ground at one end and a figure at the other is both on the way.
            if layers.iter().any(|end| end.is_ground(object)) {
                ground.push(pair.clone());
            }
            if layers.iter().any(|end| !end.is_ground(object) && end.regions[object].is_some()) {
                figures.push(pair);
            }
        }
        figures.sort_by_key(|[a, b]| std::cmp::Reverse(a.source.area + b.source.area));
        Ok(Self { ends, ground, figures })
    }

    /// The layout at a `share` of the way: the first at 0, and the second at 1.
    pub fn at(&self, share: f64) -> Layout {
        if !(share > 0.0 && share < 1.0) {
            return self.ends[usize::from(share >= 1.0)].clone();
        }
        let Layout { size, ref classes, .. } = self.ends[0];
        let ground = self
            .ground
            .iter()
            .map(|pair| (pair[0].object as u8 + 1, mixed(pair, share, size, false)));
        let mut layout = Layout::of_strongest(size, classes, ground);
        for pair in &self.figures {
            layout.paint(pair[0].object, &mixed(pair, share, size, true));
        }
        layout.without_specks()
    }
}

/// An object's claims on the way. Both of its shapes move there first, so that they overlap and one
/// turns into the other. A `rigid` one also takes its size on the way.
fn mixed(pair: &[Sprite; 2], share: f64, side: usize, rigid: bool) -> Vec<f32> {
    let mix = |[first, last]: [f64; 2]| first + (last - first) * share;
    let [first, last] = pair.each_ref().map(|end| end.source);
    let width = mix([first, last].map(|end| (end.area as f64).sqrt()));
    let widest = (first.area.max(last.area) as f64).sqrt();
    let [first, last] = pair.clone().map(|mut sprite| {
        for axis in 0..2 {
            if [first, last].iter().any(|end| end.touches(axis, side) != [true; 2]) {
                sprite.centre[axis] = mix([first.centroid[axis], last.centroid[axis]]);
            }
        }
        if first.area == 0 || last.area == 0 {
            sprite.scale = [width / widest; 2];
        } else if rigid {
            sprite.scale = [width / (sprite.source.area as f64).sqrt(); 2];
        }
        sprite.claims()
    });
    first.into_iter().zip(last).map(|(a, b)| a + (b - a) * share as f32).collect()
}
