//! Running a network of graphs on batches of any size.

use super::graph_batch::Capacity;
use crate::error::Result;
use crate::family::NoiseKey;
use crate::scene::{Graph, SoftLayout};

/// A graph's own size picks its program, so its layout is the same, to the bit, in any batch.
const CAPACITIES: [Capacity; 2] = [
    Capacity { graphs: 16, objects: 16, edges: 64 },
    Capacity { graphs: 4, objects: Graph::MAX_OBJECTS, edges: Graph::MAX_EDGES },
];

/// A model's programs for each capacity, built when first needed.
pub(crate) struct Tiers<P>([Option<P>; CAPACITIES.len()]);

impl<P> Tiers<P> {
    pub fn new() -> Self {
        Self([const { None }; _])
    }

    /// A layout of that `size` for each graph. `draw` gives the planes of all objects of a batch.
    pub fn sample(
        &mut self,
        mut graphs: &[(&Graph, NoiseKey)],
        size: usize,
        build: impl Fn(Capacity) -> Result<P>,
        draw: impl Fn(&mut P, &[(&Graph, NoiseKey)]) -> Result<Vec<f32>>,
    ) -> Result<Vec<SoftLayout>> {
        let mut layouts = Vec::with_capacity(graphs.len());
        while let Some((first, _)) = graphs.first() {
            let (batch, tier);
            ((batch, graphs), tier) = (graphs.split_at(batch_length(graphs)), self::tier(first));
            let programs = self.0[tier].take().map_or_else(|| build(CAPACITIES[tier]), Ok)?;
            let mut values = draw(self.0[tier].insert(programs), batch)?.into_iter();
            layouts.extend(batch.iter().map(|(graph, _)| {
                let objects = graph.objects.len();
                let values = values.by_ref().take(objects * size * size).collect();
                SoftLayout { size, objects, values }
            }));
        }
        Ok(layouts)
    }
}

fn tier(graph: &Graph) -> usize {
    let small = CAPACITIES[0];
    usize::from(graph.objects.len() > small.objects || graph.edges.len() > small.edges)
}

/// How many of the first graphs can share a run. It is at least one.
fn batch_length(graphs: &[(&Graph, NoiseKey)]) -> usize {
    let first_tier = tier(graphs[0].0);
    let capacity = CAPACITIES[first_tier];
    let (mut objects, mut edges) = (0, 0);
    let fitting = graphs.iter().take(capacity.graphs).take_while(|(graph, _)| {
        objects += graph.objects.len();
        edges += graph.edges.len();
        tier(graph) == first_tier && objects <= capacity.objects && edges <= capacity.edges
    });
    fitting.count()
}
