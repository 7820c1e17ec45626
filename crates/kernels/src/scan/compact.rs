//! Keeping some elements, with no readback.

use compute_core::{Pending, Result};

use super::keep::keep;
use crate::expr::node::{self, test};
use crate::sort::sort_key;
use crate::view::{Layout, len};
use crate::{Array, Element, Expr, Operand, Ordered, s};

/// Elements whose number only the device knows yet.
///
/// ```
/// # use kernels::Array;
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let x = Array::from_slice(&gpu, [4], &[5, -2, 0, 7])?;
/// let positive = x.compact(x.greater(0))?;
/// assert_eq!(positive.values.read().wait()?, [5, 7, 0, 0]);
/// assert_eq!(positive.exact().wait()?.shape(), [2]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compacted<T: Element> {
    /// The elements in their order, and then zeros up to the length of the input.
    pub values: Array<T>,
    /// How many there are, with rank 0. It can be the count of an indirect launch.
    pub count: Array<u32>,
}

impl<T: Element> Compacted<T> {
    /// The elements alone, as a view of [`values`](Self::values). Only the count is read back.
    pub fn exact(&self) -> Pending<'static, Array<T>> {
        let values = self.values.clone();
        self.count.item().and_then(move |count| values.slice(s![..count as usize]))
    }
}

impl<T: Element> Expr<T> {
    /// The elements where `mask` is true, in row-major order. The two broadcast against each other.
    pub fn compact(&self, mask: impl Operand<bool>) -> Result<Compacted<T>> {
        self.keep("compact", mask.into_expr())
    }

    fn keep(&self, operation: &'static str, mask: Expr<bool>) -> Result<Compacted<T>> {
        let (values, count) = keep(operation, &mask.node, self.stored())?;
        Ok(Compacted { values: Array::new(values), count: Array::new(count) })
    }

    /// The row-major positions of the elements that are not zero.
    pub fn nonzero(&self) -> Result<Compacted<u32>> {
        let (gpu, shape) = self.place("nonzero")?;
        Expr::new(node::index(gpu, Layout::dense(&shape))).keep("nonzero", self.cast())
    }
}

impl<T: Ordered> Expr<T> {
    /// The different elements, in rising order. Both zeros are one, and so are all NaNs.
    pub fn unique(&self) -> Result<Compacted<T>> {
        let shape = self.place("unique")?.1;
        let line = if shape.len() == 1 { self.clone() } else { self.eval()?.reshape([len(&shape) as usize])?.into() };
        let sorted = line.sort(0)?;
        let rises = Expr::<bool>::new(test("less", [sorted.neighbours(-1).node, sorted.node.clone()].map(sort_key)));
        sorted.keep("unique", rises | sorted.coordinate(0)?.equal(0))
    }
}
