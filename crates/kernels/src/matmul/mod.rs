//! Matrix multiplication.

mod plan;
mod tuning;

use compute_core::plan::Program;
use compute_core::{Buffer, Error, Gpu, Result};
pub use tuning::Tile;

use crate::Array;
use crate::array::{check_len, checked_len};
use crate::template::first_wgsl;

impl Array<f32> {
    /// The product of this `[m, k]` matrix and a `[k, n]` one. Any size may be 0.
    ///
    /// ```
    /// use compute_core::Gpu;
    /// use kernels::Array;
    ///
    /// let gpu = Gpu::open().wait()?;
    /// let a = Array::from_slice(&gpu, [1, 2], &[1.0, 2.0])?;
    /// let b = Array::from_slice(&gpu, [2, 2], &[3.0, 4.0, 5.0, 6.0])?;
    /// assert_eq!(a.matmul(&b)?.read().wait()?, [13.0, 16.0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let refuse =
            |why| Error::Invalid(format!("matmul: cannot multiply {:?} by {:?}: {why}", self.shape(), other.shape()));
        let (&[m, k], &[inner, n]) = (self.shape(), other.shape()) else {
            return Err(refuse("both must have two axes".into()));
        };
        if k != inner {
            return Err(refuse(format!("the inner sizes {k} and {inner} differ")));
        }
        let matmul = Matmul::builder(m, k, n).build(self.gpu())?;
        Self::filled_by(self.gpu(), "matmul", &[m, n], |c| matmul.run(self.buffer()?, other.buffer()?, c))
    }
}

/// A compiled `c = a * b` for row-major `f32` matrices of one set of sizes.
///
/// The sizes are run-time arguments of the kernel, so building another with the same tile seldom compiles anything.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::{Matmul, Tile};
///
/// let gpu = Gpu::open().wait()?;
/// let tile = Tile { rows: 32, columns: 32, depth: 8, block_rows: 4, block_columns: 4 };
/// let matmul = Matmul::builder(1, 2, 1).tile(tile).build(&gpu)?;
/// let mut c = gpu.empty(1)?;
/// matmul.run(&gpu.upload(&[1.0, 2.0])?, &gpu.upload(&[3.0, 4.0])?, &mut c)?;
/// assert_eq!(c.read().wait()?, [11.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Matmul {
    gpu: Gpu,
    options: MatmulBuilder,
    program: Program,
}

/// The sizes and options of a [`Matmul`].
#[derive(Clone, Debug, Hash)]
#[must_use]
pub struct MatmulBuilder {
    m: usize,
    k: usize,
    n: usize,
    tile: Option<Tile>,
}

impl MatmulBuilder {
    /// Uses `tile`, and not the one that suits the sizes.
    pub fn tile(self, tile: Tile) -> Self {
        Self { tile: Some(tile), ..self }
    }

    /// Compiles the kernel for `gpu`.
    pub fn build(self, gpu: &Gpu) -> Result<Matmul> {
        for shape in self.shapes() {
            checked_len::<f32>(gpu, "matmul", &shape)?;
        }
        let program = gpu.program(&self, |capabilities| self.plan(capabilities))?;
        Ok(Matmul { gpu: gpu.clone(), options: self, program })
    }

    fn shapes(&self) -> [[usize; 2]; 3] {
        [[self.m, self.k], [self.k, self.n], [self.m, self.n]]
    }
}

impl Matmul {
    /// Starts a product of `[m, k]` by `[k, n]`, with the default options.
    pub fn builder(m: usize, k: usize, n: usize) -> MatmulBuilder {
        MatmulBuilder { m, k, n, tile: None }
    }

    /// The kernel's source. It is empty if the product is.
    pub fn wgsl(&self) -> Result<String> {
        first_wgsl(self.program.plan())
    }

    /// Queues `c = a * b`.
    pub fn run(&self, a: &Buffer<f32>, b: &Buffer<f32>, c: &mut Buffer<f32>) -> Result<()> {
        for ((name, len), shape) in
            [("`a`", a.len()), ("`b`", b.len()), ("`c`", c.len())].into_iter().zip(self.options.shapes())
        {
            check_len::<f32>(&self.gpu, "matmul", name, len, &shape)?;
        }
        self.gpu.run(&self.program, &[a.storage(), b.storage()], &mut [c.storage_mut()], &[])
    }
}
