//! Launching the cooperative-matrix kernels: `conv_patch` and `conv_patch_weights` where windows
//! overlap, and `conv_matrix` for everything else.

use super::product::{BUSY, Product, Tile, tile};
use super::{Choice, Pass, Problem, even_piece};
use crate::gpu::{Extent, Launch, Matrices};
use crate::kernels::Target;

/// A tile's share is its teams. The rows of a patch tile are cells, and it has no fixed depth.
pub(super) const PATCH_TILES: [Tile; 4] = [
    tile(256, 64, 0, [4, 2]),
    tile(128, 32, 0, [4, 1]),
    tile(512, 16, 0, [8, 1]),
    tile(128, 16, 0, [4, 1]),
];

pub(super) const PRODUCT_TILES: [Tile; 3] =
    [tile(128, 64, 32, [2, 2]), tile(128, 32, 32, [4, 1]), tile(32, 32, 64, [2, 2])];

/// The tables are for matrices of side 16. Smaller ones shrink a tile, so that a team has as many.
fn scaled<const N: usize>(tiles: [Tile; N], matrices: Matrices) -> [Tile; N] {
    tiles.map(|Tile { rows, columns, depth, share }| {
        let [rows, columns, depth] = [rows, columns, depth].map(|size| size * matrices.side / 16);
        Tile { rows, columns, depth, share }
    })
}

