//! What the sketcher and the inker are given. Their graphs have no dummy nodes.

use std::f32::consts::PI;

use super::{Code, Sketch};
use crate::autograd::{Groups, Indices, Tape};
use crate::models::shared::graph_batch::{Capacity, GraphBatch};
use crate::nn::{Batch, Inputs, words};

/// What the sketcher is told of an object, beside its class and relations. The first two let it
/// learn from samples whose likes nobody asks it for, since they are off when it is used.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints {
    /// Whether it is a thing that the data's usual filter drops for its size.
    pub is_tiny: bool,
    /// The share of its scene's side that was cropped away.
    pub cropped: f32,
    /// The objects in its graph.
    pub objects: usize,
    /// How far its code has come, from noise at 0 to a sketch at 1.
    pub time: f32,
}

impl Hints {
    const VALUES: usize = 12;

    fn values(self) -> impl Iterator<Item = f32> {
        let Self { is_tiny, cropped, objects, time } = self;
        let waves = (1..=4).flat_map(move |k| <[f32; 2]>::from((k as f32 * PI * time).sin_cos()));
        [is_tiny.into(), 4.0 * cropped, 2.0 / objects as f32, 2.0 * time - 1.0]
            .into_iter()
            .chain(waves)
    }
}

/// The objects of a batch of scenes.
#[derive(Clone, Copy)]
pub(crate) struct Objects<'t> {
    pub classes: Indices<'t>,
    pub scenes: Groups<'t>,
    pub partners: Indices<'t>,
    pub codes: Indices<'t>,
}

impl<'t> Objects<'t> {
    fn new(tape: &'t Tape, capacity: usize) -> Self {
        let rows = tape.rows(capacity);
        let [classes, scenes, partners, codes] =
            [1, 2, 4, Sketch::VALUES].map(|width| tape.indices(rows, 1, width));
        Self { classes, scenes: Groups(scenes), partners, codes }
    }

    fn ports(self) -> Inputs {
        let Self { classes, scenes, partners, codes } = self;
        Inputs::new([
            ("classes", classes),
            ("scenes", scenes.0),
            ("partners", partners),
            ("codes", codes),
        ])
    }

    fn arrays(batch: &GraphBatch, codes: &[Code]) -> Batch {
        Batch::new([
            ("classes", batch.object_classes()),
            ("scenes", &batch.scenes),
            ("partners", &batch.partners[0]),
        ])
        .with("codes", words(codes.as_flattened()))
    }
}

pub(crate) struct SketcherInputs<'t> {
    pub objects: Objects<'t>,
    pub hints: Indices<'t>,
    /// Each edge's subject and object.
    pub ends: Indices<'t>,
    pub relations: Indices<'t>,
}

impl<'t> SketcherInputs<'t> {
    pub fn new(tape: &'t Tape, capacity: Capacity) -> Self {
        let (objects, edges) = (Objects::new(tape, capacity.objects), tape.rows(capacity.edges));
        let hints = tape.indices(objects.classes.shape().rows, 1, Hints::VALUES);
        Self {
            objects,
            hints,
            ends: tape.indices(edges, 1, 2),
            relations: tape.indices(edges, 1, 1),
        }
    }

    pub fn ports(&self) -> Inputs {
        let own = [("hints", self.hints), ("ends", self.ends), ("relations", self.relations)];
        self.objects.ports().and(Inputs::new(own))
    }

    pub fn arrays(batch: &GraphBatch, codes: &[Code], hints: &[Hints]) -> Batch {
        let hints: Vec<_> = hints.iter().flat_map(|hints| hints.values()).collect();
        let [ends, relations] = batch.edges();
        Objects::arrays(batch, codes)
            .with("hints", words(&hints))
            .with("ends", ends)
            .with("relations", relations)
    }
}

pub(crate) struct InkerInputs<'t> {
    pub objects: Objects<'t>,
    pub keys: Indices<'t>,
}

impl<'t> InkerInputs<'t> {
    pub fn new(tape: &'t Tape, capacity: Capacity) -> Self {
        let objects = Objects::new(tape, capacity.objects);
        Self { objects, keys: tape.indices(objects.classes.shape().rows, 1, 2) }
    }

    pub fn ports(&self) -> Inputs {
        self.objects.ports().with("keys", self.keys)
    }

    pub fn arrays(batch: &GraphBatch, codes: &[Code]) -> Batch {
        let keys: Vec<_> = batch.object_keys().iter().flat_map(|key| key.words()).collect();
        Objects::arrays(batch, codes).with("keys", keys)
    }
}
