//! From scene graphs to layouts and pictures.

use image::RgbImage;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::models::{LayoutModel, LayoutSampler, NoiseKey, Painter, Renderer};
use crate::scene::{Graph, Layout, SoftLayout, Vocabulary};

/// Bounds the soft layouts in memory at once. One can take 16 MiB.
const CHUNK: usize = 16;

/// A layout model, and the renderer that paints its layouts.
///
/// ```
/// # #[cfg(feature = "bundled")] {
/// use sceneloom::Generator;
/// use sceneloom::gpu::Gpu;
/// use sceneloom::models::{Model, NoiseKey, Renderer};
/// use sceneloom::scene::Graph;
///
/// let (layouts, renderer) = (Model::open("outdoor")?, Renderer::open("outdoor")?);
/// let mut generator = Generator::new(&Gpu::new()?, layouts, Some(renderer))?;
/// let graph = Graph::parse("sky above sea", generator.vocabulary())?;
/// let samples = generator.generate(&[(&graph, NoiseKey::new(0))])?;
/// assert_eq!(samples[0].layout.holds(&graph), [true]);
/// assert!(samples[0].picture.is_some());
/// # }
/// # Ok::<(), sceneloom::Error>(())
/// ```
pub struct Generator {
    /// How many layouts to draw, at most, in search of one that shows every object and keeps every
    /// relation. The best is kept. With 1, the result is the raw model's.
    pub tries: usize,
    sampler: LayoutSampler,
    painter: Option<Painter>,
    size: usize,
}

/// One result for one graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The layout, at the picture's size if there is one.
    pub layout: Layout,
    /// The picture, if there is a renderer.
    pub picture: Option<RgbImage>,
}

impl Generator {
    /// What [`tries`](Self::tries) starts as.
    pub const DEFAULT_TRIES: usize = 8;

    /// Prepares the models to run on `gpu`.
    pub fn new(gpu: &Gpu, layouts: LayoutModel, renderer: Option<Renderer>) -> Result<Self> {
        let painter = renderer.map(|renderer| Painter::new(gpu, renderer)).transpose()?;
        let size = painter.as_ref().map_or(layouts.architecture.size, Painter::size);
        Ok(Self {
            tries: Self::DEFAULT_TRIES,
            sampler: LayoutSampler::new(gpu, layouts)?,
            painter,
            size,
        })
    }

    /// The classes that graphs can use.
    pub fn vocabulary(&self) -> &Vocabulary {
        self.sampler.vocabulary()
    }

    /// A sample for each graph. It depends on its graph and key alone, not on the others.
    pub fn generate(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<Sample>> {
        let mut layouts = Vec::with_capacity(graphs.len());
        for chunk in graphs.chunks(CHUNK) {
            layouts.extend(self.best_layouts(chunk)?);
        }
        let samples = layouts.into_iter().zip(graphs).map(|(layout, (_, key))| {
            let paint =
                |painter: &mut Painter| painter.paint(&layout, self.sampler.vocabulary(), *key);
            Ok(Sample { picture: self.painter.as_mut().map(paint).transpose()?, layout })
        });
        samples.collect()
    }

    fn best_layouts(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<Layout>> {
        let mut best: Vec<Option<(usize, Layout)>> = vec![None; graphs.len()];
        let mut open: Vec<usize> = (0..graphs.len()).collect();
        for attempt in 0..self.tries.max(1) as u64 {
            let requests: Vec<_> =
                open.iter().map(|&i| (graphs[i].0, graphs[i].1.child(attempt))).collect();
            for (&index, soft) in open.iter().zip(self.sampler.sample(&requests)?) {
                let graph = graphs[index].0;
                let layout = self.harden(&soft, graph);
                let faults = faults(&layout, graph);
                if best[index].as_ref().is_none_or(|(fewest, _)| faults < *fewest) {
                    best[index] = Some((faults, layout));
                }
            }
            open.retain(|&index| !matches!(best[index], Some((0, _))));
            if open.is_empty() {
                break;
            }
        }
        Ok(best.into_iter().flatten().map(|(_, layout)| layout).collect())
    }

    fn harden(&self, soft: &SoftLayout, graph: &Graph) -> Layout {
        if self.size > soft.size {
            return soft.enlarged(self.size).harden(&graph.objects);
        }
        soft.harden(&graph.objects)
    }
}

/// The objects that do not show, plus the relations that do not hold.
fn faults(layout: &Layout, graph: &Graph) -> usize {
    let regions = layout.regions();
    let hidden = regions.iter().filter(|region| region.is_none()).count();
    hidden + graph.edges.iter().filter(|edge| !edge.holds(&regions)).count()
}
