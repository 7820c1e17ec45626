//! Compiled kernels.

use std::sync::atomic::Ordering::Relaxed;

use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType};

use crate::{Error, Gpu, Result, scope};

/// A kernel's bindings. All are in group 0, numbered from 0: the uniforms, then the storage buffers.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Signature {
    /// The size in bytes of each uniform. They live in the batch's data, at dynamic offsets.
    pub uniforms: Vec<u64>,
    /// For each storage buffer, whether the kernel may write it.
    pub writes: Vec<bool>,
}

pub(crate) struct Pipeline {
    pub raw: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub signature: Signature,
}

/// Whether wgpu clamps a kernel's indices, bounds its loops and zeroes its workgroup memory.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(crate) enum Checks {
    On,
    /// Only for plans from [`PlanBuilder::build_unchecked`](crate::plan::PlanBuilder::build_unchecked).
    Off,
}

impl Pipeline {
    /// Compiles the one entry point of `source`.
    pub fn new(
        gpu: &Gpu,
        label: &str,
        source: wgpu::ShaderSource,
        signature: Signature,
        checks: Checks,
    ) -> Result<Self> {
        let uniforms = signature.uniforms.iter().map(|_| BufferBindingType::Uniform);
        let storage = signature.writes.iter().map(|&writes| BufferBindingType::Storage { read_only: !writes });
        let entry = |(ty, binding)| BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: BindingType::Buffer {
                ty,
                has_dynamic_offset: ty == BufferBindingType::Uniform,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = uniforms.chain(storage).zip(0..).map(entry).collect();

        let device = gpu.device();
        let compile = || {
            let label = Some(label);
            let descriptor = wgpu::ShaderModuleDescriptor { label, source };
            let module = match checks {
                Checks::On => device.create_shader_module(descriptor),
                Checks::Off => {
                    let kept =
                        wgpu::ShaderRuntimeChecks { int_div_checks: true, ..wgpu::ShaderRuntimeChecks::unchecked() };
                    // SAFETY: whoever built the unchecked plan vouched for its indices and loops.
                    unsafe { device.create_shader_module_trusted(descriptor, kept) }
                }
            };
            let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let layouts =
                wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };
            let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&layouts)),
                module: &module,
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: checks == Checks::On,
                },
                cache: None,
            });
            Self { raw, layout, signature }
        };
        gpu.0.compiled.fetch_add(1, Relaxed);
        scope::create(device, compile).map_err(|error| Error::Shader(format!("{label}: cannot compile: {error}")))
    }
}
