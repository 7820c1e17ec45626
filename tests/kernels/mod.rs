//! Users' kernels.

mod arguments;
mod sources;

use lanework::{Error, Gpu, Kernel};

/// A kernel of one invocation, with `declarations` and a `u32` output called `out`.
fn single(gpu: &Gpu, declarations: &str, body: &str) -> Result<Kernel, Error> {
    let out = "@group(3) @binding(90) var<storage, read_write> out: array<u32>;";
    Kernel::new(gpu, &format!("{declarations}\n{out}\n@compute @workgroup_size(1) fn probe() {{ {body} }}"))
}
