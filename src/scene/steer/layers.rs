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
    grounds: Vec<bool>,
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
        let meets_border = |region: &Option<Region>| {
            region.is_some_and(|r| (0..2).any(|axis| r.touches(axis, whole.size).contains(&true)))
        };
        let in_stuff = stuff.regions();
        let ground = stuff.only(|object| meets_border(&in_stuff[object])).fill_void();
        let in_ground = ground.regions();
        let regions = (0..things.len()).map(|k| in_ground[k].or(in_stuff[k]).or(in_whole[k]));
        let regions = regions.collect();
        let grounds = in_ground.iter().map(Option::is_some).collect();
        Self { whole, stuff, ground, things, grounds, regions }
    }

    pub fn is_thing(&self, object: usize) -> bool {
        self.things[object]
    }

    pub fn is_ground(&self, object: usize) -> bool {
        self.grounds[object]
    }

    /// The layout that shows most of an object.
    pub fn home(&self, object: usize) -> &Layout {
        match (self.things[object], self.grounds[object]) {
            (true, _) => &self.whole,
            (_, true) => &self.ground,
            _ => &self.stuff,
        }
    }
}
