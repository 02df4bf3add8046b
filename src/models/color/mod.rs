//! COLoR (Ivgi and others, 2021): a graph network, then refinement blocks that grow each object's
//! vector into its layout.

mod coordinates;
#[cfg(feature = "train")]
mod discriminator;
mod folding;
mod network;
#[cfg(feature = "train")]
mod recipe;
mod sampler;

use folding::Norms;
pub use network::{LayoutArchitecture, Output};
#[cfg(feature = "train")]
pub use {
    discriminator::PairDiscriminator,
    recipe::{LayoutLosses, LayoutRecipe},
};
