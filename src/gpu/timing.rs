//! Per-kernel timing, by the device's own clock.

use serde::Serialize;

use super::{Error, Program, Result, Span};

/// The time that one dispatch took.
#[derive(Clone, Debug, Serialize)]
pub struct KernelTime {
    /// The shader and its entry point.
    pub kernel: String,
    /// The shapes that it worked on.
    pub label: String,
    /// Milliseconds on the device.
    pub ms: f64,
}

impl Program {
    /// Runs the program once and times each dispatch.
    ///
    /// Each gets a pass of its own, since Apple's GPUs stamp only the ends of passes. That costs a
    /// little, so the times add up to more than a plain run takes.
    pub fn profile(&mut self) -> Result<Vec<KernelTime>> {
        if !self.gpu.0.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Err(Error::invalid("profile", "this device has no timestamp queries"));
        }
        self.catch_up()?;
        let all: Vec<usize> = (0..self.dispatches()).collect();
        let tick_ms = f64::from(self.gpu.0.queue.get_timestamp_period()) / 1e6;
        let mut times = Vec::new();
        for batch in all.chunks(wgpu::QUERY_SET_MAX_QUERIES as usize / 2) {
            for (&index, stamps) in batch.iter().zip(self.stamp(batch)?.chunks(2)) {
                let launch = &self.plan.launches[index];
                times.push(KernelTime {
                    kernel: format!("{}::{}", launch.variant.name(), launch.variant.entry),
                    label: launch.label.clone(),
                    ms: stamps[1].saturating_sub(stamps[0]) as f64 * tick_ms,
                });
            }
        }
        Ok(times)
    }

    /// Runs these dispatches, and returns the clock before and after each.
    fn stamp(&self, dispatches: &[usize]) -> Result<Vec<u64>> {
        let count = 2 * dispatches.len() as u32;
        let (stamps, _) = self.gpu.submit(|encoder| {
            let ty = wgpu::QueryType::Timestamp;
            let descriptor = wgpu::QuerySetDescriptor { label: None, ty, count };
            let query_set = self.gpu.0.device.create_query_set(&descriptor);
            for (query, &index) in (0..).step_by(2).zip(dispatches) {
                let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                    label: None,
                    timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
                        query_set: &query_set,
                        beginning_of_pass_write_index: Some(query),
                        end_of_pass_write_index: Some(query + 1),
                    }),
                });
                self.dispatch(&mut pass, index);
            }
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            let stamps = self.gpu.buffer(8 * u64::from(count), usage);
            encoder.resolve_query_set(&query_set, 0..count, &stamps, 0);
            Ok(stamps)
        })?;
        self.gpu.download(&Span::whole(stamps))
    }
}
