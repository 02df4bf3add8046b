//! A layout taken apart into what lies behind and what stands in front.

use crate::scene::{Layout, Region, Vocabulary};

/// Stuff that meets the border is *ground*, which stretches. Things, and islands of stuff, are
/// *figures*, which move whole.
pub(super) struct Layers {
    whole: Layout,
    /// The stuff alone, closed behind the things.
    pub stuff: Layout,
    /// The ground alone, closed behind the figures.
    pub ground: Layout,
    things: Vec<bool>,
    /// Each object's region in its [`home`](Self::home).
    pub regions: Vec<Option<Region>>,
}

impl Layers {
    pub fn new(whole: Layout, vocabulary: &Vocabulary) -> Self {
        let is_thing = |&class: &usize| vocabulary.classes().get(class).is_some_and(|c| c.thing);
        let mut things: Vec<_> = whole.classes.iter().map(is_thing).collect();
        let in_whole = whole.regions();
        // Something must lie behind the rest.
        let visible = (0..things.len()).filter_map(|k| Some((!things[k], in_whole[k]?.area, k)));
        if let Some((_, _, backmost)) = visible.max() {
            things[backmost] = false;
        }
        let stuff = whole.only(|object| !things[object]).fill_void();
        let in_stuff = stuff.regions();
        let regions = (0..things.len()).map(|k| if things[k] { in_whole[k] } else { in_stuff[k] });
        let regions = regions.collect();
        let mut layers = Self { ground: stuff.clone(), whole, stuff, things, regions };
        layers.ground = layers.stuff.only(|object| layers.is_ground(object)).fill_void();
        layers
    }

    pub fn is_thing(&self, object: usize) -> bool {
        self.things[object]
    }

    pub fn is_ground(&self, object: usize) -> bool {
        let meets_border = |region: Region| {
            (0..2).any(|axis| region.touches(axis, self.whole.size).contains(&true))
        };
        !self.things[object] && self.regions[object].is_some_and(meets_border)
    }

    /// The layout that shows most of an object.
    pub fn home(&self, object: usize) -> &Layout {
        if self.things[object] { &self.whole } else { &self.stuff }
    }
}
