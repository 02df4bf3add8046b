//! One layout out of a new draw, an earlier layout and the pins.
//!
//! The ground comes from one of the two layouts, and is stretched to suit the pins. Everything else
//! is a sprite on top of it: seated where it belongs, or nudged until it is on its pin.

use std::cmp::Reverse;

use super::layers::Layers;
use super::sprite::Sprite;
use super::warp::Warp;
use super::{Role, Steering, seat};
use crate::scene::{Layout, Pin, Region};

/// The most rounds of nudging. The border and other objects hide a part of each move.
const ROUNDS: usize = 12;

type Wishes = Vec<(usize, [f64; 2])>;

pub(super) struct Collage<'a> {
    pub steering: &'a Steering,
    pub drawn: &'a Layers,
    pub earlier: &'a Layers,
}

impl Collage<'_> {
    /// Whether the ground is the earlier one. It is while any of it must stay, or none is redrawn.
    pub fn keeps_ground(&self) -> bool {
        let ground = || self.objects().filter(|&k| self.earlier.is_ground(k));
        let any = |role| ground().any(|k| self.role(k) == role);
        any(Role::Kept) || any(Role::Locked) && !any(Role::Redrawn)
    }

    pub fn assemble(&self) -> Layout {
        let keeps_ground = self.keeps_ground();
        let base = if keeps_ground { self.earlier } else { self.drawn };
        let in_base =
            |k| self.role(k).stays() == keeps_ground && base.is_ground(k) && !self.is_boxed_in(k);
        let ground = if self.objects().any(in_base) {
            base.ground.only(in_base)
        } else {
            base.ground.clone()
        };
        let ground = ground.fill_void();

        let lifted = |k| !in_base(k) || self.role(k) == Role::Locked && self.pin(k).is_free();
        let mut sprites: Vec<_> =
            self.objects().filter(|&k| lifted(k)).filter_map(|k| self.lift(k)).collect();

        let pinned_ground: Vec<_> =
            self.objects().filter(|&k| in_base(k) && !self.pin(k).is_free()).collect();
        let mut wishes: Wishes = Vec::new();
        for &object in &pinned_ground {
            wishes.extend(
                base.regions[object]
                    .into_iter()
                    .flat_map(|region| stretch(region, self.pin(object), ground.size)),
            );
        }
        if !keeps_ground {
            let fixed = sprites.iter().filter(|sprite| self.is_fixed(sprite.object));
            wishes.extend(fixed.flat_map(|sprite| self.make_room(sprite, &ground)));
        }
        let warp = Warp::new(ground.size, &wishes);
        let ground = warp.apply(&ground);
        self.seat(&mut sprites, &ground, &warp);

        let regions = ground.regions();
        let loose =
            pinned_ground.iter().filter_map(|&k| Some(Sprite::lift(&ground, k, regions[k]?)));
        let mut loose: Vec<_> = loose.collect();
        loose.sort_by_key(|sprite| Reverse(sprite.source.area));
        sprites.sort_by_key(|sprite| (self.depth(sprite.object), Reverse(sprite.source.area)));
        self.nudge(&ground.only(|k| !pinned_ground.contains(&k)), loose, sprites)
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
        let region = home.regions()[object]?;
        let mut sprite = Sprite::lift(&home, object, region);
        if !self.pin(object).is_free() {
            sprite.approach(self.pin(object), region, !source.is_ground(object));
        }
        Some(sprite)
    }

    /// How the ground must stretch for a sprite that cannot move to be in its proper surroundings.
    fn make_room(&self, sprite: &Sprite, ground: &Layout) -> Wishes {
        let (object, source) = (sprite.object, self.source(sprite.object));
        if source.is_ground(object) {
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
                    sprite.approach(self.pin(object), seen, !self.source(object).is_ground(object));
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
            (true, _) => (false, depth),
            (false, thing) => (true, u8::from(thing)),
        }
    }

    /// Whether its box holds it clear of both sides, so that it is ground no more.
    fn is_boxed_in(&self, object: usize) -> bool {
        self.pin(object)
            .bounds
            .is_some_and(|[left, _, right, _]| left.min(1.0 - right) > Pin::TOLERANCE)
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

/// Takes the top and bottom of one region to those of another.
fn same_height(from: Option<Region>, to: Option<Region>) -> Wishes {
    let edges = from.zip(to).map(|(from, to)| [0, 1].map(|k| [from.span(1)[k], to.span(1)[k]]));
    edges.into_iter().flatten().map(|knot| (1, knot)).collect()
}

/// Where the edges of a part of the ground must go for it to be about on its pin.
fn stretch(region: Region, pin: Pin, side: usize) -> Wishes {
    let touches = [0, 1].map(|axis| region.touches(axis, side));
    let free_axes = touches.iter().filter(|&&ends| ends != [true; 2]).count().max(1);
    let side = side as f64;
    let growth = pin.size.map_or(1.0, |size| size * side * side / region.area as f64);
    let scale = growth.powf(1.0 / free_axes as f64);
    let wishes = |axis: usize| {
        let (edges, centroid) = (region.span(axis), region.centroid[axis]);
        let at = pin.at.map(|at| at[axis] * side);
        // It grows from the border that it touches, or else moves and grows about its centroid.
        let from_border = |border: f64| {
            let scale = at.map_or(scale, |at| (at - border) / (centroid - border));
            edges.map(|edge| border + (edge - border) * scale)
        };
        let goals = match (pin.bounds, touches[axis]) {
            (Some(bounds), _) => [bounds[axis] * side, bounds[axis + 2] * side],
            (_, [true, _]) => from_border(0.0),
            (_, [_, true]) => from_border(side),
            _ => edges.map(|edge| at.unwrap_or(centroid) + (edge - centroid) * scale),
        };
        [0, 1].map(|end| (axis, [edges[end], goals[end]]))
    };
    [wishes(0), wishes(1)].concat()
}
