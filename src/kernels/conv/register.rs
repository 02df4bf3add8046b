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
    /// The same for a weight gradient, and its source quads.
    weight_run: usize,
    weight_columns: usize,
    weight_rows: usize,
    group: usize,
    /// How many invocations keep the device busy.
    invocations: usize,
    /// Whether the forward pass finishes one channel before it starts the next.
    few_registers: bool,
}

/// On a software driver every load is slow, and so is a loop too long for the instruction cache.
const SOFTWARE: Tile = Tile {
    run: 5,
    columns: 4,
    weight_run: 8,
    weight_columns: 4,
    weight_rows: 2,
    group: 16,
    invocations: 128,
    few_registers: false,
};
/// The same for CPUs with half the vector registers, whose instruction caches are smaller too.
const SOFTWARE_NARROW: Tile = Tile { run: 4, columns: 2, few_registers: true, ..SOFTWARE };
/// With a stride or few columns, a longer run saves more loads than more columns would.
const SOFTWARE_TALL: Tile = Tile { run: 8, columns: 2, ..SOFTWARE };
/// With one tap down, a pixel is used once, and only more columns can pay for its load.
const SOFTWARE_WIDE: Tile = Tile { run: 4, columns: 8, weight_run: 4, weight_rows: 4, ..SOFTWARE };
const GPU: Tile = Tile {
    run: 4,
    columns: 4,
    weight_run: 4,
    weight_columns: 2,
    weight_rows: 1,
    group: 128,
    invocations: 1 << 16,
    few_registers: false,
};
pub(super) const TILES: [Tile; 5] = [SOFTWARE, GPU, SOFTWARE_TALL, SOFTWARE_WIDE, SOFTWARE_NARROW];

/// Whether this CPU, which a software driver runs on, has 16 vector registers and not 32.
fn has_few_registers() -> bool {
    cfg_select! {
        target_arch = "x86_64" => !is_x86_feature_detected!("avx512vl"),
        _ => false,
    }
}

fn usual_tile(problem: &Problem, software: bool) -> Tile {
    let quads = problem.positions().capacity() * problem.column_quads();
    match software {
        true if problem.step() > 1 || problem.column_quads() <= 2 => {
            Tile { few_registers: has_few_registers(), ..SOFTWARE_TALL }
        }
        true if problem.taps()[0] == 1 => SOFTWARE_WIDE,
        true if has_few_registers() => SOFTWARE_NARROW,
        true => SOFTWARE,
        // A GPU needs many invocations more than it needs large ones.
        false if quads < 4 * GPU.invocations => Tile { run: 1, columns: 1, ..GPU },
        false if quads < 16 * GPU.invocations => Tile { run: 2, columns: 2, ..GPU },
        false => GPU,
    }
}

/// Pointwise pixels are grouped this wide, which is a cache line of quads.
const BLOCK_WIDTH: usize = 8;

pub(super) fn choose(
    problem: Problem,
    target: &Target,
    start: impl Fn(&'static str) -> Launch,
) -> Choice {
    let forced = target.tile.and_then(|number| TILES.get(number).copied());
    let tile = forced.unwrap_or_else(|| usual_tile(&problem, target.device.software));
    let longest_run = if problem.pass == Pass::WeightGradient { tile.weight_run } else { tile.run };
    let block_height = problem.positions().capacity().div_ceil(BLOCK_WIDTH);
    let problem = problem.in_blocks(even_piece(block_height, longest_run), BLOCK_WIDTH);
    let run = even_piece(problem.grid()[0], longest_run);
    let (items, items_per_run) = problem.runs(run);
    let start =
        |shader| problem.describe(start(shader)).constant("RUN", run).constant("GROUP", tile.group);

    if problem.pass != Pass::WeightGradient {
        let columns = even_piece(problem.column_quads(), tile.columns);
        let blocks = problem.column_quads().div_ceil(columns);
        let launch = start("conv_register")
            .constant("COLUMNS", columns)
            // It changes no result, and FXC takes minutes over it.
            .constant("FEW_REGISTERS", tile.few_registers && !cfg!(windows));
        return Choice {
            launch: launch.grid(items, items_per_run * tile.group, blocks),
            splits: 1,
        };
    }

    let (source_quads, target_quads) = (problem.source.pixel_quads(), problem.column_quads());
    let rows = even_piece(source_quads, tile.weight_rows);
    let columns = even_piece(target_quads, tile.weight_columns);
    let owners = problem.taps()[1] * source_quads.div_ceil(rows) * target_quads.div_ceil(columns);
    let runs = items.capacity().div_ceil(items_per_run);
    let splits = (tile.invocations / owners).min(runs / 4).max(1);
    let launch = start("conv_register_weights").constant("ROWS", rows).constant("COLUMNS", columns);
    Choice { launch: launch.grid(owners * splits, tile.group, 1), splits }
}
