//! The kernels that Lanework compiles with its default tunings.

use lanework::prelude::*;
use lanework::{Error, Number, Pod, wgpu};

type Build = Box<dyn Fn(&Gpu) -> Result<String, Error>>;

pub struct Variant {
    pub name: String,
    /// Compiles the kernel and gives its WGSL.
    pub build: Build,
}

pub fn variant(name: String, build: impl Fn(&Gpu) -> Result<String, Error> + 'static) -> Variant {
    Variant { name, build: Box::new(build) }
}

/// The usual variants of the templates, or enough of them to reach `every_branch`.
pub fn all(every_branch: bool) -> impl Iterator<Item = Variant> {
    [add::<f32>(), add::<i32>(), add::<u32>()].into_iter().chain(super::stencils::all(every_branch))
}

fn add<T: Number + Pod>() -> Variant {
    variant(format!("add of {}", std::any::type_name::<T>()), |gpu| VectorAdd::<T>::builder().build(gpu)?.wgsl())
}

/// A user's kernel.
pub const USERS: &str = "
    @group(0) @binding(1) var<storage, read_write> y: array<f32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] *= 2.0; }";

/// The runtime's own kernels. It does not show their text, so their blanks are filled here.
pub fn of_runtime(gpu: &Gpu) -> [(&'static str, String); 6] {
    use shaders::runtime::{ARITHMETIC, FERRY, INDIRECT, LAUNCH, SPLICE, ZERO};
    let size = format!("{}u", gpu.capabilities().max_workgroup_size().min(256));
    let launch = LAUNCH
        .replace("$PARAMETERS) {}", "id: vec3u, lane: u32) { y[id.x] += f32(lane); }")
        .replace("$BUILT_INS", "@builtin(local_invocation_index) lane: u32")
        .replace("$INSIDE", "lanework_global < lanework_launch.invocations")
        .replace("$ARGUMENTS", "lanework_global, lane")
        .replace("$WORKGROUP_SIZE", "64u, 1u, 1u")
        + "@group(0) @binding(1) var<storage, read_write> y: array<f32>;";
    [
        ("arithmetic", ARITHMETIC),
        ("ferry", FERRY),
        ("indirect", INDIRECT),
        ("splice", SPLICE),
        ("zero", ZERO),
        ("launch", &launch),
    ]
    .map(|(name, text)| (name, text.replace("$WORKGROUP_SIZE", &size)))
}

/// Makes a pipeline of `source` with wgpu alone.
pub fn compile(gpu: &Gpu, source: &str) {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module = gpu.device().create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    _ = gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
}
