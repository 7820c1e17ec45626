//! A product that is compiled ahead of use, and runs on plain buffers.

use compute_core::plan::Program;
use compute_core::{Buffer, Gpu, Result};

use super::Tile;
use super::job::{Choices, Job};
use crate::array::check_len;
use crate::element::Type;
use crate::template::first_wgsl;
use crate::view::Layout;

/// A compiled `c = a * b` for row-major `f32` matrices of one set of sizes.
///
/// The sizes are run-time arguments of the kernel, so building another with the same tile seldom compiles anything.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::{Matmul, Tile};
///
/// let gpu = Gpu::open().wait()?;
/// let tile = Tile { rows: 16, columns: 16, depth: 4, block_rows: 2, block_columns: 4 };
/// let matmul = Matmul::builder(1, 2, 1).tile(tile).build(&gpu)?;
/// let mut c = gpu.empty(1)?;
/// matmul.run(&gpu.upload(&[1.0, 2.0])?, &gpu.upload(&[3.0, 4.0])?, &mut c)?;
/// assert_eq!(c.read().wait()?, [11.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Matmul {
    gpu: Gpu,
    shapes: [[usize; 2]; 3],
    program: Program,
}

/// The sizes and options of a [`Matmul`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MatmulBuilder {
    shapes: [[usize; 2]; 3],
    choices: Choices,
}

impl MatmulBuilder {
    /// Uses `tile`, and not the one that suits the sizes.
    pub fn tile(mut self, tile: Tile) -> Self {
        self.choices.tile = Some(tile);
        self
    }

    /// Cuts the inner dimension into at most so many `parts`, from 1 to 4,096, which run side by side.
    pub fn parts(mut self, parts: u32) -> Self {
        self.choices.parts = Some(parts);
        self
    }

    /// Compiles the kernel for `gpu`.
    pub fn build(self, gpu: &Gpu) -> Result<Matmul> {
        let [a, b, c] = self.shapes.map(|shape| Type::F32.bytes(gpu.capabilities(), "matmul", &shape));
        let (a, b, _) = ((&Layout::dense(&self.shapes[0]), a?), (&Layout::dense(&self.shapes[1]), b?), c?);
        let job = Job { choices: self.choices, ..Job::new("matmul", Type::F32, a, b)? };
        Ok(Matmul { gpu: gpu.clone(), shapes: self.shapes, program: job.program(gpu)? })
    }
}

impl Matmul {
    /// Starts a product of `[m, k]` by `[k, n]`, with the default options.
    pub fn builder(m: usize, k: usize, n: usize) -> MatmulBuilder {
        MatmulBuilder { shapes: [[m, k], [k, n], [m, n]], choices: Choices::default() }
    }

    /// The kernel's source. It is empty if the product is.
    pub fn wgsl(&self) -> Result<String> {
        first_wgsl(self.program.plan())
    }

    /// Queues `c = a * b`.
    pub fn run(&self, a: &Buffer<f32>, b: &Buffer<f32>, c: &mut Buffer<f32>) -> Result<()> {
        for ((name, len), shape) in [("`a`", a.len()), ("`b`", b.len()), ("`c`", c.len())].into_iter().zip(self.shapes)
        {
            check_len::<f32>(&self.gpu, "matmul", name, len, &shape)?;
        }
        self.gpu.run(&self.program, &[a.storage(), b.storage()], &mut [c.storage_mut()], &[])
    }
}
