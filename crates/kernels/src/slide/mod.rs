//! A window that slides over planes of pixels: `shaders/slide.wgsl`. It pools, and it convolves where a group has too few
//! filters to fill a product's tiles.

mod plan;
pub(crate) mod tuning;

use compute_core::plan::Program;
use compute_core::{Gpu, Result};

use crate::access::{Bindings, Fused};
use crate::element::Type;
use crate::expr::node::{self, Input};
use crate::map::evaluate_one;
use crate::view::{Layout, Shape, View};

/// Keeps a place in the padded image, and a step across it, inside 32 bits.
pub(crate) const MAX_SIDE: usize = 1 << 30;

/// A window's way over an image. Each pair is for rows, then columns.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Walk {
    pub image: [usize; 2],
    pub window: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [usize; 2],
    pub dilation: [usize; 2],
}

impl Walk {
    /// How many places the window has along each axis, or why it has none.
    pub fn places(&self) -> Result<[usize; 2], String> {
        let Self { image, window, stride, padding, dilation } = *self;
        for (name, pair) in [("window", window), ("stride", stride), ("dilation", dilation)] {
            if pair.contains(&0) {
                return Err(format!("the {name} is {pair:?}, and must be at least 1"));
            }
        }
        let padded = [0, 1].map(|axis| padding[axis].saturating_mul(2).saturating_add(image[axis]));
        let span = [0, 1].map(|axis| (window[axis] - 1).saturating_mul(dilation[axis]).saturating_add(1));
        if padded.iter().any(|&side| side > MAX_SIDE) {
            return Err(format!("the padded image is {padded:?}, past the limit of {MAX_SIDE} a side"));
        }
        if span[0] > padded[0] || span[1] > padded[1] {
            return Err(format!("the window spans {span:?}, but the padded image only {padded:?}"));
        }
        Ok([0, 1].map(|axis| (padded[axis] - span[axis]) / stride[axis] + 1))
    }
}

/// `images`, or a copy of them if a window slides over that much faster.
pub(crate) fn gathered(operation: &'static str, images: View) -> Result<View> {
    if tuning::copies(&images.layout) { evaluate_one(operation, &node::input(Input::View(images))) } else { Ok(images) }
}

/// What a pooling makes of a window's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Fold {
    Maximum,
    Mean,
    /// Of those inside the image.
    MeanInside,
}

/// A convolution's operands, neither of which is empty.
#[derive(Hash)]
pub(crate) struct Operands {
    pub ty: Type,
    /// Over images, channels, rows and columns.
    pub images: Layout,
    /// Over groups, their filters, and those filters' taps in all channels.
    pub filters: Layout,
    /// Of their buffers.
    pub bytes: [u64; 2],
}

#[derive(Hash)]
pub(crate) enum Task {
    /// The expression gives the pixels.
    Pool(Fold),
    /// The expression is the epilogue.
    Convolve(Operands),
}

/// All that a plan depends on. The image is not empty, and [`tuning`] has accepted the window.
#[derive(Hash)]
pub(crate) struct Slide {
    pub operation: &'static str,
    pub task: Task,
    pub walk: Walk,
    pub fused: Fused,
    /// The result's type and shape.
    pub output: Type,
    pub shape: Shape,
}

impl Slide {
    pub fn program(&self, gpu: &Gpu) -> Result<Program> {
        gpu.program(self, |_| self.plan(gpu))
    }

    /// A convolution's two buffers come first in `bindings`.
    pub fn run(&self, bindings: &Bindings) -> Result<View> {
        bindings.make(self.operation, &self.program(&bindings.gpu)?, self.output, &self.shape)
    }
}
