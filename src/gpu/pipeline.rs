//! Compiling variants.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::reflect::Resource;
use super::{Error, Gpu, Plan, Result, Variant, wide};

pub(super) struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    /// The bindings that the entry point uses, by number.
    pub resources: Vec<(u32, Resource)>,
}

impl Gpu {
    /// Compiles, on all cores, those of the variants that it has not compiled before. Building a
    /// program does this for its [plan's](Plan::variants).
    pub fn compile<'a>(&self, variants: impl IntoIterator<Item = &'a Variant>) -> Result<()> {
        let variants: Vec<&Variant> = variants.into_iter().collect();
        let next = AtomicUsize::new(0);
        let compile_remaining = || {
            std::iter::from_fn(|| variants.get(next.fetch_add(1, Ordering::Relaxed)))
                .try_for_each(|variant| self.pipeline(variant).map(drop))
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (0..cores.min(variants.len())).map(|_| scope.spawn(compile_remaining)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().map_err(|_| Error::device("its shader compiler crashed"))?
            })
        })
    }

    /// The pipeline of each of a plan's launches.
    pub(super) fn pipelines(&self, plan: &Plan) -> Result<Vec<Arc<Pipeline>>> {
        self.compile(plan.variants())?;
        plan.launches.iter().map(|launch| self.pipeline(&launch.variant)).collect()
    }

    pub(super) fn pipeline(&self, variant: &Variant) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = self.0.pipelines.borrow().get(variant) {
            return Ok(pipeline.clone());
        }
        let pipeline = Arc::new(self.checked(|| compile(&self.0.device, variant))?);
        Ok(self.0.pipelines.borrow_mut().entry(variant.clone()).or_insert(pipeline).clone())
    }
}

fn compile(device: &wgpu::Device, variant: &Variant) -> Result<Pipeline> {
    let source = variant.source()?;
    let (_, resources) = variant.reflect(&source)?;
    let label = Some(variant.name());
    let is_ours = variant.user.is_none();
    let widens = is_ours && wide::suits(&device.adapter_info(), device.features());
    let source = if widens { wide::widened(&source) } else { source };
    let descriptor =
        wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(source.into()) };
    let module = match is_ours {
        // SAFETY: only the files in `shaders/` come here. Their loops end, their launchers size every
        // buffer from shapes that the tape has checked, and they clamp indices read from buffers.
        true => unsafe {
            device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
        },
        false => device.create_shader_module(descriptor),
    };

    let entries: Vec<_> = resources.iter().map(layout_entry).collect();
    let layout = device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        })),
        module: &module,
        entry_point: Some(variant.entry),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    Ok(Pipeline { pipeline, layout, resources })
}

fn layout_entry((binding, resource): &(u32, Resource)) -> wgpu::BindGroupLayoutEntry {
    let ty = match *resource {
        Resource::Buffer { read_only, .. } => wgpu::BufferBindingType::Storage { read_only },
        Resource::Uniform { .. } => wgpu::BufferBindingType::Uniform,
    };
    wgpu::BindGroupLayoutEntry {
        binding: *binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    }
}