pub(super) fn choose(
    problem: Problem,
    target: &Target,
    matrices: Matrices,
    start: impl Fn(&'static str) -> Launch,
) -> Choice {
    let start = |shader| problem.describe(start(shader));
    let patches = Patches::new(problem, matrices);
    let forced_patch = target.tile.map(|number| patches.tiles.get(number).copied());
    let by_patches = match forced_patch {
        // Windows of one cell share nothing, and wide ones need more sums than a team has registers.
        _ if !(2..=3).contains(&patches.cells) => None,
        _ if problem.taps()[0] != problem.taps()[1] => None,
        Some(None) => None,
        None if !patches.pay() => None,
        _ if problem.pass == Pass::WeightGradient => patches.weights(forced_patch.flatten(), start),
        _ => patches.images(forced_patch.flatten(), start),
    };
    by_patches.unwrap_or_else(|| {
        let product = Product::new(&problem);
        let forced = target.tile.and_then(|number| number.checked_sub(PATCH_TILES.len()));
        let tile = product.choose(&scaled(PRODUCT_TILES, matrices), forced);
        let launch = teams(start("conv_matrix"), matrices, tile)
            .constant("STEPS", tile.depth / matrices.side);
        product.launch(launch, tile)
    })
}

fn teams(launch: Launch, matrices: Matrices, tile: Tile) -> Launch {
    let [down, across] = tile.share;
    launch
        .constant("GROUP", down * across * matrices.subgroup)
        .constant("SPARES", matrices.subgroup_varies)
        .constant("SIDE", matrices.side)
        .constant("SIDE_IS_16", matrices.side == 16)
        .constant("TEAMS", down * across)
        .constant("TEAMS_ACROSS", across)
        .constant("ROWS", tile.rows / (matrices.side * down))
        .constant("COLUMNS", tile.columns / (matrices.side * across))
}

/// A problem in the terms of `shaders/include/conv_patches.wgsl`.
struct Patches {
    problem: Problem,
    matrices: Matrices,
    tiles: [Tile; PATCH_TILES.len()],
    /// A window's side, in cells.
    cells: usize,
    strip: usize,
    /// The values in a cell.
    cell_values: usize,
}

/// Wider strips waste fewer cells at their edges, and make a patch's extra lines longer.
const WIDEST_STRIP: usize = 33;
const WEIGHT_TEAMS: usize = 8;
/// The sums that a team can keep in registers.
const MOST_SUMS: usize = 9;

impl Patches {
    fn new(problem: Problem, matrices: Matrices) -> Self {
        let step = problem.step();
        Self {
            problem,
            matrices,
            tiles: scaled(PATCH_TILES, matrices),
            cells: problem.taps()[0].div_ceil(step),
            strip: even_piece(problem.grid()[1], WIDEST_STRIP),
            cell_values: step * step * 4 * problem.source.pixel_quads(),
        }
    }

    fn line(&self) -> usize {
        self.strip + self.cells - 1
    }

    fn all_cells(&self) -> Extent {
        let [height, width] = self.problem.grid();
        self.problem.target.rows
            * (width.div_ceil(self.strip) * self.line() * (height + self.cells - 1))
    }

    /// Whether patches beat the plain product, as measured on an H100.
    fn pay(&self) -> bool {
        match self.problem.pass {
            // Small images have many cells that are only there to be reached.
            Pass::WeightGradient => {
                self.all_cells().capacity() * 10 <= self.problem.positions().capacity() * 13
            }
            // Few results with long sums need those split, which only the product does.
            _ if self.cell_values >= 512 && self.problem.positions().capacity() <= 1024 => false,
            // Wide cells make many chunks, and the product hides the wait for each better.
            _ => self.problem.step() == 1 || self.cell_values <= 128,
        }
    }

    /// The channels to stage at once, at most `most`.
    fn chunk(&self, most: usize) -> usize {
        let divides = |&chunk: &usize| chunk <= most && self.cell_values.is_multiple_of(chunk);
        [32, 16].into_iter().find(divides).unwrap_or(if self.cell_values <= 8 { 8 } else { 16 })
    }

    fn matrices_in(&self, chunk: usize) -> usize {
        self.cells * (self.cells * chunk).div_ceil(self.matrices.side)
    }

    fn fits(&self, tile_cells: usize, chunk: usize, rhs_values: usize, teams: usize) -> bool {
        let patch_values = (tile_cells + (self.cells - 1) * self.line() + self.cells) * (chunk | 8);
        // The last term is the overflow flag, at the alignment that Metal gives it.
        2 * (patch_values + rhs_values) + 4 * teams * self.matrices.side.pow(2) + 16
            <= self.matrices.workgroup_bytes
    }

    fn describe(&self, launch: Launch, tile_cells: usize, columns: usize, chunk: usize) -> Launch {
        launch
            .constant("CELLS", self.cells)
            .constant("STRIP", self.strip)
            .constant("CHUNK", chunk)
            .constant("MATRICES", self.matrices_in(chunk))
            .constant("TILE_CELLS", tile_cells)
            .constant("TILE_COLUMNS", columns)
    }

    fn images(
        &self,
        forced: Option<Tile>,
        start: impl Fn(&'static str) -> Launch,
    ) -> Option<Choice> {
        let (columns, cells) = (4 * self.problem.column_quads(), self.all_cells());
        let suits = |tile: &Tile| {
            let groups = cells.capacity().div_ceil(tile.rows) * columns.div_ceil(tile.columns);
            tile.is_filled_by(columns)
                && groups >= if tile.rows > 256 { 4 * BUSY } else { BUSY / 2 }
        };
        let [.., smallest] = self.tiles;
        let candidates =
            forced.into_iter().chain(self.tiles.into_iter().filter(suits)).chain([smallest]);
        let with_chunks = candidates.flat_map(|tile| [32, 16].map(|most| (tile, self.chunk(most))));
        let (tile, chunk) = with_chunks.into_iter().find(|&(tile, chunk)| {
            let depth = self.matrices_in(chunk) * self.matrices.side;
            let weights = (depth * (tile.columns | 8)).max((depth | 8) * tile.columns);
            depth <= 160 && self.fits(tile.rows, chunk, weights, tile.share[0] * tile.share[1])
        })?;
        let launch = self.describe(
            teams(start("conv_patch"), self.matrices, tile),
            tile.rows,
            tile.columns,
            chunk,
        );
        Some(Choice {
            launch: launch.grid(cells, tile.rows, columns.div_ceil(tile.columns)),
            splits: 1,
        })
    }

    fn weights(
        &self,
        forced: Option<Tile>,
        start: impl Fn(&'static str) -> Launch,
    ) -> Option<Choice> {
        let (side, chunk, all_columns) =
            (self.matrices.side, self.chunk(32), 4 * self.problem.column_quads());
        let rows = self.matrices_in(chunk);
        let down = rows.div_ceil(MOST_SUMS).next_power_of_two();
        let shaped = |across| tile(rows * side, across * side, 0, [down, across]);
        let suits =
            |tile: &Tile| down * tile.share[1] <= WEIGHT_TEAMS && tile.is_filled_by(all_columns);
        let tile = [4, 2].map(shaped).into_iter().find(suits).unwrap_or(shaped(1));
        let shifts = WEIGHT_TEAMS / (down * tile.share[1]);

        let tile_cells = [512, 256, 128, 64].into_iter().find(|&cells| {
            cells <= forced.map_or(512, |tile| tile.rows)
                && cells >= shifts * side
                && self.fits(cells, chunk, cells * (tile.columns | 8), WEIGHT_TEAMS)
        })?;
        let shares = self.cell_values.div_ceil(chunk) * all_columns.div_ceil(tile.columns);
        let splits = (BUSY / shares).min(self.all_cells().capacity() / tile_cells).max(1);
        let launch = teams(start("conv_patch_weights"), self.matrices, tile)
            .constant("GROUP", WEIGHT_TEAMS * self.matrices.subgroup)
            .constant("TEAMS", WEIGHT_TEAMS)
            .constant("SHIFTS", shifts);
        Some(Choice {
            launch: self.describe(launch, tile_cells, tile.columns, chunk).grid(splits, 1, shares),
            splits,
        })
    }
}
