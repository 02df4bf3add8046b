//! Labelled scenes to train and evaluate on.
//!
//! [`Dataset::open`] recognises a folder's format, and that format's reader lists each image's
//! segments. Everything after that is shared: the filters, painting, the cache and sampling.

mod augment;
mod cache;
mod categories;
mod collect;
mod dataset;
mod digests;
mod error;
mod folder;
mod formats;
mod image_list;
mod options;
mod packed;
mod paint;
mod photos;
mod procedural;
mod segment;
mod splits;
mod summary;

pub use augment::Augment;
pub use categories::read_vocabulary;
pub use dataset::{Dataset, Need, Picture};
pub(crate) use digests::Digests;
pub use error::{Error, Result};
pub use formats::{LabelPixels, read_label_pixels, read_layout};
pub use options::{Format, Options};
pub use photos::read_photo;
pub use summary::{SkippedImage, SkippedObject, Summary};

/// The largest side at which scenes can be kept.
pub const MAX_SIZE: usize = 1024;
/// The most pixels in a photo or a label map.
pub const MAX_IMAGE_PIXELS: usize = 1 << 27;
/// The most pixels along one side of a photo or a label map.
pub const MAX_IMAGE_SIDE: usize = 1 << 15;
/// The most runs in one mask, whether it is an RLE or polygons.
pub const MAX_MASK_RUNS: usize = 1 << 22;
/// The most bytes of JSON in one annotation.
pub const MAX_ANNOTATION_BYTES: usize = 1 << 25;
/// The most annotations of one image in one file.
pub const MAX_ANNOTATIONS_PER_IMAGE: usize = 10_000;
