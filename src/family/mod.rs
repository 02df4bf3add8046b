//! What every family of models provides: an architecture with a file, and one of two roles.
//!
//! The metrics, the training loop and the generator see models only through these.

mod any;
mod model;
mod noise_key;
mod painter;
mod sampler;

pub use any::{AnyArchitecture, Family, LayoutModel, Renderer};
pub use model::{Architecture, Bundle, Model, Stored};
#[cfg(feature = "train")]
pub(crate) use model::{decode, encode, ensure_gain, kind_of, read_model};
pub(crate) use model::{ensure_kind, ensure_size, ensure_widths, wrong_kind};
pub use noise_key::NoiseKey;
pub use painter::{PaintLayouts, Painter};
pub(crate) use painter::{color_words, read_pictures};
pub use sampler::{DrawLayouts, LayoutSampler, Sample};

#[cfg(feature = "train")]
/// Is told what is being done, and how many of how many items are finished.
pub type Progress<'a> = &'a dyn Fn(&str, usize, usize);
