//! Brightening 8-bit frames, the classic job that is all transfer. The `brighten` example uses it too.

use lanework::{Buffer, Gpu, Kernel, Result, include_kernel};

/// The bytes of a 4K RGB frame.
pub const FRAME_BYTES: usize = 3840 * 2160 * 3;

/// What is added to each channel, saturating.
pub const AMOUNT: u8 = 40;

/// The compiled kernel.
#[derive(Debug)]
pub struct Brighten(Kernel);

impl Brighten {
    /// Compiles it.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        include_kernel!("wgsl/brighten.wgsl").build(gpu).map(Self)
    }

    /// A brighter copy of `dim`.
    pub fn run(&self, dim: &Buffer<u8>) -> Result<Buffer<u8>> {
        let mut bright = dim.gpu().empty(dim.len())?;
        let args = self.0.args().input("dim", dim).output("bright", &mut bright).value("amount", u32::from(AMOUNT));
        args.launch(dim.len().div_ceil(4))?;
        Ok(bright)
    }
}
