//! One object, lifted out of its layout so that it can move by itself.

use std::sync::OnceLock;

use crate::scene::field::Field;
use crate::scene::resample::centres;
use crate::scene::{Layout, Pin, Region};

/// A tilt of 1 would outweigh the distance from the outline, and flood the layout.
const MOST_TILT: f64 = 0.9;
/// A centroid nearer to the border than this share of the side would leave nothing to see.
const BORDER: f64 = 0.015;

#[derive(Clone)]
pub(super) struct Sprite {
    pub object: usize,
    /// Where it was.
    pub source: Region,
    /// Where the source's centroid goes.
    pub centre: [f64; 2],
    pub scale: [f64; 2],
    /// How far the outline moves outwards.
    growth: f64,
    /// How much further it does so for each pixel across and down. That shifts the weight of an
    /// object that spans the layout, which a move would not.
    tilt: [f64; 2],
    field: Field,
    softened: OnceLock<Field>,
    /// As [`claims`](Self::claims) last gave them.
    claims: Vec<f32>,
}

impl Sprite {
    pub fn lift(layout: &Layout, object: usize, source: Region) -> Self {
        let field = Field::of_owner(layout, object as u8 + 1);
        let (centre, claims) = (source.centroid, field.values.clone());
        Self {
            object,
            source,
            centre,
            scale: [1.0; 2],
            growth: 0.0,
            tilt: [0.0; 2],
            field,
            softened: OnceLock::new(),
            claims,
        }
    }

    /// Where a point of the source goes, along one axis.
    pub fn moved(&self, axis: usize, place: f64) -> f64 {
        self.centre[axis] + (place - self.source.centroid[axis]) * self.scale[axis]
    }

    /// Where its box's edges go, along one axis. They may be outside the layout.
    pub fn span(&self, axis: usize) -> [f64; 2] {
        self.source.span(axis).map(|edge| self.moved(axis, edge))
    }

    /// Its claim to each pixel, which is positive inside it.
    pub fn claims(&self) -> Vec<f32> {
        let places = centres(self.field.side, self.field.side);
        let offsets = |axis: usize| places.iter().map(move |place| place - self.centre[axis]);
        let [columns, rows] = [0, 1].map(|axis| {
            let source = |offset| self.source.centroid[axis] + offset / self.scale[axis];
            offsets(axis).map(source).collect::<Vec<_>>()
        });
        let mut claims = if self.scale[0].max(self.scale[1]) > 1.25 {
            self.softened.get_or_init(|| self.field.softened()).sampled(&columns, &rows)
        } else {
            self.field.sampled(&columns, &rows)
        };
        for (row, down) in claims.chunks_mut(places.len()).zip(offsets(1)) {
            for (claim, across) in row.iter_mut().zip(offsets(0)) {
                *claim += (self.growth + self.tilt[0] * across + self.tilt[1] * down) as f32;
            }
        }
        claims
    }

    /// Makes [`paint`](Self::paint) show the changes so far.
    pub fn refresh(&mut self) {
        self.claims = self.claims();
    }

    pub fn paint(&self, canvas: &mut Layout) {
        canvas.paint(self.object, &self.claims);
    }

    /// One step towards `pin`, given what is `seen` of it now. A `rigid` sprite keeps its shape.
    pub fn approach(&mut self, pin: Pin, seen: Region, rigid: bool) {
        let side = self.field.side as f64;
        if let Some(bounds) = pin.bounds {
            for axis in 0..2 {
                let [low, high] = [bounds[axis] * side, bounds[axis + 2] * side];
                let [start, end] = seen.span(axis);
                let ratio = (high - low).max(1.0) / (end - start);
                self.scale[axis] *= ratio;
                self.centre[axis] = low + (self.centre[axis] - start) * ratio;
            }
        }
        // A tilt adds more than it takes, so a band between two others comes with a hold on its area.
        let floats = (0..2).any(|axis| self.source.touches(axis, self.field.side) == [false; 2]);
        let held = (floats && self.tilt != [0.0; 2]).then_some(self.source.area as f64);
        if let Some(wanted) = pin.size.map(|size| (size * side * side).max(1.0)).or(held) {
            let area = seen.area as f64;
            if rigid {
                self.scale = self.scale.map(|scale| scale * (wanted / area).sqrt());
            } else {
                let outline = self.claims.iter().filter(|claim| claim.abs() < 1.0).count() / 2;
                self.growth += (wanted - area) / (outline as f64).max(side);
            }
        }
        for (axis, at) in pin.at.into_iter().flatten().enumerate() {
            let error = at.clamp(BORDER, 1.0 - BORDER) * side - seen.centroid[axis];
            if !rigid && self.source.touches(axis, self.field.side) == [true; 2] {
                // A band's centroid moves by tilt * side³ / (12 * area) for each tilted edge.
                let step = 8.0 * error * seen.area as f64 / side.powi(3);
                self.tilt[axis] = (self.tilt[axis] + step).clamp(-MOST_TILT, MOST_TILT);
            } else {
                self.centre[axis] += error;
            }
        }
        self.refresh();
    }
}
