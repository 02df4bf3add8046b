//! Models from PyTorch checkpoints, in the legacy format or the zip one.
//!
//! A checkpoint's pickle is parsed as data: nothing that it names is ever called.

pub(crate) mod checkpoint;
mod coco_stuff;
mod spade;

use std::collections::BTreeMap;
use std::path::Path;

pub use spade::{SpadeOptions, import_spade};

use self::checkpoint::Checkpoint;
use crate::nn::Array;
use crate::{Error, Result};

/// The floating-point tensors of any network's checkpoint, under PyTorch's names and with its
/// dimensions.
pub fn read_state_dict(path: &Path) -> Result<BTreeMap<String, Array>> {
    Checkpoint::open(path).and_then(Checkpoint::into_arrays).map_err(Error::in_file(path))
}
