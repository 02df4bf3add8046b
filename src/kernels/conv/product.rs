//! A convolution as a matrix product, cut into the tiles of `shaders/include/conv_tiles.wgsl`.

use super::{Choice, Pass, Problem};
use crate::gpu::{DISCRETE_FLOPS, Extent, Launch};

/// What a workgroup computes. Tables list the largest first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tile {
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// How the family divides it, down and across.
    pub share: [usize; 2],
}

pub(super) const fn tile(rows: usize, columns: usize, depth: usize, share: [usize; 2]) -> Tile {
    Tile { rows, columns, depth, share }
}

impl Tile {
    /// Whether at most a quarter of the work on `columns` is padding, or no tile is narrower.
    pub fn is_filled_by(&self, columns: usize) -> bool {
        self.columns <= 16 || columns.next_multiple_of(self.columns) * 3 < columns * 4
    }
}

/// Workgroups that keep a large GPU busy.
pub(super) const BUSY: usize = 256;
/// A split shorter than this many steps does not pay for its share of the final sum.
const LEAST_STEPS: usize = 4;
/// Past this many terms, a large tile with a split sum reads less memory than a small one without.
const LONG_SUM: usize = 4096;

pub(super) struct Product {
    rows: Extent,
    columns: usize,
    depth: usize,
    is_weight_gradient: bool,
    /// Into how many dispatches a GPU may cut it, each of which should keep it busy. The most is
    /// what holds the partial sums to 64 MiB.
    pieces: usize,
}

impl Product {
    pub fn new(problem: &Problem) -> Self {
        let (window, positions) = (4 * problem.window_quads(), problem.positions());
        let is_weight_gradient = problem.pass == Pass::WeightGradient;
        let (rows, depth) = match is_weight_gradient {
            true => (window.into(), positions.capacity()),
            false => (positions, window),
        };
        let pieces = ((problem.flops() / DISCRETE_FLOPS).ceil() as usize).clamp(1, 4);
        Self { rows, columns: 4 * problem.column_quads(), depth, is_weight_gradient, pieces }
    }

    fn tiles(&self, tile: Tile) -> usize {
        self.rows.capacity().div_ceil(tile.rows) * self.columns.div_ceil(tile.columns)
    }

    fn splits(&self, tile: Tile) -> usize {
        let steps = self.depth.div_ceil(tile.depth);
        // Splitting costs a second dispatch, and a pass over a copy of the output for each split.
        let wanted = match self.is_weight_gradient {
            true => 2 * BUSY * self.pieces / self.tiles(tile),
            false => BUSY / self.tiles(tile),
        };
        if steps < 3 * LEAST_STEPS { 1 } else { wanted.min(steps / LEAST_STEPS).max(1) }
    }

    /// The forced tile, or the first that is filled and keeps the device busy, or else the last.
    pub fn choose(&self, tiles: &[Tile], forced: Option<usize>) -> Tile {
        let suits = |&&tile: &&Tile| {
            let splits = if self.is_weight_gradient || self.depth > LONG_SUM {
                self.splits(tile)
            } else {
                1
            };
            tile.is_filled_by(self.columns) && self.tiles(tile) * splits >= BUSY
        };
        let chosen =
            forced.and_then(|number| tiles.get(number)).or_else(|| tiles.iter().find(suits));
        *chosen.unwrap_or(&tiles[tiles.len() - 1])
    }

    pub fn launch(&self, launch: Launch, tile: Tile) -> Choice {
        let splits = self.splits(tile);
        let launch = launch
            .constant("TILE_ROWS", tile.rows)
            .constant("TILE_COLUMNS", tile.columns)
            .constant("TILE_DEPTH", tile.depth)
            .grid(self.rows, tile.rows, self.columns.div_ceil(tile.columns) * splits);
        Choice { launch, splits }
    }
}
