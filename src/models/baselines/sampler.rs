//! Running a baseline.

use image::Rgb32FImage;

use super::inputs::{Canvas, Scene, SceneInputs};
use super::sample::{harden, separate};
use super::{Baseline, BaselineArchitecture, BaselineModel, BaselineSample, Placement};
use crate::autograd::Tape;
use crate::error::{Result, ensure};
use crate::family::{Architecture, DrawLayouts, Family, NoiseKey, Sample};
use crate::gpu::Gpu;
use crate::models::shared::graph_batch::Capacity;
use crate::nn::{Mode, Runner, Weights, words};
use crate::scene::{Graph, SoftLayout, Vocabulary};

const CAPACITY: Capacity =
    Capacity { graphs: 1, objects: Graph::MAX_OBJECTS, edges: Graph::MAX_EDGES };

/// Draws layouts and pictures from a baseline. The same graph and key always give the same result.
pub struct BaselineSampler {
    architecture: BaselineArchitecture,
    vocabulary: Vocabulary,
    /// Gives planes, vectors, boxes and masks.
    arranger: Runner<4>,
    /// Paints planes and vectors. It is a program of its own, since Grid2Im sorts them in between.
    painter: Runner,
}

impl BaselineSampler {
    /// Prepares `model` to run on `gpu`.
    pub fn new(gpu: &Gpu, model: BaselineModel) -> Result<Self> {
        let BaselineModel { architecture, vocabulary, arrays, .. } = model;
        architecture.validate()?;
        let (size, weights) = (architecture.size, Weights::loaded(arrays));
        let tapes = [Tape::new(), Tape::new()];

        // Both are recorded before either is compiled, since they share the weights' storage.
        let (tape, net) = (&tapes[0], weights.scope(&tapes[0], Mode::Inference));
        let scene = SceneInputs::new(tape, CAPACITY, vocabulary.len());
        let objects = architecture.objects(&net, &scene);
        let (boxes, masks) = (objects.boxes(), objects.masks());
        let vectors = architecture.usual_vectors(&net, &scene, &objects);
        let arranged = [masks.warp(boxes, size), vectors, boxes, masks];

        let (tape, net) = (&tapes[1], weights.scope(&tapes[1], Mode::Inference));
        let members = tape.rows(CAPACITY.objects + 1);
        let planes = tape.indices(members, size, size);
        let vectors = tape.indices(members, 1, vectors.shape().channels);
        let canvas = Canvas::new(tape, members, 1);
        let layouts = canvas.compose(planes.floats(), vectors.floats());
        let colors = architecture.pictures(&net, layouts, &canvas);

        let arranger = Runner::new(gpu, scene.ports(), arranged)?;
        let inputs = canvas.ports().with("planes", planes).with("vectors", vectors);
        let painter = Runner::new(gpu, inputs, [colors])?;
        Ok(Self { architecture, vocabulary, arranger, painter })
    }

    /// The classes that graphs can use.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The side of its layouts and pictures.
    pub fn size(&self) -> usize {
        self.architecture.size
    }

    /// A layout and a picture for each graph.
    pub fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<BaselineSample>> {
        graphs
            .iter()
            .map(|&(graph, key)| self.draw(Scene { graph, key, placements: None }))
            .collect()
    }

    /// As [`sample`](Self::sample), where Grid2Im is told roughly where each object is to be.
    pub fn sample_placed(
        &mut self,
        graph: &Graph,
        placements: &[Placement],
        key: NoiseKey,
    ) -> Result<BaselineSample> {
        ensure(self.architecture.kind == Baseline::Grid2im, "kind", "grid2im, to place objects")?;
        ensure(placements.len() == graph.objects.len(), "placements", "one for each object")?;
        self.draw(Scene { graph, key, placements: Some(placements) })
    }

    /// Each graph's [soft layout](BaselineSample::soft) alone, which saves painting it.
    pub fn layouts(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>> {
        let layout = |&(graph, key)| {
            let [planes, ..] = self.arrange(Scene { graph, key, placements: None })?;
            Ok(self.first_planes(&planes, graph.objects.len()))
        };
        graphs.iter().map(layout).collect()
    }

    fn arrange(&mut self, scene: Scene) -> Result<[Vec<f32>; 4]> {
        scene.graph.validate(&self.vocabulary)?;
        Ok(self.arranger.run(&SceneInputs::arrays(&[scene], self.vocabulary.len()))?)
    }

    fn draw(&mut self, scene: Scene) -> Result<BaselineSample> {
        let [planes, vectors, boxes, masks] = self.arrange(scene)?;
        let classes = &scene.graph.objects;
        let [soft, mut members] = [0, 1].map(|n| self.first_planes(&planes, classes.len() + n));
        if self.architecture.kind == Baseline::Grid2im {
            separate(&mut members);
        }
        let batch = Canvas::arrays(&[scene]).with("planes", words(&members.values));
        let [colors] = self.painter.run(&batch.with("vectors", words(&vectors)))?;

        let (side, shares) = (self.size() as u32, colors.iter().map(|value| 0.5 * value + 0.5));
        Ok(BaselineSample {
            boxes: boxes.as_chunks().0.to_vec(),
            masks,
            layout: harden(&soft, classes),
            soft,
            colors: Rgb32FImage::from_vec(side, side, shares.collect()).unwrap_or_default(),
        })
    }

    fn first_planes(&self, planes: &[f32], objects: usize) -> SoftLayout {
        let size = self.size();
        SoftLayout { size, objects, values: planes[..objects * size * size].to_vec() }
    }
}

impl Family for BaselineArchitecture {
    type Role = dyn DrawLayouts;
    const PAINTS_ITSELF: bool = true;

    fn load(gpu: &Gpu, model: BaselineModel) -> Result<Box<dyn DrawLayouts>> {
        Ok(Box::new(BaselineSampler::new(gpu, model)?))
    }
}

impl DrawLayouts for BaselineSampler {
    fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>> {
        self.layouts(graphs)
    }

    fn finish(&mut self, graph: &Graph, key: NoiseKey) -> Option<Result<Sample>> {
        let drawn = self.draw(Scene { graph, key, placements: None });
        Some(drawn.map(|drawn| Sample { picture: Some(drawn.picture()), layout: drawn.layout }))
    }
}
