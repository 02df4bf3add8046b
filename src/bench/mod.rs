//! The workloads that `sceneloom bench` and the criterion benchmarks time.

mod fixture;
#[cfg(feature = "bundled")]
mod generation;
mod kernels;
mod models;
mod spade;

use std::time::{Duration, Instant};

use serde::Serialize;

pub use self::fixture::Fixture;
use crate::autograd::{Family, Options, Precision};
use crate::error::Result;
use crate::gpu::{Gpu, KernelTime, Program};

/// Something to time. Nothing is built until it is [prepared](Self::prepare).
pub struct Workload {
    /// Its name. Those of the reference convolutions start with `conv`.
    pub name: String,
    /// Whether a software driver would spend minutes on it.
    pub is_heavy: bool,
    /// The family of all its convolutions, in place of the table's choice.
    family: Option<Family>,
    build: Box<Build>,
}

type Build = dyn Fn(&Gpu, Options) -> Result<Prepared>;

/// All the workloads, kernels first.
pub fn workloads() -> Vec<Workload> {
    let workloads = kernels::workloads().into_iter().chain(models::workloads());
    #[cfg(feature = "bundled")]
    let workloads = workloads.chain(generation::workloads());
    workloads.chain(spade::workloads()).collect()
}

impl Workload {
    fn new(
        name: impl Into<String>,
        build: impl Fn(&Gpu, Options) -> Result<Prepared> + 'static,
    ) -> Self {
        Self { name: name.into(), is_heavy: false, family: None, build: Box::new(build) }
    }

    /// Whether the device has the kernels that the workload is about.
    pub fn is_offered(&self, options: Options) -> bool {
        self.family != Some(Family::Matrix) || options.target.device.matrices.is_some()
    }

    /// Builds the workload on random data, and runs it once so that nothing is left to compile.
    pub fn prepare(&self, gpu: &Gpu, mut options: Options) -> Result<Prepared> {
        options.target.family = self.family.or(options.target.family);
        let mut prepared = (self.build)(gpu, options)?;
        prepared.time(1)?;
        Ok(prepared)
    }

    /// The inputs and results of a run at full precision, if the workload has peers.
    pub fn fixture(&self, gpu: &Gpu) -> Result<Option<Fixture>> {
        (self.build)(gpu, Options::new(gpu, Precision::Full))?.runner.fixture()
    }
}

/// What one run does, where that is meaningful.
#[derive(Clone, Copy, Default)]
struct Work {
    flops: Option<f64>,
    /// The least that it must read and write.
    bytes: Option<f64>,
    /// Whether it stands for the most that the device can do, and not for what it usually does.
    is_peak: bool,
}

trait Timed {
    fn run(&mut self, times: usize) -> Result<()>;

    fn program(&mut self) -> Option<&mut Program>;

    /// Makes a first run, and keeps what went in and what came out.
    fn fixture(&mut self) -> Result<Option<Fixture>> {
        Ok(None)
    }
}

/// A workload that is ready to run.
pub struct Prepared {
    gpu: Gpu,
    runner: Box<dyn Timed>,
    work: Work,
}

/// How fast a workload is.
#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    /// The median milliseconds of a run, by the host's clock.
    pub ms: f64,
    /// Its rate of arithmetic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gflops: Option<f64>,
    /// Its rate of memory traffic, counting only what no implementation could avoid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gb_per_s: Option<f64>,
    /// The dispatches in a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dispatches: Option<usize>,
    /// The device memory of its tensors, apart from weights and optimiser state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mib: Option<f64>,
}

const SAMPLES: usize = 5;
/// Clocks take a while to rise, and a software driver's threads to spread over the cores.
const PEAK_SAMPLES: usize = 50;
const SAMPLE_TIME: Duration = Duration::from_millis(40);
const MOST_RUNS: usize = 1000;

impl Prepared {
    fn new(gpu: &Gpu, runner: impl Timed + 'static, work: Work) -> Self {
        Self { gpu: gpu.clone(), runner: Box::new(runner), work }
    }

    /// How long `times` runs take, until the device has finished them.
    pub fn time(&mut self, times: usize) -> Result<Duration> {
        let start = Instant::now();
        self.runner.run(times)?;
        self.gpu.wait()?;
        Ok(start.elapsed())
    }

    /// The median of five samples, each of enough runs to last about 40 ms. The ceiling is the
    /// best of fifty.
    pub fn measure(&mut self) -> Result<Measurement> {
        let mut times = 1;
        while times < MOST_RUNS && self.time(times)? < SAMPLE_TIME / 2 {
            times *= 2;
        }
        let (count, rank) =
            if self.work.is_peak { (PEAK_SAMPLES, 0) } else { (SAMPLES, SAMPLES / 2) };
        let mut samples = (0..count).map(|_| self.time(times)).collect::<Result<Vec<_>>>()?;
        samples.sort();
        let seconds = samples[rank].as_secs_f64() / times as f64;
        let program = self.runner.program();
        Ok(Measurement {
            ms: 1e3 * seconds,
            gflops: self.work.flops.map(|flops| flops / seconds / 1e9),
            gb_per_s: self.work.bytes.map(|bytes| bytes / seconds / 1e9),
            dispatches: program.as_ref().map(|program| program.dispatches()),
            mib: program.map(|program| program.bytes() as f64 / f64::from(1 << 20)),
        })
    }

    /// The device's time for each dispatch, if the workload is one program.
    pub fn profile(&mut self) -> Result<Vec<KernelTime>> {
        Ok(self.runner.program().map(Program::profile).transpose()?.unwrap_or_default())
    }
}
