//! Networks that others trained, which losses and metrics look through.

mod alexnet;
mod embedder;
#[cfg(feature = "download")]
mod hub;
mod inception;
mod inception_network;
mod lpips;
pub(crate) mod vgg;

use std::path::PathBuf;

pub use inception::Inception;
pub use lpips::Lpips;

/// A PyTorch checkpoint or a safetensors file, and the name by which scores cite it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pretrained {
    /// The file's name, or the model's on the hub.
    pub name: String,
    /// Where the file is.
    pub path: PathBuf,
}

impl Pretrained {
    /// The hub's name for torchvision's Inception-v3.
    pub const INCEPTION: &str = "timm/inception_v3.tv_in1k";
    /// The hub's name for torchvision's VGG-16.
    pub const VGG_16: &str = "timm/vgg16.tv_in1k";

    /// A file of the user's.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.file_name().unwrap_or_default().to_string_lossy().into(), path }
    }
}
