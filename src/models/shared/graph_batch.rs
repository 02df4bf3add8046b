//! Scene graphs as a layout network's inputs.
//!
//! The nodes are all the objects, then one dummy for each graph. The links are all the edges, then
//! one from each object to its dummy.

use rand::seq::IteratorRandom;

use crate::autograd::{Groups, Indices, Tape};
use crate::family::NoiseKey;
use crate::nn::{Batch, Inputs};
use crate::scene::{Graph, Relation};

/// The relation of a link to a dummy.
const IN_IMAGE: usize = Relation::ALL.len();
pub(crate) const LINK_KINDS: usize = IN_IMAGE + 1;

/// The most that a program can take in one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Capacity {
    pub graphs: usize,
    pub objects: usize,
    pub edges: usize,
}

/// Which pairs of objects exchange messages. By default there are no sets of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pairing {
    pub sets: usize,
    /// How many random partners each object has in a set. Without it, all others.
    pub sampled: Option<usize>,
}

impl Pairing {
    pub const ALL: Self = Self { sets: 1, sampled: None };
}

pub(crate) struct GraphInputs<'t> {
    pub node_classes: Indices<'t>,
    pub node_keys: Indices<'t>,
    pub link_kinds: Indices<'t>,
    /// Each link's subject and object.
    pub link_ends: Indices<'t>,
    pub object_nodes: Indices<'t>,
    pub scenes: Groups<'t>,
    /// The pairs that exchange messages: one set for each block, or one for all.
    pub partners: Vec<Indices<'t>>,
}

impl<'t> GraphInputs<'t> {
    pub fn new(tape: &'t Tape, capacity: Capacity, pairing: impl Into<Pairing>) -> Self {
        let objects = tape.rows(capacity.objects);
        let nodes = tape.rows(capacity.objects + capacity.graphs);
        let links = tape.rows(capacity.edges + capacity.objects);
        Self {
            node_classes: tape.indices(nodes, 1, 1),
            node_keys: tape.indices(nodes, 1, 2),
            link_kinds: tape.indices(links, 1, 1),
            link_ends: tape.indices(links, 1, 2),
            object_nodes: tape.indices(objects, 1, 1),
            scenes: Groups(tape.indices(objects, 1, 2)),
            partners: (0..pairing.into().sets).map(|_| tape.indices(objects, 1, 4)).collect(),
        }
    }

    pub fn ports(&self) -> Inputs {
        Inputs::new([
            ("node_classes", self.node_classes),
            ("node_keys", self.node_keys),
            ("link_kinds", self.link_kinds),
            ("link_ends", self.link_ends),
            ("object_nodes", self.object_nodes),
            ("scenes", self.scenes.0),
        ])
        .and(Inputs::numbered("partners", self.partners.clone()))
    }
}

/// The values of [`GraphInputs`].
#[derive(Default)]
pub(crate) struct GraphBatch {
    pub node_classes: Vec<u32>,
    node_keys: Vec<NoiseKey>,
    pub link_kinds: Vec<u32>,
    pub link_ends: Vec<u32>,
    pub object_nodes: Vec<u32>,
    pub scenes: Vec<u32>,
    pub partners: Vec<Vec<u32>>,
}

