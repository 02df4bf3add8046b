//! A model that turns graphs into layouts, whether COLoR or a baseline.

use std::path::Path;

use crate::baselines::{BaselineArchitecture, BaselineModel, BaselineSampler};
use crate::data::Dataset;
use crate::error::Result;
use crate::eval::{LayoutReport, evaluate_layouts};
use crate::gpu::Gpu;
use crate::models::model::{kind_of, read_model};
use crate::models::{
    Architecture, HoldOut, LayoutArchitecture, LayoutModel, Model, NoiseKey, Painter, Renderer,
};
use crate::scene::{Graph, Vocabulary};
use crate::{Generator, Sample};

/// A model that turns graphs into layouts.
#[derive(Clone, Debug, PartialEq)]
pub enum Contender {
    /// COLoR, by any of its recipes, or a sketching model.
    Color(LayoutModel),
    /// SG2Im or Grid2Im.
    Baseline(BaselineModel),
}

/// Gives a model's first try at each graph.
pub type Draw = Box<dyn FnMut(&[(&Graph, NoiseKey)]) -> Result<Vec<Sample>> + Send>;

impl Contender {
    /// The bundled model of that name, or else the one in that file.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let bytes = read_model::<LayoutArchitecture>(name.as_ref())?;
        match kind_of(&bytes).as_deref() {
            Some(BaselineArchitecture::KIND) => Model::from_bytes(&bytes, name).map(Self::Baseline),
            _ => Model::from_bytes(&bytes, name).map(Self::Color),
        }
    }

    /// The classes that it knows.
    pub fn vocabulary(&self) -> &Vocabulary {
        match self {
            Self::Color(model) => &model.vocabulary,
            Self::Baseline(model) => &model.vocabulary,
        }
    }

    /// How many objects of each class its training scenes had, if that is known.
    pub fn class_counts(&self) -> &[usize] {
        match self {
            Self::Color(model) => &model.class_counts,
            Self::Baseline(model) => &model.class_counts,
        }
    }

    /// What its training held out.
    pub fn held_out(&self) -> Option<&HoldOut> {
        match self {
            Self::Color(model) => model.held_out.as_ref(),
            Self::Baseline(model) => model.held_out.as_ref(),
        }
    }

    /// The side of its layouts.
    pub fn size(&self) -> usize {
        match self {
            Self::Color(model) => model.architecture.size,
            Self::Baseline(model) => model.architecture.size,
        }
    }

    /// Scores its layouts of the scenes of `data`. The training split gives shape distance its floor.
    pub fn evaluate_layouts(
        self,
        gpu: &Gpu,
        data: &Dataset,
        training_split: Option<&Dataset>,
    ) -> Result<LayoutReport> {
        match self {
            Self::Color(model) => evaluate_layouts(gpu, model, data, training_split, usize::MAX),
            Self::Baseline(model) => {
                BaselineSampler::new(gpu, model)?.evaluate_layouts(data, training_split, usize::MAX)
            }
        }
    }

    /// Prepares it to run on `gpu`. Without a renderer a baseline paints its own pictures, and COLoR
    /// gives none.
    pub fn on(self, gpu: &Gpu, renderer: Option<Renderer>) -> Result<Draw> {
        let model = match self {
            Self::Color(model) => {
                let mut generator = Generator::new(gpu, model, renderer)?;
                generator.tries = 1;
                return Ok(Box::new(move |graphs| generator.generate(graphs)));
            }
            Self::Baseline(model) => model,
        };
        let mut painter = renderer.map(|renderer| Painter::new(gpu, renderer)).transpose()?;
        let mut sampler = BaselineSampler::new(gpu, model)?;
        Ok(Box::new(move |graphs| {
            let drawn = sampler.sample(graphs)?.into_iter().zip(graphs);
            let samples = drawn.map(|(drawn, &(_, key))| {
                let Some(painter) = &mut painter else {
                    return Ok(Sample { picture: Some(drawn.picture()), layout: drawn.layout });
                };
                let layout = drawn.layout.smoothly_resized(painter.size().max(drawn.layout.size));
                let picture = painter.paint(&layout, sampler.vocabulary(), key)?;
                Ok(Sample { layout, picture: Some(picture) })
            });
            samples.collect()
        }))
    }
}
