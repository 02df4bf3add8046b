//! The role of drawing layouts.

use image::RgbImage;

use super::{LayoutModel, NoiseKey};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::scene::{Graph, Layout, SoftLayout, Vocabulary};

/// A layout model on a device. Its graphs are valid for its classes.
pub trait DrawLayouts: Send + Sync {
    /// A layout of the model's size for each graph, which depends on that graph and key alone.
    fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>>;

    /// The final layout and the picture, from a model that [paints](super::Family::PAINTS_ITSELF).
    fn finish(&mut self, _: &Graph, _: NoiseKey) -> Option<Result<Sample>> {
        None
    }
}

/// One result for one graph.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The layout, at the picture's size if there is one.
    pub layout: Layout,
    /// The picture, if there is a renderer.
    pub picture: Option<RgbImage>,
}

/// Draws soft layouts from a layout model of any family.
pub struct LayoutSampler {
    vocabulary: Vocabulary,
    pub(crate) model: Box<dyn DrawLayouts>,
}

impl LayoutSampler {
    /// Prepares `model` to run on `gpu`.
    pub fn new(gpu: &Gpu, model: LayoutModel) -> Result<Self> {
        Ok(Self { vocabulary: model.vocabulary.clone(), model: model.load(gpu)? })
    }

    /// The classes that graphs can use.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// A layout for each graph. The same graph and key always give the same layout.
    pub fn sample(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<SoftLayout>> {
        graphs.iter().try_for_each(|(graph, _)| graph.validate(&self.vocabulary))?;
        self.model.sample(graphs)
    }
}
