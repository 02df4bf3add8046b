//! One graph to one picture on the host, with one try.

use super::{Fixture, Prepared, Timed, Work, Workload};
use crate::autograd::Tape;
use crate::error::Result;
use crate::family::{Architecture, LayoutModel, LayoutSampler, Model, NoiseKey};
use crate::generator::Generator;
use crate::gpu::{Gpu, Program};
use crate::models::shared::graph_batch::GraphBatch;
use crate::models::shared::graph_network::HE_GAIN;
use crate::models::{LayoutArchitecture, RendererModel};
use crate::nn::{Array, Mode, Weights};
use crate::scene::Graph;
use crate::train::{LayoutRecipe, Settings};

pub(super) fn workloads() -> [Workload; 2] {
    [
        Workload::new("generate", |gpu: &Gpu, _| prepare(gpu, LayoutModel::open("outdoor")?)),
        Workload::new("generate-color", |gpu: &Gpu, _| prepare(gpu, color_model()?)),
    ]
}

/// COLoR at about the bundled model's size, with random weights. The peers implement this one.
fn color_model() -> Result<LayoutModel> {
    let mut architecture = Settings::<LayoutRecipe>::open("default")?.recipe.generator;
    (architecture.size, architecture.smooth_doublings) = (128, 1);
    architecture.widths = vec![64, 48, 32, 24, 16];
    let (bundled, tape, weights) = (LayoutModel::open("outdoor")?, Tape::new(), Weights::random(0));
    let net = weights.scope(&tape, Mode::Inference).with_gain(HE_GAIN);
    architecture.declare_weights(&net, bundled.vocabulary.len());
    Ok(Model { arrays: weights.arrays()?, ..bundled.with(architecture) }.into())
}

struct Generation {
    gpu: Gpu,
    layouts: LayoutModel,
    generator: Generator,
    graph: Graph,
}

fn prepare(gpu: &Gpu, layouts: LayoutModel) -> Result<Prepared> {
    let renderer = renderer()?;
    let mut generator = Generator::new(gpu, layouts.clone(), Some(renderer.into()))?;
    generator.tries = 1;
    let text = "sky above mountain, mountain above field, tree left of mountain";
    let graph = Graph::parse(text, generator.vocabulary())?;
    let generation = Generation { gpu: gpu.clone(), layouts, generator, graph };
    Ok(Prepared::new(gpu, generation, Work::default()))
}

impl Timed for Generation {
    fn run(&mut self, times: usize) -> Result<()> {
        (0..times as u64).try_for_each(|seed| {
            self.generator.generate(&[(&self.graph, NoiseKey::new(seed))]).map(drop)
        })
    }

    fn program(&mut self) -> Option<&mut Program> {
        None
    }

    fn fixture(&mut self) -> Result<Option<Fixture>> {
        let Some(architecture) = self.layouts.architecture.get::<LayoutArchitecture>() else {
            return Ok(None);
        };
        let (layouts, key) = (self.layouts.clone(), NoiseKey::new(0));
        let renderer = renderer()?;
        let mut fixture = Fixture::default();
        fixture.set("layout", architecture)?;
        fixture.set("renderer", &renderer.architecture)?;
        fixture.add_all("weights/layout", layouts.arrays.clone());
        fixture.add_all("weights/renderer", renderer.arrays);

        let first_try = [(&self.graph, key.child(0))];
        let graph = GraphBatch::new(&first_try, layouts.vocabulary.len(), architecture);
        fixture.add_words("graph", graph.into_arrays().iter().map(|array| array.1));
        for soft in LayoutSampler::new(&self.gpu, layouts)?.sample(&first_try)? {
            let dimensions = vec![soft.objects, soft.size, soft.size];
            fixture.add("expected/layouts", Array { dimensions, values: soft.values });
        }
        for sample in self.generator.generate(&[(&self.graph, key)])? {
            let (size, owners) = (sample.layout.size, sample.layout.owners.into_iter());
            fixture.add_words("picture", &[key.words().into(), owners.map(u32::from).collect()]);
            let values = sample.picture.unwrap_or_default().iter().map(|&v| v.into()).collect();
            fixture.add("expected/picture", Array { dimensions: vec![size, size, 3], values });
        }
        Ok(Some(fixture))
    }
}

/// The bundled renderer, with its style as drawn, which is how the peers have it.
fn renderer() -> Result<RendererModel> {
    let mut renderer = RendererModel::open("outdoor")?;
    renderer.architecture.style_spread = None;
    Ok(renderer)
}
