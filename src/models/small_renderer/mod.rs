//! Our own small renderer: a style vector grows into a picture, steered by SPADE layers.

#[cfg(feature = "train")]
mod adapt;
#[cfg(feature = "train")]
mod colors;
#[cfg(feature = "train")]
mod discriminator;
mod inputs;
mod network;
mod painter;
#[cfg(feature = "train")]
mod recipe;

pub use network::RendererArchitecture;
#[cfg(feature = "train")]
pub use {
    adapt::{AdaptLosses, AdaptRecipe, DrawnLayouts},
    discriminator::PatchDiscriminator,
    recipe::{RendererLosses, RendererRecipe},
};

/// A small network that paints layouts.
pub type RendererModel = crate::family::Model<RendererArchitecture>;
