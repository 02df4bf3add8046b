//! The families of models, each in its own folder, and their files.
//!
//! A [`LayoutModel`] turns graphs into layouts. It is COLoR, a sketching model, or one of the
//! baselines. A [`Renderer`] paints layouts, and is our small network or full-size SPADE. A
//! [`Model`] of one family becomes either with `into`.

#[cfg(feature = "train")]
pub mod baselines;
mod color;
#[cfg(feature = "train")]
pub mod import;
#[macro_use]
mod registry;
#[cfg(all(test, feature = "train"))]
#[path = "../../docs/boxes/mod.rs"]
mod boxes;
pub(crate) mod shared;
mod sketch;
mod small_renderer;
mod spade;

pub use color::{LayoutArchitecture, Output};
#[cfg(feature = "train")]
pub use registry::RecipeVisitor;
pub use sketch::{SketchArchitecture, Tracer};
pub use small_renderer::{RendererArchitecture, RendererModel};
pub use spade::{LabelMap, SpadeArchitecture, SpadeModel, SpadePainter, Upsampling};

pub use crate::family::{
    AnyArchitecture, Architecture, Bundle, DrawLayouts, Family, LayoutModel, LayoutSampler, Model,
    NoiseKey, PaintLayouts, Painter, Renderer,
};
pub use crate::hold_out::HoldOut;

// Each family's architecture, and its types of recipe. A recipe's name belongs to the first that has it.
families! {
    layouts {
        color::LayoutArchitecture => [color::LayoutRecipe],
        sketch::SketchArchitecture => [sketch::SketchRecipe],
        #[cfg(feature = "train")] baselines::BaselineArchitecture => [baselines::BaselineRecipe],
        #[cfg(all(test, feature = "train"))] boxes::Boxes => [boxes::BoxRecipe],
    }
    renderers {
        small_renderer::RendererArchitecture => [small_renderer::RendererRecipe, small_renderer::AdaptRecipe],
        spade::SpadeArchitecture => [spade::SpadeRecipe],
    }
}

/// The recipes and their sections, which users find in [`train`](crate::train).
#[cfg(feature = "train")]
pub(crate) mod recipes {
    pub use super::color::{LayoutLosses, LayoutRecipe, PairDiscriminator};
    pub use super::shared::multi_scale_discriminator::MultiScaleDiscriminator;
    pub use super::shared::training_graphs::EdgeCounts;
    pub use super::sketch::{SceneDiscriminator, SketchExamples, SketchLosses, SketchRecipe};
    pub use super::small_renderer::{
        AdaptLosses, AdaptRecipe, DrawnLayouts, PatchDiscriminator, RendererLosses, RendererRecipe,
    };
    pub use super::spade::{SpadeLosses, SpadeRecipe};
}
