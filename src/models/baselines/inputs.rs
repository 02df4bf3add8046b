//! Scene graphs as a baseline's inputs.
//!
//! A scene's *members* are its objects and then its dummy, which stands for the whole picture.
//! After the graph network, every tensor has one row for each member of each scene.

use crate::autograd::{Groups, Indices, Tape, Tensor};
use crate::family::NoiseKey;
use crate::gpu::Extent;
use crate::models::shared::graph_batch::{Capacity, GraphBatch, GraphInputs, Pairing};
use crate::nn::{Batch, Inputs};
use crate::scene::{Graph, Region};

/// Roughly where an object is to be, which Grid2Im can be told. All are shares of the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The x and y of its centroid, each rounded to one of 5 steps.
    pub center: [f32; 2],
    /// The area of its box, rounded to one of 10 steps.
    pub area: f32,
}

const AREA_STEPS: usize = 10;
const GRID_STEPS: usize = 5;
const ATTRIBUTES: usize = (AREA_STEPS + GRID_STEPS * GRID_STEPS).next_multiple_of(4);

impl Placement {
    const WHOLE: Self = Self { center: [0.5; 2], area: 1.0 };

    /// That of a region in a layout whose side is `size`.
    pub fn of(region: &Region, size: usize) -> Self {
        let side = size as f32;
        Self {
            center: region.centroid.map(|at| at as f32 / side),
            area: (region.width() * region.height()) as f32 / side.powi(2),
        }
    }

    /// The two attributes that it sets: a size, and a cell of the grid.
    fn attributes(self) -> [usize; 2] {
        let step =
            |share: f32, steps| (share.clamp(0.0, 1.0) * (steps - 1) as f32).round() as usize;
        let [column, row] = self.center.map(|share| step(share, GRID_STEPS));
        [step(self.area, AREA_STEPS), AREA_STEPS + GRID_STEPS * row + column]
    }
}

/// One scene to draw.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub graph: &'a Graph,
    pub key: NoiseKey,
    /// One for each object, if they are known.
    pub placements: Option<&'a [Placement]>,
}

pub(super) struct SceneInputs<'t> {
    pub graph: GraphInputs<'t>,
    /// The classes, without the dummy's.
    pub class_count: usize,
    /// Each node's size and location, as floats.
    pub attributes: Indices<'t>,
    /// Each member's node.
    pub nodes: Indices<'t>,
    pub classes: Indices<'t>,
    /// Each member's class, as floats.
    pub one_hot: Indices<'t>,
}

impl<'t> SceneInputs<'t> {
    pub fn new(tape: &'t Tape, capacity: Capacity, class_count: usize) -> Self {
        let graph = GraphInputs::new(tape, capacity, Pairing::default());
        let rows = graph.node_classes.shape().rows;
        let [attributes, nodes, classes, one_hot] =
            [ATTRIBUTES, 1, 1, one_hot_width(class_count)].map(|n| tape.indices(rows, 1, n));
        Self { graph, class_count, attributes, nodes, classes, one_hot }
    }

    /// The number of nodes, and so of members.
    pub fn rows(&self) -> Extent {
        self.nodes.shape().rows
    }

    pub fn ports(&self) -> Inputs {
        let Self { attributes, nodes, classes, one_hot, .. } = *self;
        let own = [
            ("attributes", attributes),
            ("nodes", nodes),
            ("classes", classes),
            ("one_hot", one_hot),
        ];
        Inputs::new(own).and(self.graph.ports())
    }

