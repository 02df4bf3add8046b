//! Models from PyTorch checkpoints, in the legacy format or the zip one.
//!
//! A checkpoint's pickle is parsed as data: nothing that it names is ever called.

use std::path::Path;

use super::baselines::sg2im::import as sg2im;
pub use super::baselines::sg2im::import::{Sg2imOptions, import_sg2im};
pub use super::spade::SpadeOptions;
use super::spade::import as spade;
pub use super::spade::import::import_spade;
use crate::error::{Error, Result};
pub use crate::weights::read_state_dict;
use crate::weights::{Checkpoint, WeightFile, ensure_finite};

/// The kinds of network that can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    /// A SPADE generator, for [`import_spade`].
    Spade,
    /// An sg2im model, for [`import_sg2im`].
    Sg2im,
    /// A network that scores pictures, with its name, for [`import_weights`].
    Metric(&'static str),
}

/// A tensor that gives each kind away. A file of a model may also hold its perceptual network.
const LANDMARKS: [(&str, Network); 5] = [
    (spade::FIRST_HIDDEN, Network::Spade),
    (sg2im::CLASS_TABLE, Network::Sg2im),
    ("Mixed_7c.branch_pool.conv.weight", Network::Metric("Inception-v3")),
    ("lin0.model.1.weight", Network::Metric("LPIPS's heads")),
    ("features.10.weight", Network::Metric("AlexNet or VGG")),
];

/// Tells what a checkpoint holds by the names of its tensors.
pub fn identify(path: &Path) -> Result<Network> {
    Ok(landmark(path)?.1)
}

fn landmark(path: &Path) -> Result<(&'static str, Network)> {
    let checkpoint = Checkpoint::open(path).map_err(Error::in_file(path))?;
    let found = LANDMARKS.into_iter().find(|(landmark, _)| checkpoint.prefix(landmark).is_some());
    found.ok_or(UNKNOWN).map_err(Error::in_file(path))
}

const UNKNOWN: &str = "it holds no SPADE generator, sg2im model or network of the metrics; their \
    files have names like latest_net_G.pth, coco64.pt and alex.pth";

/// The tensors of a known network as they are, but for any prefix that a wrapper gave their names.
pub fn import_weights(path: &Path) -> Result<WeightFile> {
    let (landmark, _) = landmark(path)?;
    let read = || {
        let arrays =
            Checkpoint::open(path)?.network_with(landmark).ok_or(UNKNOWN)?.into_arrays()?;
        ensure_finite(&arrays).map(|()| WeightFile { arrays, ..WeightFile::default() })
    };
    read().map_err(Error::in_file(path))
}
