//! Arrays made of several.

use compute_core::{Error, Result};

use super::checked_len;
use crate::view::{Shape, axis_size, len};
use crate::{Array, Element, Expr, Select};

/// Each position computes all the parts that are interleaved.
const MOST_INTERLEAVED: usize = 8;

/// Stretches of up to so many bytes would each write a little of a sector of memory.
const FINE_BYTES: u64 = 16;

/// Up to so many, the words that two stretches share take longer to splice than a few parts take to compute.
const SPLICED_BYTES: u64 = 512;

/// Fewer elements are written part by part sooner than the host builds an expression that gathers them.
const FEW: usize = 1 << 20;

impl<T: Element> Array<T> {
    /// The `parts` one after the other along `axis`. Their other sizes must be equal.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let a = Array::arange(&gpu, 0, 2, 1)?;
    /// assert_eq!(Array::concatenate([&a, &a.flip(0)?], 0)?.read().wait()?, [0, 1, 1, 0]);
    /// assert_eq!(Array::stack([&a + 1, &a * 5], 1)?.read().wait()?, [1, 0, 2, 5]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn concatenate(parts: impl IntoIterator<Item: Into<Expr<T>>>, axis: usize) -> Result<Self> {
        Self::join("concatenate", parts.into_iter().map(Into::into).collect(), axis)
    }

    /// The `parts`, which have one shape, along a new axis that has the number `axis`.
    pub fn stack(parts: impl IntoIterator<Item: Into<Expr<T>>>, axis: usize) -> Result<Self> {
        let parts = parts.into_iter().map(|part| part.into().expand("stack", axis));
        Self::join("stack", parts.collect::<Result<_>>()?, axis)
    }

    fn join(operation: &'static str, parts: Vec<Expr<T>>, axis: usize) -> Result<Self> {
        let places: Vec<_> = parts.iter().map(|part| part.place(operation)).collect::<Result<_>>()?;
        let Some((gpu, first)) = places.first() else {
            return Err(Error::Invalid(format!("{operation}: there are no arrays")));
        };
        axis_size(operation, first, axis)?;
        let mut ends = vec![0usize];
        for (_, shape) in &places {
            if shape.len() != first.len() || (0..shape.len()).any(|i| i != axis && shape[i] != first[i]) {
                return Err(Error::Invalid(format!(
                    "{operation}: the shapes {first:?} and {shape:?} differ off axis {axis}"
                )));
            }
            ends.push(ends[ends.len() - 1].saturating_add(shape[axis]));
        }
        let mut shape = Shape::clone(first);
        shape[axis] = ends[parts.len()];
        let stretches = || places.iter().map(|(_, part)| len(&part[axis..]) * size_of::<T>() as u64);
        let is_many = checked_len::<T>(gpu, operation, &shape)? >= FEW;
        let shares_words = parts.len() <= MOST_INTERLEAVED / 2 && stretches().any(|bytes| bytes % 4 != 0);
        let most = if is_many && shares_words { SPLICED_BYTES } else { FINE_BYTES };
        let is_fine = parts.len() <= MOST_INTERLEAVED && stretches().all(|bytes| (1..=most).contains(&bytes));
        if is_fine && (is_many || shape[axis] == parts.len()) {
            // One kernel picks among the parts, and stores whole words and sectors.
            let along = Expr::coordinate_in(gpu, &shape, axis)?;
            let stretched = |i: usize| match (ends[i] as u32, (ends[i + 1] - ends[i]) as u32) {
                (_, 1) => Ok(parts[i].clone()),
                (start, size) => parts[i].pick((&along - start).minimum(size - 1), axis),
            };
            let picked = (1..parts.len()).try_fold(stretched(0)?, |earlier, i| {
                stretched(i).map(|part| along.less(ends[i] as u32).select(earlier, part))
            })?;
            return Self::computed(gpu, operation, &shape, picked);
        }
        let mut whole = Self::filled_by(gpu, operation, &shape, |_| Ok(()))?;
        for (part, range) in parts.iter().zip(ends.windows(2)) {
            let selection: Vec<Select> = (0..axis).map(|_| (..).into()).chain([(range[0]..range[1]).into()]).collect();
            whole.write(operation, &selection, part.stored())?;
        }
        Ok(whole)
    }
}
