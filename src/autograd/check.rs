//! Checking a device's convolution kernels against each other. Drivers have bugs, and cooperative
//! matrices lean on behaviour that wgpu does not yet guarantee.

use serde::Serialize;

use super::{Convolution, Family, Options, Precision, Shape, Tape, Target};
use crate::gpu::{Gpu, Result};

/// How one tile of one kernel family fared on a device.
#[derive(Clone, Debug, Serialize)]
pub struct FamilyCheck {
    /// The family.
    pub family: Family,
    /// The tile's number.
    pub tile: usize,
    /// Whether its three passes gave the plain kernel's results, or nothing if the device cannot
    /// run it.
    pub agrees: Option<bool>,
}

/// Runs every tile of every family, forward and backward, and compares them with the first.
pub fn check_families(gpu: &Gpu) -> Result<Vec<FamilyCheck>> {
    let expected = all_passes(gpu, Family::Register, None)?;
    let variants = Family::ALL
        .into_iter()
        .flat_map(|family| (0..family.tiles()).map(move |tile| (family, tile)));
    let checks = variants.map(|(family, tile)| {
        let runs = family != Family::Matrix || gpu.capabilities().matrices.is_some();
        let agrees =
            runs.then(|| all_passes(gpu, family, Some(tile)).is_ok_and(|found| found == expected));
        FamilyCheck { family, tile, agrees }
    });
    Ok(checks.collect())
}

pub(super) fn matrices_agree(gpu: &Gpu) -> bool {
    let results = [Family::Register, Family::Matrix].map(|family| all_passes(gpu, family, None));
    matches!(results, [Ok(expected), Ok(found)] if expected == found)
}

fn all_passes(gpu: &Gpu, family: Family, tile: Option<usize>) -> Result<Vec<Vec<f32>>> {
    let tape = Tape::new();
    // Small integers are exact in f16 and in any order of summation, so results must be equal.
    let integers = |shape: Shape| {
        let values = (0..shape.values().capacity()).map(|i| (i * i % 251 % 7) as f32 - 3.0);
        tape.constant(shape, &values.collect::<Vec<_>>())
    };
    let (x, filter) = (integers(Shape::new(3, 21, 19, 37)), integers(Shape::new(3, 3, 37, 70)));
    let y = x.conv(filter, Convolution::same(3));
    let gradients = tape.gradients(y, integers(y.shape()), &[x, filter]);
    let ports: Vec<_> = gradients.into_iter().flatten().chain([y]).map(|t| t.port()).collect();

    let target =
        Target { family: Some(family), tile, ..Target::new(gpu.capabilities(), Precision::Full) };
    let mut program = tape.compile_with(gpu, Options { target, fuse: true, audit: true })?;
    program.run()?;
    program.check_sentinels()?;
    ports.into_iter().map(|port| program.read(port)).collect()
}
