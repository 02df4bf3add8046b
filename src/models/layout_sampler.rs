//! Running a layout model.

use rayon::prelude::*;

use super::layout_folding::fold_norms;
use super::runner::Runner;
use super::sketch::SketchSampler;
use super::tracer::Pen;
use super::{Capacity, GraphBatch, GraphInputs, LayoutArchitecture, LayoutModel, NoiseKey, Norms};
use crate::autograd::Tape;
use crate::error::Result;
use crate::gpu::Gpu;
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
    pen: Option<Pen>,
    /// One for each capacity, built when first needed.
    programs: [Option<Programs>; CAPACITIES.len()],
}

enum Programs {
    Direct(Box<Runner>),
    Sketching(Box<SketchSampler>),
}

impl LayoutSampler {
    /// Prepares `model` to run on `gpu`.
    pub fn new(gpu: &Gpu, model: LayoutModel) -> Result<Self> {
        let LayoutModel { architecture, vocabulary, arrays, .. } = model;
        super::Architecture::validate(&architecture)?;
        let pen = architecture.tracer.as_ref().map(|tracer| Pen::new(tracer, &arrays, &vocabulary));
        let weights = Weights::loaded(fold_norms(arrays));
        Ok(Self {
            gpu: gpu.clone(),
            architecture,
            vocabulary,
            weights,
            pen: pen.transpose()?,
            programs: Default::default(),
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
            let values = match self.programs(tier(first))? {
                Programs::Direct(runner) => runner.run(&inputs.into_arrays())?,
                Programs::Sketching(sampler) => sampler.draw(batch, &inputs)?,
            };
            let mut values = values.into_iter();
            layouts.extend(batch.iter().map(|(graph, _)| {
                let objects = graph.objects.len();
                SoftLayout {
                    size,
                    objects,
                    values: values.by_ref().take(objects * size * size).collect(),
                }
            }));
        }
        if let Some(pen) = &self.pen {
            layouts.par_iter_mut().zip(graphs).for_each(|(soft, (graph, key))| {
                // The key's first children are its objects'.
                *soft = (&pen.trace(&soft.harden(&graph.objects), key.child(u64::MAX))).into();
            });
        }
        Ok(layouts)
    }

    fn programs(&mut self, tier: usize) -> Result<&mut Programs> {
        let built = self.programs[tier].take().map_or_else(|| self.build(CAPACITIES[tier]), Ok)?;
        Ok(self.programs[tier].insert(built))
    }

    fn build(&self, capacity: Capacity) -> Result<Programs> {
        let Self { gpu, architecture, weights, .. } = self;
        let classes = self.vocabulary.len();
        if let Some(steps) = architecture.sketch_steps {
            let sampler = SketchSampler::new(gpu, architecture, weights, classes, capacity, steps)?;
            return Ok(Programs::Sketching(sampler.into()));
        }
        let tape = Tape::new();
        let inputs = GraphInputs::new(&tape, capacity, architecture);
        let net = weights.scope(&tape, Mode::Inference);
        let layouts = architecture.layouts(&net, &inputs, classes, Norms::Folded);
        Ok(Programs::Direct(Runner::new(gpu, inputs.ports(), layouts)?.into()))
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
