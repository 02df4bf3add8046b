//! One layout out of a new draw, an earlier layout and the pins.
//!
//! The ground comes from one of the two layouts, and is stretched to suit the pins. Everything else
//! is a sprite on top of it: seated where it belongs, or nudged until it is on its pin.

use std::cmp::Reverse;

use super::layers::Layers;
use super::sprite::Sprite;
use super::warp::{Warp, Wishes, same_height, stretch};
use super::{Role, Steering, seat};
use crate::scene::{Layout, Pin};

/// The most rounds of nudging. The border and other objects hide a part of each move.
const ROUNDS: usize = 12;
/// A move across that stretching would distort too much, as a share of the side.
const FAR_ACROSS: f64 = 0.2;

pub(super) struct Collage<'a> {
    pub steering: &'a Steering,
    pub drawn: &'a Layers,
    pub earlier: &'a Layers,
    /// Objects to move whole and in front, as things are, since nothing gentler got them to their pins.
    pub forced: &'a [usize],
}

impl Collage<'_> {
    /// Whether the ground is the earlier one: some of it is kept, or it is locked and none is redrawn.
    pub fn keeps_ground(&self) -> bool {
        let any = |role| self.objects().any(|k| self.earlier.is_ground(k) && self.role(k) == role);
        any(Role::Kept) || any(Role::Locked) && !any(Role::Redrawn)
    }

    pub fn assemble(&self) -> Layout {
        let base = if self.keeps_ground() { self.earlier } else { self.drawn };
        let (members, mut lifted): (Vec<_>, Vec<_>) =
            self.objects().partition(|&k| self.is_member(k));
        let (pinned, firm): (Vec<_>, Vec<_>) =
            members.iter().partition(|&&k| !self.pin(k).is_free());
        lifted.extend(firm.iter().filter(|&&k| self.role(k) == Role::Locked));
        let mut sprites: Vec<_> = lifted.into_iter().filter_map(|k| self.lift(k)).collect();

        let open = base.ground.only(|k| members.is_empty() || members.contains(&k));
        let stretches = |&k: &usize| Some(stretch(base.regions[k]?, self.pin(k), open.size));
        let mut wishes: Wishes = pinned.iter().filter_map(stretches).flatten().collect();
        if !self.keeps_ground() {
            let closed = open.fill_void();
            let fixed = sprites.iter().filter(|sprite| self.is_fixed(sprite.object));
            wishes.extend(fixed.flat_map(|sprite| self.make_room(sprite, &closed)));
        }
        let warp = Warp::new(open.size, &wishes);
        let ground = self.close(warp.apply(&open), &members);
        self.seat(&mut sprites, &ground, &warp);

        let regions = ground.regions();
        let loosen = |&k: &usize| Some(Sprite::lift(&ground, k, regions[k]?));
        let mut loose: Vec<_> = pinned.iter().filter_map(loosen).collect();
        loose.sort_by_key(|sprite| Reverse(sprite.source.area));
        sprites.sort_by_key(|sprite| (self.depth(sprite.object), Reverse(sprite.source.area)));
        self.nudge(&ground.only(|k| !pinned.contains(&k)), loose, sprites)
    }

    /// Whether it is a part of the result's ground. A pin can take it out of that: a box that is
    /// clear of its border, or a place further across than the ground would stretch.
    fn is_member(&self, object: usize) -> bool {
        let (source, pin) = (self.source(object), self.pin(object));
        let Some(region) = source.regions[object].filter(|_| source.is_ground(object)) else {
            return false;
        };
        let side = source.ground.size;
        let boxed_in = |bounds: [f64; 4]| {
            (0..2).any(|axis| {
                let gaps = [bounds[axis], 1.0 - bounds[axis + 2]];
                let mut ends = region.touches(axis, side).into_iter().zip(gaps);
                ends.any(|(touches, gap)| touches && gap > Pin::TOLERANCE)
            })
        };
        let far = |[x, _]: [f64; 2]| (x - region.centroid[0] / side as f64).abs() > FAR_ACROSS;
        let leaves = self.forced.contains(&object)
            || pin.bounds.is_some_and(boxed_in)
            || pin.at.is_some_and(far) && region.touches(0, side) != [true; 2];
        !leaves && self.role(object).stays() == self.keeps_ground()
    }

    /// Fills the ground's gaps: as they were earlier where that can be, so that a locked object
    /// keeps its neighbours, and else from the nearest of its `members`.
    fn close(&self, mut ground: Layout, members: &[usize]) -> Layout {
        let earlier = self.earlier.ground.only(|k| members.contains(&k));
        let gaps = ground.owners.iter_mut().zip(earlier.owners).filter(|(owner, _)| **owner == 0);
        gaps.for_each(|(owner, earlier)| *owner = earlier);
        ground.fill_void()
    }

    /// The object as a sprite, at about the place and size of its pin.
    fn lift(&self, object: usize) -> Option<Sprite> {
        let source = self.source(object);
        let mut home = source.home(object).clone();
        if self.role(object) == Role::Redrawn && source.is_ground(object) {
            // A new outline at the old height, since its neighbours stay at theirs.
            let wishes = same_height(source.regions[object], self.earlier.regions[object]);
            home = Warp::new(home.size, &wishes).apply(&home);
        }
        if self.forced.contains(&object) && source.regions[object].is_none() {
            home.paint(object, &disc(home.size));
        }
        let region = home.regions()[object]?;
        let mut sprite = Sprite::lift(&home, object, region);
        if !self.pin(object).is_free() {
            sprite.approach(self.pin(object), region, self.is_rigid(object));
        }
        Some(sprite)
    }

    /// How the ground must stretch for a sprite that cannot move to be in its proper surroundings.
    fn make_room(&self, sprite: &Sprite, ground: &Layout) -> Wishes {
        let (object, source) = (sprite.object, self.source(sprite.object));
        if source.is_ground(object) && sprite.source.touches(1, ground.size) != [false; 2] {
            return same_height(self.drawn.regions[object], Some(sprite.source));
        }
        let shift = seat::shift(sprite, &source.ground, ground, self.steering.prompt.graph());
        let wishes = |axis: usize| sprite.span(axis).map(|edge| (axis, [edge + shift[axis], edge]));
        [wishes(0), wishes(1)].concat()
    }

    /// Lets the sprites that can move follow the ground, and finds the new ones their places.
    fn seat(&self, sprites: &mut [Sprite], ground: &Layout, warp: &Warp) {
        sprites.sort_by_key(|s| (self.is_seeking(s.object), Reverse(s.source.area)));
        let mut canvas = ground.clone();
        for sprite in sprites {
            let (object, start) = (sprite.object, sprite.centre);
            if !self.is_fixed(object) {
                let followed = warp.moved(start);
                for axis in 0..2 {
                    if sprite.source.touches(axis, ground.size) == [false; 2] {
                        sprite.centre[axis] += (followed[axis] - start[axis]).round();
                    }
                }
            }
            if self.is_seeking(object) {
                let graph = self.steering.prompt.graph();
                let shift = seat::shift(sprite, &self.drawn.stuff, &canvas, graph);
                sprite.centre = [0, 1].map(|axis| sprite.centre[axis] + shift[axis]);
            }
            if sprite.centre != start {
                sprite.refresh();
            }
            sprite.paint(&mut canvas);
        }
    }

    /// Paints the `loose` parts of the ground onto the `firm` ones and the sprites over both, and
    /// corrects what is pinned by what shows of it.
    fn nudge(&self, firm: &Layout, mut loose: Vec<Sprite>, mut sprites: Vec<Sprite>) -> Layout {
        let half_pixel = 0.5 / firm.size as f64;
        let mut best = (f64::INFINITY, firm.clone());
        for round in 0..ROUNDS {
            let mut canvas = firm.clone();
            loose.iter().for_each(|sprite| sprite.paint(&mut canvas));
            canvas = canvas.fill_void();
            sprites.iter().for_each(|sprite| sprite.paint(&mut canvas));

            let regions = canvas.regions();
            let misses: Vec<_> =
                self.objects().map(|k| self.pin(k).miss(regions[k], firm.size).min(1.0)).collect();
            let total = misses.iter().sum();
            if total < best.0 {
                best = (total, canvas);
            }
            if round + 1 == ROUNDS || misses.iter().all(|&miss| miss <= half_pixel) {
                break;
            }
            for sprite in loose.iter_mut().chain(&mut sprites) {
                let object = sprite.object;
                if let Some(seen) = regions[object].filter(|_| misses[object] > half_pixel) {
                    sprite.approach(self.pin(object), seen, self.is_rigid(object));
                }
            }
        }
        best.1
    }

    /// Sprites are painted from the least depth on.
    fn depth(&self, object: usize) -> (bool, u8) {
        let source = self.source(object);
        let depth = match self.role(object) {
            _ if !self.pin(object).is_free() => 3,
            Role::Redrawn => 0,
            Role::Kept | Role::Locked => 1,
            Role::New => 2,
        };
        match (source.is_ground(object), source.is_thing(object)) {
            _ if self.forced.contains(&object) => (true, 1),
            (true, _) => (false, depth),
            (false, thing) => (true, u8::from(thing)),
        }
    }

    fn is_rigid(&self, object: usize) -> bool {
        self.forced.contains(&object) || !self.source(object).is_ground(object)
    }

    fn is_fixed(&self, object: usize) -> bool {
        let Pin { at, bounds, .. } = self.steering.prompt.pins[object];
        match self.role(object) {
            _ if at.is_some() || bounds.is_some() => true,
            Role::Locked => true,
            Role::Kept => !self.keeps_ground(),
            Role::New | Role::Redrawn => false,
        }
    }

    fn is_seeking(&self, object: usize) -> bool {
        !self.role(object).stays() && !self.is_fixed(object)
    }

    fn source(&self, object: usize) -> &Layers {
        if self.role(object).stays() { self.earlier } else { self.drawn }
    }

    fn objects(&self) -> std::ops::Range<usize> {
        0..self.steering.roles.len()
    }

    fn role(&self, object: usize) -> Role {
        self.steering.roles[object]
    }

    /// The object's pin, if that is yet to be reached.
    fn pin(&self, object: usize) -> Pin {
        let pin = self.steering.prompt.pins[object];
        let settled = self.role(object).stays() && pin == self.steering.settled[object];
        if settled { Pin::default() } else { pin }
    }
}

/// The claims of a small disc, which stands in for a pinned object that the model did not show.
fn disc(side: usize) -> Vec<f32> {
    let offset = |pixel: usize| (pixel as f32 + 0.5) / side as f32 - 0.5;
    (0..side * side).map(|at| 0.06 - offset(at % side).hypot(offset(at / side))).collect()
}
