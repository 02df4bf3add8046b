//! Full-size SPADE (Park and others, 2019), as its authors' code has it.

mod batch;
mod encoder;
#[cfg(feature = "train")]
pub(super) mod import;
#[cfg(feature = "train")]
mod import_options;
mod label_map;
mod layers;
mod network;
mod painter;
mod random;
#[cfg(feature = "train")]
mod recipe;
#[cfg(feature = "train")]
mod training;

pub use label_map::LabelMap;
pub use network::{SpadeArchitecture, SpadeModel, Upsampling};
pub use painter::SpadePainter;
#[cfg(feature = "train")]
pub use {
    import_options::SpadeOptions,
    recipe::{SpadeLosses, SpadeRecipe},
};
