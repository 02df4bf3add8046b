use serde::{Deserialize, Serialize};

use super::conv::Family;
use crate::gpu::Capabilities;

/// The arithmetic that convolutions may use. Tensors are `f32` in memory either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    /// `f32` throughout.
    #[default]
    Full,
    /// `f16` operands with `f32` sums, on a GPU that has tensor cores.
    Mixed,
}

/// What launchers choose their kernels for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The device.
    pub device: Capabilities,
    /// The arithmetic allowed.
    pub precision: Precision,
    /// One kernel family for every convolution, in place of the table's choices.
    pub family: Option<Family>,
    /// One of that family's [tiles](Family::tiles), by number.
    pub tile: Option<usize>,
}

impl Target {
    /// The usual choices for a device.
    pub fn new(device: Capabilities, precision: Precision) -> Self {
        Self { device, precision, family: None, tile: None }
    }
}
