//! A plan made ready to replay.

use std::sync::Arc;

use super::held::Held;
use super::memory::Memory;
use super::pipeline::Pipeline;
use super::plan::Parameter;
use super::reflect::Resource;
use super::schedule::{self, Turn};
use super::{Error, Extent, Gpu, Home, Launch, Plan, Result, Slot, SyncCell};

/// The room that each uniform struct gets: the offset alignment that every device accepts.
const UNIFORM_WORDS: usize = 64;

/// A flat list of dispatches whose pipelines, buffers and bind groups all exist. Running it
/// makes no more of them, and reads nothing back.
pub struct Program {
    pub(super) gpu: Gpu,
    pub(super) plan: Plan,
    pub(super) memory: Memory,
    dispatches: Vec<Dispatch>,
    pub(super) uniforms: wgpu::Buffer,
    /// The fields of every uniform struct, in the buffer's order.
    pub(super) parameters: Vec<Vec<Parameter>>,
    pub(super) counts: Vec<usize>,
    /// Whether `uniforms` may be behind `counts`.
    pub(super) stale: bool,
    /// After an `encode`, the writes that wait for the next run. The queue would land them ahead of
    /// the run in the host's encoder.
    pub(super) held: Option<Vec<Held>>,
    /// For each slot, whether anything but `upload` may change it.
    pub(super) has_other_writers: SyncCell<Vec<bool>>,
    pub(super) previous_run: Option<wgpu::SubmissionIndex>,
}

struct Dispatch {
    pipeline: Arc<Pipeline>,
    bind_group: wgpu::BindGroup,
    /// Results to make readable first, all at one barrier.
    reveals: Vec<Slot>,
}

impl Program {
    /// The bits of the NaN that fills an audited program's buffers, so that reading a word that
    /// nothing wrote spoils the result.
    pub const POISON: u32 = 0x7fc0_dead;

    pub(crate) fn build(gpu: &Gpu, mut plan: Plan, audit: bool) -> Result<Self> {
        plan.prepare(gpu)?;
        plan.cut_long_launches(gpu, audit);
        let pipelines = gpu.pipelines(&plan)?;
        let mut has_other_writers: Vec<bool> =
            plan.slots.iter().map(|slot| matches!(slot.home, Home::Stored(..))).collect();
        for (launch, pipeline) in plan.launches.iter().zip(&pipelines) {
            schedule::accesses(launch, pipeline)
                .for_each(|(slot, writes)| has_other_writers[slot.0] |= writes);
        }
        let turns = match plan.overlaps {
            true => schedule::in_waves(&plan, &pipelines),
            false => {
                (0..pipelines.len()).map(|launch| Turn { launch, reveals: Vec::new() }).collect()
            }
        };
        plan.launches = turns.iter().map(|turn| plan.launches[turn.launch].clone()).collect();
        let memory = Memory::allocate(gpu, &plan, audit)?;
        let structs = (pipelines.iter().flat_map(|pipeline| &pipeline.resources))
            .filter(|(_, resource)| matches!(resource, Resource::Uniform { .. }))
            .count();
        let mut program = gpu.checked(|| {
            let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
            let uniforms = gpu.buffer((4 * UNIFORM_WORDS * structs) as u64, usage);
            let mut parameters = Vec::new();
            let mut dispatches = Vec::new();
            for (launch, Turn { launch: index, reveals }) in plan.launches.iter().zip(turns) {
                let pipeline = pipelines[index].clone();
                let bind_group = bind(gpu, launch, &pipeline, &memory, &uniforms, &mut parameters)?;
                dispatches.push(Dispatch { pipeline, bind_group, reveals });
            }
            Ok(Self {
                gpu: gpu.clone(),
                counts: plan.counters.clone(),
                plan,
                memory,
                dispatches,
                uniforms,
                parameters,
                stale: true,
                held: None,
                has_other_writers: SyncCell::new(has_other_writers),
                previous_run: None,
            })
        })?;
        program.catch_up()?;
        Ok(program)
    }

