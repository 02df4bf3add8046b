//! Launching `conv_workgroup`.

use super::product::{Product, Tile, tile};
use super::{Choice, Problem};
use crate::gpu::Launch;
use crate::kernels::Target;

/// A tile's share is one invocation's 4x4 blocks. All fit the 16 KiB of workgroup memory that every
/// device has.
pub(super) const TILES: [Tile; 5] = [
    tile(128, 64, 16, [2, 2]),
    tile(64, 64, 16, [2, 1]),
    tile(128, 32, 16, [2, 1]),
    tile(128, 16, 16, [1, 1]),
    tile(32, 32, 32, [1, 1]),
];

pub(super) fn choose(
    problem: Problem,
    target: &Target,
    start: impl Fn(&'static str) -> Launch,
) -> Choice {
    let product = Product::new(&problem);
    let tile = product.choose(&TILES, target.tile);
    let [rows, columns] = tile.share;
    let launch = problem
        .describe(start("conv_workgroup"))
        .constant("GROUP", tile.rows * tile.columns / (16 * rows * columns))
        .constant("ROWS", rows)
        .constant("COLUMNS", columns);
    product.launch(launch, tile)
}