    /// The graphs must be valid for a vocabulary of `class_count`.
    pub fn arrays(scenes: &[Scene], class_count: usize) -> Batch {
        let graphs: Vec<_> = scenes.iter().map(|scene| (scene.graph, scene.key)).collect();
        let batch = GraphBatch::new(&graphs, class_count, Pairing::default());

        // Among the nodes, all objects come before the dummies.
        let (mut objects, dummies) = (0.., batch.object_nodes.len()..);
        let mut nodes = Vec::new();
        for (scene, dummy) in scenes.iter().zip(dummies) {
            nodes.extend(objects.by_ref().take(scene.graph.objects.len()).chain([dummy]));
        }
        let placements = scenes.iter().flat_map(|scene| {
            let members = 0..=scene.graph.objects.len();
            members.map(|k| scene.placements.map(|all| *all.get(k).unwrap_or(&Placement::WHOLE)))
        });

        let width = one_hot_width(class_count);
        let [mut attributes, mut one_hot] = [ATTRIBUTES, width].map(|n| vec![0; nodes.len() * n]);
        for (member, (&node, placement)) in nodes.iter().zip(placements).enumerate() {
            one_hot[member * width + batch.node_classes[node] as usize] = 1_f32.to_bits();
            for attribute in placement.into_iter().flat_map(Placement::attributes) {
                attributes[node * ATTRIBUTES + attribute] = 1_f32.to_bits();
            }
        }
        let classes = nodes.iter().map(|&node| batch.node_classes[node]).collect();
        let nodes = nodes.into_iter().map(|node| node as u32).collect();
        let own = [
            ("attributes", attributes),
            ("nodes", nodes),
            ("classes", classes),
            ("one_hot", one_hot),
        ];
        Batch::new(own).and(batch.into_arrays())
    }
}

fn one_hot_width(class_count: usize) -> usize {
    (class_count + 1).next_multiple_of(4)
}

/// Says which members share a picture, and what noise it has.
pub(super) struct Canvas<'t> {
    scenes: Groups<'t>,
    pub keys: Indices<'t>,
}

impl<'t> Canvas<'t> {
    pub fn new(tape: &'t Tape, members: Extent, scenes: usize) -> Self {
        Self { scenes: Groups(tape.indices(members, 1, 2)), keys: tape.indices(scenes, 1, 2) }
    }

    /// For each scene, the sum of its members' planes, each times the member's vector.
    pub fn compose(&self, planes: Tensor<'t>, vectors: Tensor<'t>) -> Tensor<'t> {
        planes.compose(vectors, self.scenes, self.keys.shape().rows)
    }

    pub fn ports(&self) -> Inputs {
        Inputs::new([("groups", self.scenes.0), ("keys", self.keys)])
    }

    pub fn arrays(scenes: &[Scene]) -> Batch {
        let mut groups = Vec::new();
        for scene in scenes {
            let members = scene.graph.objects.len() + 1;
            groups.extend([groups.len() as u32 / 2, members as u32].repeat(members));
        }
        Batch::new([
            ("groups", groups),
            ("keys", scenes.iter().flat_map(|scene| scene.key.words()).collect()),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_grouped_by_scene_while_attributes_follow_the_nodes() {
        let graphs = [vec![2, 0], vec![1]].map(|objects| Graph { objects, edges: Vec::new() });
        let corner = [Placement { center: [0.9, -3.0], area: 0.1 }];
        let scenes = [(&graphs[0], None), (&graphs[1], Some(&corner[..]))]
            .map(|(graph, placements)| Scene { graph, key: NoiseKey::new(0), placements });
        let batch = SceneInputs::arrays(&scenes, 3).and(Canvas::arrays(&scenes));
        let array = |name| batch.get(name).unwrap().as_slice();
        let set = |words: &[u32], width: usize| -> Vec<_> {
            (0..words.len())
                .filter(|&at| words[at] != 0)
                .map(|at| (at / width, at % width))
                .collect()
        };
        assert_eq!(
            set(array("attributes"), ATTRIBUTES),
            [(2, 1), (2, 10 + 4), (4, 9), (4, 10 + 12)]
        );
        assert_eq!(["nodes", "classes"].map(array), [[0, 1, 3, 2, 4], [2, 0, 3, 1, 3]]);
        assert_eq!(set(array("one_hot"), 4), [(0, 2), (1, 0), (2, 3), (3, 1), (4, 3)]);
        assert_eq!(array("groups"), [0, 3, 0, 3, 0, 3, 3, 2, 3, 2]);
    }
}
