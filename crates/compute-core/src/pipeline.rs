//! Compiled kernels.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType, ShaderSource};

use crate::cache::Key;
use crate::driver_faults::Closer;
use crate::memory::Fault;
use crate::profile::Kind;
use crate::{Error, Gpu, Result, background, platform, scope};

/// A kernel's bindings. All are in group 0, numbered from 0: the uniforms, then the storage buffers.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Signature {
    /// The size in bytes of each uniform. They live in the batch's data.
    pub uniforms: Vec<u64>,
    /// For each storage buffer, whether the kernel may write it.
    pub writes: Vec<bool>,
}

pub(crate) struct Pipeline {
    pub label: Arc<str>,
    pub raw: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub signature: Signature,
    /// How many of the uniforms are at dynamic offsets, which lets launches share a bind group.
    pub dynamic_uniforms: usize,
    /// Set when a browser reports, late, that it does not compile.
    pub fault: Arc<Fault>,
    _closer: Arc<Closer>,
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
        source: ShaderSource,
        signature: Signature,
        checks: Checks,
    ) -> Result<Arc<Self>> {
        let limit = gpu.capabilities().limits.max_dynamic_uniform_buffers_per_pipeline_layout;
        let dynamic_uniforms = signature.uniforms.len().min(limit as usize);
        let uniforms = signature.uniforms.iter().map(|_| BufferBindingType::Uniform);
        let storage = signature.writes.iter().map(|&writes| BufferBindingType::Storage { read_only: !writes });
        let entry = |(binding, ty)| BindGroupLayoutEntry {
            binding: binding as u32,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: BindingType::Buffer { ty, has_dynamic_offset: binding < dynamic_uniforms, min_binding_size: None },
            count: None,
        };
        let entries: Vec<_> = uniforms.chain(storage).enumerate().map(entry).collect();

        let (device, fault) = (gpu.device(), Arc::<Fault>::default());
        let compile = || {
            let (name, label) = (label.into(), Some(label));
            let module = create_module(gpu, wgpu::ShaderModuleDescriptor { label, source }, checks);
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
            let pipeline = Arc::new(Self {
                label: name,
                raw,
                layout,
                signature,
                dynamic_uniforms,
                fault: fault.clone(),
                _closer: gpu.queue().closer.clone(),
            });
            (pipeline, cfg!(target_family = "wasm").then(|| module.get_compilation_info()))
        };
        gpu.0.compiled.fetch_add(1, Relaxed);
        background::note(&fault);
        let (name, late) = (label.to_string(), fault.clone());
        let ((pipeline, info), verdict) = scope::watch(device, compile);
        platform::settle(async move {
            if let Some(error) = verdict.await {
                late.get_or_init(|| {
                    Error::Shader(format!("kernel `{name}`: cannot compile: {}", explain(&error, info)))
                });
            }
        });
        pipeline.check().map(|()| pipeline)
    }

    /// An error if it is known by now not to compile.
    pub fn check(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    /// One of the runtime's own kernels.
    pub fn of_runtime(gpu: &Gpu, label: &'static str, wgsl: &str, uniforms: &[u64]) -> Result<Arc<Self>> {
        gpu.0.pipelines.get_or_make(&Key::of(&label), || {
            let _compiling = gpu.queue().probe().span(Kind::Compile, label);
            let wgsl = wgsl.replace("$WORKGROUP_SIZE", &format!("{}u", Self::runtime_workgroup_size(gpu)));
            let writes = wgsl.split("var<storage, ").skip(1).map(|rest| rest.starts_with("read_write")).collect();
            let signature = Signature { uniforms: uniforms.into(), writes };
            Self::new(gpu, label, ShaderSource::Wgsl(wgsl.into()), signature, Checks::On)
        })
    }

    pub fn runtime_workgroup_size(gpu: &Gpu) -> u32 {
        gpu.capabilities().max_workgroup_size().min(256)
    }
}

/// `error`, with the compiler's messages that it lacks: Firefox's has none. They are taken only if they have arrived,
/// because a fault must be set before any later scope answers.
fn explain(error: &wgpu::Error, info: Option<impl Future<Output = wgpu::CompilationInfo>>) -> String {
    let mut text = error.to_string();
    if let Some(info) = info
        && let Poll::Ready(info) = pin!(info).poll(&mut Context::from_waker(Waker::noop()))
    {
        for wgpu::CompilationMessage { message, .. } in info.messages {
            if !text.contains(&message) {
                text = format!("{text}\n{message}");
            }
        }
    }
    text
}

fn create_module(gpu: &Gpu, mut descriptor: wgpu::ShaderModuleDescriptor, checks: Checks) -> wgpu::ShaderModule {
    if cfg!(target_family = "wasm")
        && gpu.capabilities().subgroups.is_some()
        && let ShaderSource::Wgsl(text) = &mut descriptor.source
    {
        // naga needs no directive and checks no uniformity, and one source serves both.
        text.to_mut().insert_str(0, "enable subgroups; diagnostic(off, subgroup_uniformity); ");
    }
    match checks {
        Checks::On => gpu.device().create_shader_module(descriptor),
        Checks::Off => {
            let kept = wgpu::ShaderRuntimeChecks { int_div_checks: true, ..wgpu::ShaderRuntimeChecks::unchecked() };
            // SAFETY: whoever built the unchecked plan vouched for its indices and loops.
            unsafe { gpu.device().create_shader_module_trusted(descriptor, kept) }
        }
    }
}
