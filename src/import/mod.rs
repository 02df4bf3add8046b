//! Models from PyTorch checkpoints, in the legacy format or the zip one.
//!
//! A checkpoint's pickle is parsed as data: nothing that it names is ever called.

mod checkpoint;
mod coco_stuff;
mod spade;

pub use spade::{SpadeOptions, import_spade};
