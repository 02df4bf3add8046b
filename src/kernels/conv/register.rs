//! Launching `conv_register` and `conv_register_weights`.

use super::{Choice, Pass, Problem, even_piece};
use crate::gpu::Launch;
use crate::kernels::Target;

/// The most that one invocation takes on. Smaller problems take less.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// Positions, one above another.
    run: usize,
    /// Output quads.
    columns: usize,
    /// The source and target quads of a weight gradient.
    weight_quads: [usize; 2],
    group: usize,
    /// How many invocations a weight gradient is spread over.
    invocations: usize,
}

/// A software driver spills registers cheaply and gathers slowly, so it wants large tiles.
const SOFTWARE: Tile =
    Tile { run: 8, columns: 4, weight_quads: [2, 2], group: 16, invocations: 128 };
const GPU: Tile =
    Tile { run: 4, columns: 4, weight_quads: [1, 2], group: 128, invocations: 1 << 16 };
pub(super) const TILES: [Tile; 2] = [SOFTWARE, GPU];

/// Pointwise pixels are grouped this wide, which is a cache line of quads.
const BLOCK_WIDTH: usize = 8;

pub(super) fn choose(
    problem: Problem,
    target: &Target,
    start: impl Fn(&'static str) -> Launch,
) -> Choice {
    let usual = if target.device.software { SOFTWARE } else { GPU };
    let tile = target.tile.and_then(|number| TILES.get(number).copied()).unwrap_or(usual);
    // A GPU needs many invocations more than it needs large ones.
    let work = problem.positions().capacity() * problem.column_quads();
    let tile = match target.device.software || problem.pass == Pass::WeightGradient {
        false if work < 4 * tile.invocations => Tile { run: 1, columns: 1, ..tile },
        false if work < 16 * tile.invocations => Tile { run: 2, columns: 2, ..tile },
        _ => tile,
    };
    let block_height = problem.positions().capacity().div_ceil(BLOCK_WIDTH);
    let problem = problem.in_blocks(even_piece(block_height, tile.run), BLOCK_WIDTH);
    let run = even_piece(problem.grid()[0], tile.run);
    let (items, items_per_run) = problem.runs(run);
    let start =
        |shader| problem.describe(start(shader)).constant("RUN", run).constant("GROUP", tile.group);

    if problem.pass != Pass::WeightGradient {
        let columns = even_piece(problem.column_quads(), tile.columns);
        let blocks = problem.column_quads().div_ceil(columns);
        let launch = start("conv_register").constant("COLUMNS", columns);
        return Choice {
            launch: launch.grid(items, items_per_run * tile.group, blocks),
            splits: 1,
        };
    }

    let (source_quads, target_quads) = (problem.source.pixel_quads(), problem.column_quads());
    let rows = even_piece(source_quads, tile.weight_quads[0]);
    let columns = even_piece(target_quads, tile.weight_quads[1]);
    let owners = problem.taps() * source_quads.div_ceil(rows) * target_quads.div_ceil(columns);
    let runs = items.capacity().div_ceil(items_per_run);
    let splits = (tile.invocations / owners).min(runs / 4).max(1);
    let launch = start("conv_register_weights").constant("ROWS", rows).constant("COLUMNS", columns);
    Choice { launch: launch.grid(owners * splits, tile.group, 1), splits }
}
