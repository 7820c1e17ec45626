//! Users' own kernels.
//!
//! [`reflect`] finds a kernel's parameters, [`rewrite`] wraps its entry point, [`args`] binds values to the
//! parameters after [`layout`] has checked their types, and [`launch`] cuts the grid into dispatches.

mod args;
mod compile;
mod depth;
mod flow;
mod function;
pub mod inspect;
mod launch;
mod layout;
mod print;
mod reflect;
mod rewrite;

use std::fmt;
use std::panic::Location;
use std::path::Path;
use std::sync::Arc;

pub use args::Args;
pub(crate) use compile::Compiled;
pub use function::UserFunction;
pub use launch::Count;

use crate::cache::Key;
use crate::platform::with_deep_stack;
use crate::profile::Kind;
use crate::{Error, Gpu, Result};

/// A compiled WGSL compute kernel. Clones are cheap.
///
/// The source is ordinary WGSL. Its buffers and uniforms may be in any groups, as arguments bind by name. Its indices
/// and divisions are always checked.
///
/// ```
/// use compute_core::{Gpu, Kernel};
///
/// let gpu = Gpu::open().wait()?;
/// let scale = Kernel::new(&gpu, "
///     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
///     @group(0) @binding(1) var<uniform> factor: f32;
///
///     @compute @workgroup_size(64)
///     fn scale(@builtin(global_invocation_id) id: vec3u) {
///         x[id.x] *= factor;
///     }")?;
/// let mut x = gpu.upload(&[1.0f32, 2.0, 3.0])?;
/// scale.args().output("x", &mut x).value("factor", 10.0f32).launch(3)?;
/// assert_eq!(x.read().wait()?, [10.0, 20.0, 30.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel {
    gpu: Gpu,
    compiled: Arc<Compiled>,
}

/// The source and options of a [`Kernel`].
#[derive(Clone, Debug, Hash)]
#[must_use]
pub struct KernelBuilder {
    source: String,
    /// What errors call the source.
    file: String,
    label: Option<String>,
    entry_point: Option<String>,
    /// Each name with the bits of its `f64`.
    constants: Vec<(String, u64)>,
    operations: Option<u64>,
}

/// Starts a [`KernelBuilder`] on a WGSL file that is compiled into the program, as by `include_str!`. Errors name the
/// file.
#[macro_export]
macro_rules! include_kernel {
    ($path:literal) => {
        $crate::Kernel::builder(include_str!($path)).file($path)
    };
}

impl Kernel {
    /// Compiles the one compute entry point of `source`.
    #[track_caller]
    pub fn new(gpu: &Gpu, source: &str) -> Result<Self> {
        Self::builder(source).build(gpu)
    }

    /// Starts a kernel with options.
    #[track_caller]
    pub fn builder(source: &str) -> KernelBuilder {
        let caller = Location::caller();
        KernelBuilder {
            // Windows editors may start a file with a byte-order mark.
            source: source.trim_start_matches('\u{feff}').into(),
            file: format!("<WGSL from {} line {}>", caller.file(), caller.line()),
            label: None,
            entry_point: None,
            constants: Vec::new(),
            operations: None,
        }
    }

    /// Starts a kernel from a UTF-8 file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<KernelBuilder> {
        let path = path.as_ref();
        let source = std::fs::read_to_string(path)
            .map_err(|error| Error::Invalid(format!("cannot read {}: {error}", path.display())))?;
        Ok(Self::builder(&source).file(path))
    }

    /// Starts a launch.
    pub fn args(&self) -> Args<'_> {
        Args::new(self)
    }

    /// The invocations of a workgroup along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.compiled.interface.workgroup_size
    }
}

impl KernelBuilder {
    /// Names the file that the source came from, for errors.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let stem = path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
        Self { file: path.display().to_string(), label: self.label.or(stem), ..self }
    }

    /// Names the kernel in errors and graphics debuggers. The default is its file's name, or else its entry point's.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Picks the entry point, where the source has several.
    pub fn entry_point(self, name: impl Into<String>) -> Self {
        Self { entry_point: Some(name.into()), ..self }
    }

    /// Sets the `override` constant `name`. A `bool` is 0 or 1.
    pub fn constant(mut self, name: impl Into<String>, value: impl Into<f64>) -> Self {
        let name = name.into();
        self.constants.retain(|(other, _)| *other != name);
        self.constants.push((name, value.into().to_bits()));
        self
    }

    /// Says roughly how many operations an invocation does. A launch that would hold the card for long is then cut into
    /// several submissions, so that Windows does not reset the card. A profile shows their rate.
    pub fn operations_per_invocation(self, operations: u64) -> Self {
        Self { operations: Some(operations), ..self }
    }

    /// Compiles the kernel for `gpu`, or finds it in the cache. [`Gpu::compile`] does so without blocking.
    pub fn build(self, gpu: &Gpu) -> Result<Kernel> {
        let compiled = gpu.0.kernels.get_or_make(&Key::of(&self), || {
            let mut compiling = gpu.queue().probe().span(Kind::Compile, "kernel");
            let compiled = with_deep_stack(|| Compiled::new(gpu, &self))??;
            if let Some(span) = &mut compiling {
                span.rename(&compiled.pipeline.label);
            }
            Ok(Arc::new(compiled))
        })?;
        compiled.pipeline.check()?;
        Ok(Kernel { gpu: gpu.clone(), compiled })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.compiled.operation)
    }
}

/// Names for a message.
fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
