//! Launching `conv_workgroup` and `conv_matrix`, which both see a convolution as a matrix product.

use super::{Choice, Pass, Problem};
use crate::gpu::{Extent, Launch, Matrices};
use crate::kernels::Target;

#[derive(Clone, Copy)]
pub(super) struct Tile {
    rows: usize,
    columns: usize,
    depth: usize,
    /// Down and across: an invocation's 4x4 blocks, or a workgroup's subgroups.
    share: [usize; 2],
}

const fn tile(rows: usize, columns: usize, depth: usize, share: [usize; 2]) -> Tile {
    Tile { rows, columns, depth, share }
}

/// Largest first. All fit the 16 KiB of workgroup memory that every device has.
pub(super) const WORKGROUP_TILES: [Tile; 6] = [
    tile(128, 128, 8, [2, 2]),
    tile(128, 64, 16, [2, 2]),
    tile(64, 64, 16, [2, 1]),
    tile(128, 32, 16, [2, 1]),
    tile(128, 16, 16, [1, 1]),
    tile(32, 32, 32, [1, 1]),
];

pub(super) const MATRIX_TILES: [Tile; 6] = [
    tile(128, 128, 32, [2, 4]),
    tile(128, 64, 32, [2, 2]),
    tile(64, 64, 32, [2, 2]),
    tile(128, 32, 32, [4, 1]),
    tile(128, 16, 32, [4, 1]),
    tile(32, 32, 64, [2, 2]),
];

/// Workgroups that keep a large GPU busy.
const BUSY: usize = 256;
/// A split shorter than this many steps does not pay for its share of the final sum.
const LEAST_STEPS: usize = 4;

struct Product {
    rows: Extent,
    columns: usize,
    depth: usize,
    is_weight_gradient: bool,
}

impl Product {
    fn new(problem: &Problem) -> Self {
        let (window, positions) = (4 * problem.window_quads(), problem.positions());
        let is_weight_gradient = problem.pass == Pass::WeightGradient;
        let (rows, depth) = match is_weight_gradient {
            true => (window.into(), positions.capacity()),
            false => (positions, window),
        };
        Self { rows, columns: 4 * problem.column_quads(), depth, is_weight_gradient }
    }

    fn tiles(&self, tile: Tile) -> usize {
        self.rows.capacity().div_ceil(tile.rows) * self.columns.div_ceil(tile.columns)
    }

    fn splits(&self, tile: Tile) -> usize {
        let steps = self.depth.div_ceil(tile.depth);
        // Splitting costs a second dispatch, and a pass over a copy of the output for each split.
        let wanted = match self.is_weight_gradient {
            true => 2 * BUSY / self.tiles(tile),
            false => BUSY / self.tiles(tile),
        };
        if steps < 3 * LEAST_STEPS { 1 } else { wanted.min(steps / LEAST_STEPS).max(1) }
    }

    /// The first tile that is mostly filled and keeps the device busy, or else the last.
    fn choose(&self, tiles: &[Tile], target: &Target, fits: impl Fn(Tile) -> bool) -> Tile {
        let suits = |&tile: &Tile| {
            let filled =
                self.columns.next_multiple_of(tile.columns) < (self.columns * 3 / 2).max(17);
            let splits = if self.is_weight_gradient { self.splits(tile) } else { 1 };
            filled && self.tiles(tile) * splits >= BUSY / 2
        };
        let forced = target.tile.and_then(|number| tiles.get(number).copied());
        let mut candidates = forced.into_iter().chain(tiles.iter().copied().filter(suits));
        candidates.find(|&tile| fits(tile)).unwrap_or(tiles[tiles.len() - 1])
    }

    fn launch(&self, launch: Launch, tile: Tile, group: usize) -> Choice {
        let splits = self.splits(tile);
        let launch = launch
            .constant("GROUP", group)
            .constant("TILE_ROWS", tile.rows)
            .constant("TILE_COLUMNS", tile.columns)
            .constant("TILE_DEPTH", tile.depth)
            .grid(self.rows, tile.rows, self.columns.div_ceil(tile.columns) * splits);
        Choice { launch, splits }
    }
}

pub(super) fn workgroup(
    problem: Problem,
    target: &Target,
    start: impl Fn(&'static str) -> Launch,
) -> Choice {
    let product = Product::new(&problem);
    let tile = product.choose(&WORKGROUP_TILES, target, |_| true);
    let [rows, columns] = tile.share;
    let launch = problem
        .describe(start("conv_workgroup"))
        .constant("ROWS", rows)
        .constant("COLUMNS", columns);
    product.launch(launch, tile, tile.rows * tile.columns / (16 * rows * columns))
}

pub(super) fn matrix(
    problem: Problem,
    target: &Target,
    matrices: Matrices,
    start: impl Fn(&'static str) -> Launch,
) -> Choice {
    let product = Product::new(&problem);
    let tile = product.choose(&MATRIX_TILES, target, |tile| {
        let panels = 2 * (tile.rows + tile.columns + 16) * (tile.depth + 8);
        let strip = 4 * matrices.side * tile.share[0] * (tile.columns + 4);
        panels + strip <= matrices.workgroup_bytes
    });
    let [down, across] = tile.share;
    let launch = (problem.describe(start("conv_matrix")))
        .constant("SIDE", matrices.side)
        .constant("SIDE_IS_16", matrices.side == 16)
        .constant("TEAMS_DOWN", down)
        .constant("TEAMS_ACROSS", across);
    product.launch(launch, tile, down * across * matrices.subgroup)
}
