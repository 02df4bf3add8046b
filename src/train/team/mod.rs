//! Several processes that share each step's batches, each on its own GPU.

#[cfg_attr(feature = "mpi", path = "mpi.rs")]
#[cfg_attr(not(feature = "mpi"), path = "no_mpi.rs")]
mod transport;

use std::ops::Range;
use std::time::Duration;

use transport::World;

use crate::error::{Error, Result, ensure};
use crate::gpu::Storage;

/// Where launchers put the number of processes: Open MPI's, MPICH's, MVAPICH's and `srun`.
const SIZE_VARIABLES: [&str; 4] =
    ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

/// This process's part in a job that `mpirun` or `srun` started.
///
/// Dropping it before [`finish`](Self::finish) ends every process of the job, so that none is left
/// waiting for one that has failed.
pub struct Job {
    team: Team,
    world: Option<World>,
}

impl Job {
    /// Joins the other processes, if a launcher started any. That needs the `mpi` feature.
    ///
    /// A process that waits for the others for longer than `patience` ends the job.
    pub fn join(patience: Duration) -> Result<Self> {
        let size_in = |name| Some((name, std::env::var(name).ok()?.parse::<usize>().ok()?));
        let Some((variable, size @ 2..)) = SIZE_VARIABLES.into_iter().find_map(size_in) else {
            return Ok(Self { team: Team::ALONE, world: None });
        };
        let (world, team) = World::join(size, patience).map_err(|problem| {
            Error::Team(format!(
                "this is one of {size} processes, but {problem}. For each to train a run of its \
                 own, unset {variable}"
            ))
        })?;
        Ok(Self { team, world: Some(world) })
    }

    /// The job's processes. Use it on this thread, and only while the job lasts.
    pub fn team(&self) -> Team {
        self.team
    }

    /// Leaves the job in good order, as every process must.
    pub fn finish(self) {
        self.world.into_iter().for_each(World::leave);
    }
}

/// The processes that train one run, as one of them sees them.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    rank: usize,
    size: usize,
    local_rank: usize,
    patience: Duration,
}

impl Team {
    /// One process by itself.
    pub const ALONE: Self = Self { rank: 0, size: 1, local_rank: 0, patience: Duration::MAX };

    /// This process's number, from 0.
    pub fn rank(self) -> usize {
        self.rank
    }

    /// The number of processes.
    pub fn size(self) -> usize {
        self.size
    }

    /// This process's number among those on its machine, which picks its GPU.
    pub fn local_rank(self) -> usize {
        self.local_rank
    }

    /// Whether this is the one process that writes the run's files.
    pub fn leads(self) -> bool {
        self.rank == 0
    }

    /// This process's share of the batches of a step.
    pub(super) fn batches(self, accumulate: usize) -> Result<Range<usize>> {
        if !accumulate.is_multiple_of(self.size) {
            let rule = format!("a multiple of the {} processes, and is {accumulate}", self.size);
            ensure(false, "accumulate", &rule)?;
        }
        let each = accumulate / self.size;
        Ok(self.rank * each..(self.rank + 1) * each)
    }

    /// Replaces a storage with its sum over all processes.
    pub(super) fn sum(self, storage: &Storage) -> Result<()> {
        storage.overwrite(&transport::sum(&storage.read()?, self.patience));
        Ok(())
    }

    /// Waits until every process has come this far.
    pub(super) fn meet(self) {
        self.max(0);
    }

    /// Whether any process says yes.
    pub(super) fn any(self, yes: bool) -> bool {
        self.max(yes.into()) > 0
    }

    /// Whether all processes have this value.
    pub(super) fn agrees_on(self, value: u32) -> bool {
        self.max(value) == !self.max(!value)
    }

    fn max(self, value: u32) -> u32 {
        if self.size > 1 { transport::max(value, self.patience) } else { value }
    }
}
