//! Launching any shader that includes `reduce`.

use super::{Epilogue, Job, Shape};
use crate::gpu::{Extent, Launch};

/// A [sets, rows, columns] array, to be summed over its rows.
#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub sets: Extent,
    pub rows: Extent,
    pub columns: Extent,
}

impl Reduction {
    pub fn new(
        sets: impl Into<Extent>,
        rows: impl Into<Extent>,
        columns: impl Into<Extent>,
    ) -> Self {
        Self { sets: sets.into(), rows: rows.into(), columns: columns.into() }
    }

    fn cells(self) -> usize {
        (self.sets * self.columns.capacity()).capacity()
    }

    /// How many invocations share a sum, and how many teams share its rows.
    fn spread(self, software: bool, may_split: bool) -> (usize, usize) {
        let (cells, rows) = (self.cells(), self.rows.capacity());
        if software {
            // A barrier costs a software driver far more than a second dispatch does.
            // An odd number keeps the splits from all falling in the same cache sets.
            let splits = (4 * Launch::GROUP / cells).min(rows / 64).saturating_sub(1) | 1;
            return (1, if may_split { splits } else { 1 });
        }
        // Enough loads in flight to fill the memory bus of the largest cards.
        const INVOCATIONS: usize = 1 << 18;
        let wanted = (INVOCATIONS / cells).min(rows / 2).max(1).next_power_of_two();
        // A team of 32 leaves eight cells, one cache line, side by side.
        let largest_team = if cells >= 1024 { 32 } else { Launch::GROUP };
        let team = wanted.min(largest_team);
        if may_split && rows / team > 16 && wanted > team {
            return (32, wanted.min(rows / 8).div_ceil(32));
        }
        (team, 1)
    }

    fn configure(self, launch: Launch, team: usize, splits: usize, reads_partials: bool) -> Launch {
        // Only one of the two can be live, so the other's capacity is exact.
        let cells = match self.sets.is_counted() {
            true => self.sets * self.columns.capacity(),
            false => self.columns * self.sets.capacity(),
        };
        launch
            .constant("TEAMS", team > 1)
            .constant("READS_PARTIALS", reads_partials)
            .constant("WRITES_PARTIALS", splits > 1)
            .parameter("sets", self.sets)
            .parameter("rows", self.rows)
            .parameter("columns", self.columns)
            .parameter("splits", splits)
            .parameter("team", team)
            .grid(cells * splits, Launch::GROUP / team, 1)
    }
}

impl Job<'_> {
    pub(super) fn push_reduction(&mut self, launch: Launch, whole: Reduction) {
        let software = self.target.device.software;
        let (team, splits) = whole.spread(software, true);
        if splits == 1 {
            return self.push(whole.configure(launch, team, 1, false));
        }
        // Room for the largest `Total`, which is three quads.
        let partials = self.scratch(Shape::vectors(whole.cells() * splits, 12));
        let launch = launch.bind("partials", partials.slot);
        let first = Epilogue::default().attach(launch.clone(), partials);
        self.push(whole.configure(first, team, splits, false));

        let rest = Reduction { rows: splits.into(), ..whole };
        self.push(rest.configure(launch, rest.spread(software, false).0, 1, true));
    }
}
