//! The networks, their files, and running them.
//!
//! A layout model is COLoR (Ivgi and others, 2021): a graph network, then refinement blocks that
//! grow each object's vector into its layout. In our variant, the graph network first
//! [sketches](LayoutArchitecture::sketch_steps) each object, and a [`Tracer`] redraws the borders. A
//! renderer paints a layout with SPADE layers: either our small network, or the full-size one of
//! SPADE's paper.

mod coordinates;
pub(crate) mod graph_batch;
pub(crate) mod graph_network;
mod label_map;
mod layout_folding;
mod layout_network;
mod layout_sampler;
pub(crate) mod model;
#[cfg(feature = "train")]
pub(crate) mod multi_scale_discriminator;
mod noise_key;
mod painter;
#[cfg(feature = "train")]
pub(crate) mod pair_discriminator;
#[cfg(feature = "train")]
pub(crate) mod patch_discriminator;
pub(crate) mod picture_batch;
mod renderer;
mod renderer_network;
mod runner;
#[cfg(feature = "train")]
pub(crate) mod scene_discriminator;
pub(crate) mod sketch;
mod spade_batch;
pub(crate) mod spade_encoder;
pub(crate) mod spade_layers;
mod spade_network;
mod spade_painter;
mod spade_random;
#[cfg(feature = "train")]
pub(crate) mod spade_training;
pub(crate) mod tracer;
#[cfg(feature = "train")]
pub(crate) mod vgg;

pub(crate) use graph_batch::{Capacity, GraphBatch, GraphInputs};
pub use label_map::LabelMap;
pub(crate) use layout_folding::Norms;
pub use layout_network::{LayoutArchitecture, Output};
pub use layout_sampler::LayoutSampler;
pub use model::{Architecture, HoldOut, LayoutModel, Model, RendererModel};
#[cfg(feature = "train")]
pub(crate) use model::{decode, encode};
pub use noise_key::NoiseKey;
pub use painter::Painter;
pub(crate) use picture_batch::{PictureInputs, picture_arrays};
pub use renderer::Renderer;
pub use renderer_network::RendererArchitecture;
pub use spade_network::{SpadeArchitecture, SpadeModel, Upsampling};
pub use spade_painter::SpadePainter;
pub use tracer::Tracer;
