//! Pooling, as an expression over the windows of a padded view.

use compute_core::{Error, Result};

use crate::convolution::positions;
use crate::{Array, Element, Expr, Ordered, Pad, Select};

/// Up to so many taps, a kernel that spells each out is faster than a reduction.
const MAX_UNROLLED: usize = 9;

impl<T: Element> Expr<T> {
    /// Starts to pool windows of so many rows and columns, along the last two axes.
    pub fn pool2d(&self, window: [usize; 2]) -> Pool<T> {
        Pool { images: self.clone(), window, stride: window, padding: [0; 2] }
    }
}

/// Windows over images, to be pooled in one kernel. Each pair is for rows, then columns. See [`Expr::pool2d`].
///
/// ```
/// # use kernels::Array;
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let image = Array::from_slice(&gpu, [2, 4], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])?;
/// assert_eq!(image.pool2d([2, 2]).max()?.read().wait()?, [6.0, 8.0]);
/// assert_eq!(image.pool2d([2, 2]).stride([1, 1]).mean()?.read().wait()?, [3.5, 4.5, 5.5]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Pool<T: Element> {
    images: Expr<T>,
    window: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
}

/// The windows along two new last axes, after those that count them.
struct Windows<T> {
    values: Expr<T>,
    /// The image's rank, and its last two sizes.
    rank: usize,
    image: [usize; 2],
}

impl<T: Element> Pool<T> {
    /// Moves the window so many pixels at a time, and not by its own size.
    pub fn stride(self, stride: [usize; 2]) -> Self {
        Self { stride, ..self }
    }

    /// Lets the window reach so many pixels past each edge, which must be fewer than it has.
    pub fn padding(self, padding: [usize; 2]) -> Self {
        Self { padding, ..self }
    }

    fn windows(&self, outside: Pad<T>) -> Result<Windows<T>> {
        let (Self { window, stride, padding, .. }, shape) = (self, self.images.place("pool2d")?.1);
        let refuse =
            |why: String| Error::Invalid(format!("pool2d: cannot pool {shape:?} in windows of {window:?}: {why}"));
        let &image = shape
            .last_chunk()
            .filter(|image| !image.contains(&0))
            .ok_or_else(|| refuse("it needs two last axes that are not empty".into()))?;
        positions(image, *window, *stride, *padding, [1; 2]).map_err(refuse)?;
        if padding[0] >= window[0] || padding[1] >= window[1] {
            return Err(refuse(format!("a padding of {padding:?} would leave some with no pixel")));
        }
        let rank = shape.len();
        let widths: Vec<_> = std::iter::repeat_n(0, rank - 2).chain(*padding).map(|width| [width; 2]).collect();
        let padded = self.images.pad(widths, outside)?;
        Ok(Windows {
            values: padded.windows(rank - 2, window[0], stride[0])?.windows(rank - 1, window[1], stride[1])?,
            rank,
            image,
        })
    }

    /// The taps of `windows` joined by `combine`, if they are few.
    fn unrolled<U: Element>(
        &self,
        windows: &Expr<U>,
        rank: usize,
        combine: fn(Expr<U>, Expr<U>) -> Expr<U>,
    ) -> Option<Result<Expr<U>>> {
        let [rows, columns] = self.window;
        let tap = |tap: usize| {
            let everywhere = std::iter::repeat_n(Select::from(..), rank);
            windows.slice(everywhere.chain([tap / columns, tap % columns].map(Select::from)).collect::<Vec<_>>())
        };
        let taps = rows.checked_mul(columns).filter(|&taps| taps <= MAX_UNROLLED)?;
        (0..taps).map(tap).reduce(|all, tap| Ok(combine(all?, tap?)))
    }

    /// The mean of each window, with the padding counted as zeros.
    pub fn mean(&self) -> Result<Array<T::Mean>> {
        let Windows { values, rank, .. } = self.windows(Pad::Constant(T::default()))?;
        match self.unrolled(&values.cast::<T::Mean>(), rank, |sum, tap| sum + tap) {
            Some(sums) => (sums? / Expr::from((self.window[0] * self.window[1]) as u32).cast::<T::Mean>()).eval(),
            None => values.along([rank, rank + 1]).mean(),
        }
    }

    /// The mean of the pixels of each window that are inside the image.
    pub fn mean_inside(&self) -> Result<Array<T::Mean>> {
        let Windows { values, rank, image } = self.windows(Pad::Constant(T::default()))?;
        let inside = |axis: usize| -> Result<_> {
            let [window, stride, padding, side] =
                [self.window, self.stride, self.padding, image].map(|pair| pair[axis] as u32);
            let start = values.coordinate(rank - 2 + axis)? * stride;
            Ok(((&start + window).minimum(padding + side) - start.maximum(padding)).cast::<T::Mean>())
        };
        let sums = (values.cast::<T::Mean>() / (inside(0)? * inside(1)?)).along([rank, rank + 1]).sum()?;
        // The sums of a type of means are of that type.
        Ok(Array::new(sums.view().clone()))
    }
}

impl<T: Ordered> Pool<T> {
    /// The largest pixel of each window, or NaN if it holds one. The padding takes no part.
    pub fn max(&self) -> Result<Array<T>> {
        // A window that reaches past an edge also holds the pixels on that edge.
        let Windows { values, rank, .. } = self.windows(Pad::Edge)?;
        match self.unrolled(&values, rank, |most, tap| most.maximum(tap)) {
            Some(most) => most?.eval(),
            None => values.along([rank, rank + 1]).max(),
        }
    }
}
