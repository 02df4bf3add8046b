//! A team's messages, over MPI.

use std::thread;
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::request::{Request, Scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence};

use super::Team;

/// The values in one message. All are under way at once, so one is summed while others travel.
const BUCKET: usize = 1 << 18;
/// A wait longer than this is for a checkpoint or a compilation, and need not hold a core.
const EAGER_WAIT: Duration = Duration::from_secs(2);
/// The exit code of a job whose process stopped answering, as `timeout` has it.
const TIMED_OUT: i32 = 124;

pub struct World(Option<Universe>);

impl World {
    pub fn join(size: usize, patience: Duration) -> Result<(Self, Team), &'static str> {
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)
            .ok_or("it has joined them once already")?;
        let all = universe.world();
        if all.size() as usize != size {
            return Err("MPI does not see the others; use the `mpirun` of the MPI that sceneloom \
                        was built with, or `srun --mpi=pmix`");
        }
        let local_rank = all.split_shared(all.rank()).rank() as usize;
        let team = Team { rank: all.rank() as usize, size, local_rank, patience };
        Ok((Self(Some(universe)), team))
    }

    pub fn leave(mut self) {
        self.0 = None;
    }
}

impl Drop for World {
    /// Finalising would wait for the others, which are waiting for this one.
    fn drop(&mut self) {
        if let Some(universe) = &self.0 {
            universe.world().abort(1);
        }
    }
}

pub fn sum(values: &[f32], patience: Duration) -> Vec<f32> {
    all_reduce(values, SystemOperation::sum(), patience)
}

pub fn max(value: u32, patience: Duration) -> u32 {
    all_reduce(&[value], SystemOperation::max(), patience)[0]
}

fn all_reduce<T: Equivalence + Clone + Default>(
    values: &[T],
    operation: SystemOperation,
    patience: Duration,
) -> Vec<T> {
    let (all, mut reduced) = (SimpleCommunicator::world(), vec![T::default(); values.len()]);
    mpi::request::scope(|scope| {
        let requests: Vec<_> = (values.chunks(BUCKET).zip(reduced.chunks_mut(BUCKET)))
            .map(|(bucket, room)| all.immediate_all_reduce_into(scope, bucket, room, operation))
            .collect();
        requests.into_iter().for_each(|request| wait(request, patience));
    });
    reduced
}

/// MPI's own wait would never return if a process froze, or died unseen by its launcher.
fn wait<'a, T: ?Sized>(mut request: Request<'a, T, impl Scope<'a>>, patience: Duration) {
    let start = Instant::now();
    while let Err(pending) = request.test() {
        request = pending;
        match start.elapsed() {
            waited if waited > patience => SimpleCommunicator::world().abort(TIMED_OUT),
            waited if waited > EAGER_WAIT => thread::sleep(Duration::from_millis(1)),
            _ => thread::yield_now(),
        }
    }
}
