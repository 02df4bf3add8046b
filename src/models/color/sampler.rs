//! Running COLoR.

use super::LayoutArchitecture;
use super::folding::{Norms, fold_norms};
use crate::autograd::Tape;
use crate::error::Result;
use crate::family::{DrawLayouts, Family, Model, NoiseKey};
use crate::gpu::Gpu;
use crate::models::shared::graph_batch::{GraphBatch, GraphInputs};
use crate::models::shared::graph_sampler::Tiers;
use crate::nn::{Mode, Runner, Weights};
use crate::scene::{Graph, SoftLayout};

struct Sampler {
    gpu: Gpu,
    architecture: LayoutArchitecture,
    classes: usize,
    weights: Weights,
    tiers: Tiers<Runner>,
}

impl Family for LayoutArchitecture {
    type Role = dyn DrawLayouts;

    fn load(gpu: &Gpu, model: Model<Self>) -> Result<Box<dyn DrawLayouts>> {
        Ok(Box::new(Sampler {
            gpu: gpu.clone(),
            architecture: model.architecture,
            classes: model.vocabulary.len(),
            weights: Weights::loaded(fold_norms(model.arrays)),
            tiers: Tiers::new(),
        }))
    }
}

impl DrawLayouts for Sampler {
    fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>> {
        let (architecture, classes) = (&self.architecture, self.classes);
        let build = |capacity| {
            let tape = Tape::new();
            let inputs = GraphInputs::new(&tape, capacity, architecture);
            let net = self.weights.scope(&tape, Mode::Inference);
            let layouts = architecture.layouts(&net, &inputs, classes, Norms::Folded);
            Ok(Runner::new(&self.gpu, inputs.ports(), [layouts])?)
        };
        self.tiers.sample(graphs, architecture.size, build, |runner, batch| {
            let [planes] =
                runner.run(&GraphBatch::new(batch, classes, architecture).into_arrays())?;
            Ok(planes)
        })
    }
}