    /// Sets a counter from [`Tape::rows`](crate::autograd::Tape::rows), which starts at its capacity.
    pub fn set_rows(&mut self, rows: Extent, live: usize) -> Result<()> {
        let counter = rows.counter(self.plan.origin);
        let Some(count) = counter.and_then(|counter| self.counts.get_mut(counter)) else {
            return Err(Error::invalid("set_rows", "these rows are not a counter of this program"));
        };
        if live > rows.capacity() {
            let problem = format!("{live} rows exceed the capacity of {}", rows.capacity());
            return Err(Error::invalid("set_rows", problem));
        }
        self.stale |= std::mem::replace(count, live) != live;
        Ok(())
    }

    /// How many dispatches a run makes.
    pub fn dispatches(&self) -> usize {
        self.dispatches.len()
    }

    /// The bytes of device memory that the program holds, apart from the storages that it uses.
    pub fn bytes(&self) -> u64 {
        self.memory.bytes
    }

    /// Fails if a program built with `audit` has written past the end of a tensor.
    pub fn check_sentinels(&self) -> Result<()> {
        self.memory.check_sentinels(&self.gpu, &self.plan)
    }

    pub(crate) fn live(&self, extent: Extent) -> usize {
        extent.live(&self.counts)
    }

    pub(super) fn dispatch(&self, pass: &mut wgpu::ComputePass, index: usize) {
        let Dispatch { pipeline, bind_group, reveals } = &self.dispatches[index];
        if !reveals.is_empty() {
            let readable = reveals.iter().map(|&slot| wgpu::BufferTransition {
                buffer: &self.memory.region(slot).span.buffer,
                state: wgpu::BufferUses::STORAGE_READ_ONLY,
            });
            pass.transition_resources(readable, std::iter::empty());
        }
        let [x, y] = self.plan.launches[index].groups(&self.counts);
        if x > 0 {
            pass.set_pipeline(&pipeline.pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            pass.dispatch_workgroups(x, y, 1);
        }
    }

    pub(super) fn uniform_bytes(&self) -> Vec<u8> {
        let mut words = vec![0; UNIFORM_WORDS * self.parameters.len()];
        for (room, fields) in words.chunks_mut(UNIFORM_WORDS).zip(&self.parameters) {
            for (word, field) in room.iter_mut().zip(fields) {
                *word = match *field {
                    Parameter::Count(extent) => self.live(extent) as u32,
                    Parameter::Real(value) => value.to_bits(),
                };
            }
        }
        bytemuck::pod_collect_to_vec::<u32, u8>(&words)
    }
}

/// Makes a launch's bind group, adding its uniform structs to `parameters`.
fn bind(
    gpu: &Gpu,
    launch: &Launch,
    pipeline: &Pipeline,
    memory: &Memory,
    uniforms: &wgpu::Buffer,
    parameters: &mut Vec<Vec<Parameter>>,
) -> Result<wgpu::BindGroup> {
    let missing = |name: &str| launch.variant.error(format!("its launcher gave no `{name}`"));
    let mut entries = Vec::new();
    for (binding, resource) in &pipeline.resources {
        let resource = match resource {
            Resource::Buffer { name, .. } => {
                let slot = launch.bindings.get(name.as_str()).ok_or_else(|| missing(name))?;
                memory.region(*slot).binding()
            }
            Resource::Uniform { fields } => {
                let value = |name: &String| {
                    launch.parameters.get(name.as_str()).copied().ok_or_else(|| missing(name))
                };
                let offset = (4 * UNIFORM_WORDS * parameters.len()) as u64;
                parameters.push(fields.iter().map(value).collect::<Result<_>>()?);
                let size = wgpu::BufferSize::new(4 * UNIFORM_WORDS as u64);
                wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: uniforms,
                    offset,
                    size,
                })
            }
        };
        entries.push(wgpu::BindGroupEntry { binding: *binding, resource });
    }
    Ok(gpu.0.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some(&launch.label),
        layout: &pipeline.layout,
        entries: &entries,
    }))
}