impl GraphBatch {
    /// The graphs must be valid for a vocabulary of `classes`.
    pub fn new(graphs: &[(&Graph, NoiseKey)], classes: usize, pairing: impl Into<Pairing>) -> Self {
        let Pairing { sets, sampled } = pairing.into();
        let mut batch = Self { partners: vec![Vec::new(); sets], ..Self::default() };
        let mut spans = Vec::new();
        for &(graph, key) in graphs {
            let (first, count) = (batch.node_classes.len(), graph.objects.len());
            for (index, &class) in graph.objects.iter().enumerate() {
                // "The second tree" keeps its noise when other objects come and go.
                let nth = graph.objects[..index].iter().filter(|&&other| other == class).count();
                batch.add_node(class, key.child(class as u64).child(nth as u64));
                batch.object_nodes.push((first + index) as u32);
                batch.scenes.extend([first as u32, count as u32]);
            }
            for edge in &graph.edges {
                batch.add_link(first + edge.subject, edge.relation.index(), first + edge.object);
            }
            for (set, partners) in (0..).zip(&mut batch.partners) {
                partners.extend(partner_masks(count, sampled, key.child(u64::MAX - set)));
            }
            spans.push((first..first + count, key));
        }
        for (objects, key) in spans {
            let dummy = batch.node_classes.len();
            batch.add_node(classes, key.child(classes as u64));
            objects.for_each(|object| batch.add_link(object, IN_IMAGE, dummy));
        }
        batch
    }

    pub fn object_classes(&self) -> &[u32] {
        &self.node_classes[..self.object_nodes.len()]
    }

    pub fn object_keys(&self) -> &[NoiseKey] {
        &self.node_keys[..self.object_nodes.len()]
    }

    /// The edges' ends and relations, without the links to dummies.
    pub fn edges(&self) -> [&[u32]; 2] {
        let edges = self.link_kinds.len() - self.object_nodes.len();
        [&self.link_ends[..2 * edges], &self.link_kinds[..edges]]
    }

    pub fn into_arrays(self) -> Batch {
        Batch::new([
            ("node_classes", self.node_classes),
            ("node_keys", self.node_keys.into_iter().flat_map(NoiseKey::words).collect()),
            ("link_kinds", self.link_kinds),
            ("link_ends", self.link_ends),
            ("object_nodes", self.object_nodes),
            ("scenes", self.scenes),
        ])
        .and(Batch::numbered("partners", self.partners))
    }

    fn add_node(&mut self, class: usize, key: NoiseKey) {
        self.node_classes.push(class as u32);
        self.node_keys.push(key);
    }

    fn add_link(&mut self, subject: usize, kind: usize, object: usize) {
        self.link_kinds.push(kind as u32);
        self.link_ends.extend([subject as u32, object as u32]);
    }
}

/// The masks that [`pair_mean`](crate::autograd::Tensor::pair_mean) takes, for one scene in which
/// each object is the first of a pair with `sampled` others, or with all.
fn partner_masks(
    objects: usize,
    sampled: Option<usize>,
    key: NoiseKey,
) -> impl Iterator<Item = u32> {
    let mut rng = key.rng();
    let mut masks = vec![[0_u64; 2]; objects];
    for first in 0..objects {
        let others = (0..objects).filter(|&other| other != first);
        for second in others.sample(&mut rng, sampled.unwrap_or(objects).min(objects)) {
            masks[first][0] |= 1 << second;
            masks[second][1] |= 1 << first;
        }
    }
    masks.into_iter().flatten().flat_map(|mask| [mask as u32, (mask >> 32) as u32])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampled_pairs_are_the_same_from_both_ends() {
        let words: Vec<u32> = partner_masks(40, Some(3), NoiseKey::new(1)).collect();
        let has = |row: usize, role: usize, j: usize| {
            words[4 * row + 2 * role + j / 32] >> (j % 32) & 1 == 1
        };
        for i in 0..40 {
            assert_eq!((0..40).filter(|&j| has(i, 0, j)).count(), 3);
            assert!(!has(i, 0, i));
            assert!((0..40).all(|j| has(i, 0, j) == has(j, 1, i)));
        }
    }

    #[test]
    fn all_pairs_leave_a_lone_object_without_partners() {
        let masks = |objects| partner_masks(objects, None, NoiseKey::new(1)).collect::<Vec<_>>();
        assert_eq!(masks(1), [0; 4]);
        assert_eq!(masks(3), [6, 0, 6, 0, 5, 0, 5, 0, 3, 0, 3, 0]);
    }
}
