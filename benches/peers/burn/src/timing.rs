//! Warming up, capturing and timing, by the rule of `sceneloom bench`.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use burn::tensor::{Device, Tensor, capture};

use crate::case::{Case, Mode};

const SAMPLES: usize = 5;
const SAMPLE_SECONDS: f64 = 0.04;
const MOST_RUNS: usize = 1000;

/// A case with nothing left to tune, compile or capture.
pub struct Runner {
    device: Device,
    launch: Box<dyn FnMut() -> Result<Tensor<4>>>,
    downloads: bool,
}

impl Runner {
    pub fn new(mut case: Box<dyn Case>, mode: Mode, device: &Device) -> Result<Self> {
        let (downloads, period, queue) = (case.downloads(), case.period(), device.clone());
        let launch: Box<dyn FnMut() -> Result<Tensor<4>>> = if mode.graphed {
            // Burn cannot write a captured graph's inputs from the host, so it is spared that.
            let mut graph = capture(device, move || case.run());
            // SAFETY: the closure owns every tensor that the graph uses, and one thread runs it.
            Box::new(move || Ok(unsafe { graph.replay() }.clone()))
        } else {
            Box::new(move || {
                case.upload();
                let result = case.run();
                // Work is lazy, and would be dropped with a result that nobody reads.
                queue.flush()?;
                Ok(result)
            })
        };
        let mut runner = Self { device: device.clone(), launch, downloads };
        runner.seconds(period)?;
        Ok(runner)
    }

    fn seconds(&mut self, runs: usize) -> Result<f64> {
        self.device.sync()?;
        let start = Instant::now();
        for _ in 0..runs {
            let result = (self.launch)()?;
            if self.downloads {
                // The bytes cross only when they are looked at.
                black_box(result.into_data().as_bytes()[0]);
            }
        }
        self.device.sync()?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// The median of five samples, each of enough runs to last about 40 ms.
    pub fn milliseconds(&mut self) -> Result<f64> {
        let mut runs = 1;
        while runs < MOST_RUNS && self.seconds(runs)? < SAMPLE_SECONDS / 2.0 {
            runs *= 2;
        }
        let mut samples = (0..SAMPLES).map(|_| self.seconds(runs)).collect::<Result<Vec<_>>>()?;
        samples.sort_by(f64::total_cmp);
        Ok(1e3 * samples[SAMPLES / 2] / runs as f64)
    }
}
