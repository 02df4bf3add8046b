//! Running a sketching model.

use rayon::prelude::*;

use super::guidance::guide;
use super::tracer::HostTracer;
use super::{
    Code, FINAL_SHARPNESS, Hints, InkerInputs, Sketch, SketchArchitecture, SketcherInputs, noise,
};
use crate::autograd::Tape;
use crate::error::Result;
use crate::family::{DrawLayouts, Family, Model, NoiseKey};
use crate::gpu::Gpu;
use crate::models::shared::graph_batch::{Capacity, GraphBatch, Pairing};
use crate::models::shared::graph_sampler::Tiers;
use crate::models::shared::layers::smoothed;
use crate::nn::{Mode, Runner, Weights};
use crate::scene::{Graph, SoftLayout};

struct Sampler {
    gpu: Gpu,
    architecture: SketchArchitecture,
    classes: usize,
    weights: Weights,
    host: Option<HostTracer>,
    tiers: Tiers<Programs>,
}

impl Family for SketchArchitecture {
    type Role = dyn DrawLayouts;

    fn load(gpu: &Gpu, model: Model<Self>) -> Result<Box<dyn DrawLayouts>> {
        let Model { architecture, vocabulary, arrays, .. } = model;
        let host = architecture
            .tracer
            .as_ref()
            .map(|tracer| HostTracer::new(tracer, &arrays, &vocabulary));
        let (host, weights, classes) =
            (host.transpose()?, Weights::loaded(arrays), vocabulary.len());
        Ok(Box::new(Sampler {
            gpu: gpu.clone(),
            architecture,
            classes,
            weights,
            host,
            tiers: Tiers::new(),
        }))
    }
}

impl DrawLayouts for Sampler {
    fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>> {
        let Self { gpu, architecture, classes, weights, host, tiers } = self;
        let build = |capacity| Programs::new(gpu, architecture, weights, *classes, capacity);
        let mut layouts = tiers.sample(graphs, architecture.size, build, |programs, batch| {
            programs.draw(batch, &GraphBatch::new(batch, *classes, Pairing::ALL))
        })?;
        if let Some(host) = host {
            layouts.par_iter_mut().zip(graphs).for_each(|(soft, (graph, key))| {
                // The key's first children are its objects'.
                *soft = (&host.trace(&soft.harden(&graph.objects), key.child(u64::MAX))).into();
            });
        }
        Ok(layouts)
    }
}

/// The sketcher and the inker, for one capacity.
struct Programs {
    sketcher: Runner,
    inker: Runner,
    steps: usize,
}

impl Programs {
    fn new(
        gpu: &Gpu,
        architecture: &SketchArchitecture,
        weights: &Weights,
        classes: usize,
        capacity: Capacity,
    ) -> Result<Self> {
        let tapes = [Tape::new(), Tape::new()];
        let nets = tapes.each_ref().map(|tape| weights.scope(tape, Mode::Inference));
        let sketching = SketcherInputs::new(&tapes[0], capacity);
        let velocities = architecture.velocities(&nets[0], &sketching, classes);
        let inking = InkerInputs::new(&tapes[1], capacity);
        let logits = architecture.ink(&nets[1], &inking, classes) * FINAL_SHARPNESS;
        let layouts =
            smoothed(logits, architecture.smooth_doublings).softmax_across(inking.objects.scenes);
        // Both are recorded first, since weights cannot be added to those that a program uses.
        Ok(Self {
            sketcher: Runner::new(gpu, sketching.ports(), [velocities])?,
            inker: Runner::new(gpu, inking.ports(), [layouts])?,
            steps: architecture.sketch_steps,
        })
    }

    /// The planes of all objects. `batch` is made of `graphs`.
    fn draw(&mut self, graphs: &[(&Graph, NoiseKey)], batch: &GraphBatch) -> Result<Vec<f32>> {
        let mut codes: Vec<Code> =
            batch.object_keys().iter().map(|key| noise(&mut key.rng())).collect();
        for step in 0..self.steps {
            let [time, next] = [step, step + 1].map(|step| step as f32 / self.steps as f32);
            let hints = graphs.iter().flat_map(|(graph, _)| {
                let objects = graph.objects.len();
                std::iter::repeat_n(Hints { objects, time, ..Hints::default() }, objects)
            });
            let inputs = SketcherInputs::arrays(batch, &codes, &hints.collect::<Vec<_>>());
            let [velocities] = self.sketcher.run(&inputs)?;

            let mut moving = codes.iter_mut().zip(velocities.as_chunks().0);
            for (graph, _) in graphs {
                advance(graph, moving.by_ref().take(graph.objects.len()).collect(), time, next);
            }
        }
        let [planes] = self.inker.run(&InkerInputs::arrays(batch, &codes))?;
        Ok(planes)
    }
}

/// Takes one graph's codes from `time` to `next`. A code is a mix of noise and a sketch, which its
/// velocity tells apart. The sketch is guided, and the two are mixed again.
fn advance(graph: &Graph, moving: Vec<(&mut Code, &Code)>, time: f32, next: f32) {
    let at = |end: f32, code: &Code, velocity: &Code| -> Code {
        std::array::from_fn(|k| code[k] + (end - time) * velocity[k])
    };
    let mut sketches: Vec<_> =
        moving.iter().map(|(code, velocity)| Sketch::decode(&at(1.0, code, velocity))).collect();
    guide(&mut sketches, graph);
    for ((code, velocity), sketch) in moving.into_iter().zip(sketches) {
        let (noise, sketch) = (at(0.0, code, velocity), sketch.encode());
        *code = std::array::from_fn(|k| (1.0 - next) * noise[k] + next * sketch[k]);
    }
}
