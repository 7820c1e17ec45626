//! The first few keys of a long line, without sorting all of it.
//!
//! The line is cut into blocks. An element of a block whose best key is not among the best `k` blocks' has `k` others
//! before it, so only those blocks, and the line's odd end, are sorted.

use compute_core::{Error, Result};

use super::Sorting;
use super::keys::Keys;
use super::tuning::Tile;
use crate::element::Type;
use crate::expr::node::{Term, cast};
use crate::view::{Shape, len};
use crate::{Array, Expr, Ordered, Select};

/// Shorter blocks leave too much to sort.
const LEAST_BLOCK: usize = 4;

/// With fewer elements than this to each core, the kernels that choose blocks take longer to launch than a sort takes.
const LEAST_TO_A_CORE: u32 = 4096;

/// The same for lines that are longer than a tile, whose sort takes several kernels and scratch.
const LEAST_IN_LONG_LINES: u32 = 512;

impl<T: Ordered> Sorting<T> {
    /// The first `k` of the sorted keys, and their positions along the axis.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let distances = Array::from_slice(&gpu, [4], &[7.0f32, 2.0, 9.0, 4.0])?;
    /// let (_, nearest) = distances.sorting(0).first(2)?;
    /// assert_eq!(nearest.read().wait()?, [1, 3]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn first(&self, k: usize) -> Result<(Array<T>, Array<u32>)> {
        let (keys, axis) = (self.keys(), self.axis);
        let positions = match keys.blocks(k)? {
            None => keys.leading(k)?.eval()?,
            Some(blocks) => {
                let candidates = blocks.candidates(keys.rank())?;
                let term = self.keys.pick(&candidates, axis)?.eval()?.stored();
                candidates.pick(Keys { term, ..keys }.leading(k)?, axis)?.eval()?
            }
        };
        Ok((self.keys.pick(&positions, axis)?.eval()?, positions))
    }
}

impl Keys {
    /// How to cut the lines for their first `k`, if that pays.
    fn blocks(&self, k: usize) -> Result<Option<Blocks>> {
        let ((gpu, shape), axis) = (self.place("top_k")?, self.axis);
        if k > shape[axis] {
            return Err(Error::Invalid(format!("top_k: {k} is more than axis {axis} of the shape {shape:?} has")));
        }
        let block = 1 << (shape[axis] / k.max(1)).isqrt().max(1).ilog2();
        let is_long = shape[axis] > Tile::largest(gpu.capabilities()).len() as usize;
        let least = gpu.capabilities().cores() * if is_long { LEAST_IN_LONG_LINES } else { LEAST_TO_A_CORE };
        let pays = k > 0 && block >= LEAST_BLOCK && len(&shape) >= least.into();
        Ok(pays.then_some(Blocks { axis, shape, block, k, is_descending: self.is_descending }))
    }

    /// The first `k` positions of the whole sort.
    fn leading(&self, k: usize) -> Result<Array<u32>> {
        let selection: Vec<Select> = (0..self.axis).map(|_| (..).into()).chain([(..k).into()]).collect();
        self.order("top_k")?.slice(selection)
    }
}

struct Blocks {
    axis: usize,
    shape: Shape,
    block: usize,
    k: usize,
    is_descending: bool,
}

impl Blocks {
    /// The positions along the axis that may be among the first, in rising order, given each key's integer `rank`.
    fn candidates(&self, rank: Term) -> Result<Array<u32>> {
        let chosen = match rank.ty() {
            Type::I32 => self.choose::<i32>(rank),
            Type::I64 => self.choose::<i64>(rank),
            Type::U64 => self.choose::<u64>(rank),
            _ => self.choose::<u32>(cast(rank, Type::U32)),
        }?;
        let (&Self { axis, block, k, .. }, count) = (self, self.shape[self.axis]);
        let mut shape = self.shape.clone();
        shape[axis] = k * block + count % block;
        let slot = Expr::coordinate_in(chosen.gpu(), &shape, axis)?;
        let which = &slot / block as u32;
        let start = chosen.pick(which.minimum(k as u32 - 1), axis)?;
        (which.less(k as u32).select(start, (count / block) as u32) * block as u32 + slot % block as u32).eval()
    }

    /// The numbers of the `k` best blocks, in rising order, which keeps the sort stable.
    fn choose<K: Ordered>(&self, rank: Term) -> Result<Array<u32>> {
        let blocks = Expr::<K>::new(rank).windows(self.axis, self.block, self.block)?.along([self.shape.len()]);
        let Self { axis, is_descending, .. } = *self;
        let term = if is_descending { blocks.max() } else { blocks.min() }?.stored();
        Keys { term, axis, is_descending, bits: None, is_trusted: false }.leading(self.k)?.sort(axis)
    }
}
