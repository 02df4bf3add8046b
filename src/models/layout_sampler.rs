//! Running a layout model.

use super::layout_folding::fold_norms;
use super::{Capacity, GraphBatch, GraphInputs, LayoutArchitecture, LayoutModel, NoiseKey, Norms};
use crate::autograd::{IndexPort, Port, Precision, Tape};
use crate::error::Result;
use crate::gpu::{Gpu, Program};
use crate::nn::{Mode, Weights};
use crate::scene::{Graph, SoftLayout, Vocabulary};

/// A graph's own size picks its program, so its layout is the same, to the bit, in any batch.
const CAPACITIES: [Capacity; 2] = [
    Capacity { graphs: 16, objects: 16, edges: 64 },
    Capacity { graphs: 4, objects: Graph::MAX_OBJECTS, edges: Graph::MAX_EDGES },
];

/// Draws soft layouts from a layout model.
pub struct LayoutSampler {
    gpu: Gpu,
    architecture: LayoutArchitecture,
    vocabulary: Vocabulary,
    weights: Weights,
    /// One for each capacity, built when first needed.
    runners: [Option<Runner>; CAPACITIES.len()],
}

struct Runner {
    program: Program,
    inputs: Vec<IndexPort>,
    layouts: Port,
}

impl LayoutSampler {
    /// Prepares `model` to run on `gpu`.
    pub fn new(gpu: &Gpu, model: LayoutModel) -> Result<Self> {
        let LayoutModel { architecture, vocabulary, arrays, .. } = model;
        super::Architecture::validate(&architecture)?;
        let weights = Weights::loaded(fold_norms(arrays));
        Ok(Self {
            gpu: gpu.clone(),
            architecture,
            vocabulary,
            weights,
            runners: Default::default(),
        })
    }

    /// The classes that graphs can use.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// A layout for each graph. The same graph and key always give the same layout.
    pub fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>> {
        graphs.iter().try_for_each(|(graph, _)| graph.validate(&self.vocabulary))?;
        let size = self.architecture.size;
        let mut layouts = Vec::with_capacity(graphs.len());
        let mut rest = graphs;
        while let Some((first, _)) = rest.first() {
            let batch;
            (batch, rest) = rest.split_at(batch_length(rest));
            let inputs = GraphBatch::new(batch, self.vocabulary.len(), &self.architecture);
            let Runner { program, inputs: ports, layouts: output } = self.runner(tier(first))?;
            program.feed(ports, &inputs.into_arrays())?;
            program.run()?;
            let mut values = program.read(*output)?.into_iter();
            layouts.extend(batch.iter().map(|(graph, _)| {
                let objects = graph.objects.len();
                SoftLayout {
                    size,
                    objects,
                    values: values.by_ref().take(objects * size * size).collect(),
                }
            }));
        }
        Ok(layouts)
    }

    fn runner(&mut self, tier: usize) -> Result<&mut Runner> {
        let runner = self.runners[tier].take().map_or_else(|| self.build(CAPACITIES[tier]), Ok)?;
        Ok(self.runners[tier].insert(runner))
    }

    fn build(&self, capacity: Capacity) -> Result<Runner> {
        let tape = Tape::new();
        let inputs = GraphInputs::new(&tape, capacity, &self.architecture);
        let net = self.weights.scope(&tape, Mode::Inference);
        let layouts =
            self.architecture.layouts(&net, &inputs, self.vocabulary.len(), Norms::Folded).port();
        Ok(Runner {
            program: tape.compile(&self.gpu, Precision::Full)?,
            inputs: inputs.ports(),
            layouts,
        })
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
