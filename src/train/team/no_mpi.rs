//! A build without MPI, in which every team is one process.

use std::time::Duration;

use super::Team;

pub enum World {}

impl World {
    pub fn join(_: usize, _: Duration) -> Result<(Self, Team), &'static str> {
        Err("sceneloom was built without MPI; build it with `--features mpi`, or start one process")
    }

    pub fn leave(self) {}
}

pub fn sum(values: &[f32], _: Duration) -> Vec<f32> {
    values.into()
}

pub fn max(value: u32, _: Duration) -> u32 {
    value
}
