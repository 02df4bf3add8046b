//! Weights on disk: our own files, safetensors and PyTorch's checkpoints.

mod convert;
mod file;
mod floats;
#[cfg(feature = "train")]
mod pytorch;
#[cfg(feature = "train")]
mod quirks;
#[cfg(feature = "train")]
mod state_dict;

use std::collections::BTreeMap;

pub(crate) use convert::fold_norm;
pub use file::{FileError, WeightFile};
#[cfg(feature = "train")]
pub use state_dict::read_state_dict;
#[cfg(feature = "train")]
pub(crate) use {
    convert::{channels_last, conv_layer, filter, take},
    pytorch::Checkpoint,
    quirks::read_past,
    state_dict::ensure_finite,
};

use crate::nn::Array;

/// Weights by name.
pub(crate) type Arrays = BTreeMap<String, Array>;
