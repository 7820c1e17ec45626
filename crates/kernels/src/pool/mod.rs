//! Pooling, as a [sliding window](crate::slide). Large windows are a reduction over a padded view.

use compute_core::{Error, Result};

use crate::element::Type;
use crate::expr::node::{self, Input, Node};
use crate::map::fuse_cheap;
use crate::slide::{Fold, Slide, Task, Walk, gathered, tuning};
use crate::view::{Shape, checked_len};
use crate::{Array, Element, Expr, Ordered, Pad};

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

impl<T: Element> Pool<T> {
    /// Moves the window so many pixels at a time, and not by its own size.
    pub fn stride(self, stride: [usize; 2]) -> Self {
        Self { stride, ..self }
    }

    /// Lets the window reach so many pixels past each edge, which must be fewer than it has.
    pub fn padding(self, padding: [usize; 2]) -> Self {
        Self { padding, ..self }
    }

    /// The window's walk, and the shape of the result.
    fn walk(&self) -> Result<(Walk, Shape)> {
        let (&Self { window, stride, padding, .. }, shape) = (self, self.images.place("pool2d")?.1);
        let refuse =
            |why: String| Error::Invalid(format!("pool2d: cannot pool {shape:?} in windows of {window:?}: {why}"));
        let (planes, &image) = shape
            .split_last_chunk()
            .filter(|(_, image)| !image.contains(&0))
            .ok_or_else(|| refuse("it needs two last axes that are not empty".into()))?;
        let walk = Walk { image, window, stride, padding, dilation: [1; 2] };
        let places = walk.places().map_err(refuse)?;
        if padding[0] >= window[0] || padding[1] >= window[1] {
            return Err(refuse(format!("a padding of {padding:?} would leave some with no pixel")));
        }
        Ok((walk, planes.iter().copied().chain(places).collect()))
    }

    /// What `fold` makes of each window. If they are too large to slide, `reduce` gets them along two new last axes,
    /// with the numbers of those, and the image's size.
    fn pool<U: Element>(
        &self,
        fold: Fold,
        reduce: impl FnOnce(Expr<T>, [usize; 2], [usize; 2]) -> Result<Array<U>>,
    ) -> Result<Array<U>> {
        let (operation, (walk, shape)) = ("pool2d", self.walk()?);
        if tuning::suits(self.images.place(operation)?.0.capabilities(), &walk, 1, 1, checked_len(operation, &shape)?) {
            let output = Type::of::<U>();
            let images = match &*self.images.node {
                Node::Input(Input::View(view)) => node::input(Input::View(gathered(operation, view.clone())?)),
                _ => self.images.node.clone(),
            };
            let pixels = node::cast(images, output.folded());
            let (fused, bindings) = fuse_cheap(operation, &[pixels], 1, tuning::PIXEL_COST)?;
            return Slide { operation, task: Task::Pool(fold), walk, fused, output, shape }
                .run(&bindings)
                .map(Array::new);
        }
        let (Self { window, stride, padding, .. }, rank) = (self, shape.len());
        let widths: Vec<_> = std::iter::repeat_n(0, rank - 2).chain(*padding).map(|width| [width; 2]).collect();
        // A window that reaches past an edge also holds the pixels on that edge.
        let padded =
            self.images.pad(widths, if fold == Fold::Maximum { Pad::Edge } else { Pad::Constant(T::default()) })?;
        let windows = padded.windows(rank - 2, window[0], stride[0])?.windows(rank - 1, window[1], stride[1])?;
        reduce(windows, [rank, rank + 1], walk.image)
    }

    /// The mean of each window, with the padding counted as zeros.
    pub fn mean(&self) -> Result<Array<T::Mean>> {
        self.pool(Fold::Mean, |windows, axes, _| windows.along(axes).mean())
    }

    /// The mean of the pixels of each window that are inside the image.
    pub fn mean_inside(&self) -> Result<Array<T::Mean>> {
        self.pool(Fold::MeanInside, |windows, axes, image| {
            let inside = |axis: usize| -> Result<_> {
                let [window, stride, padding, side] =
                    [self.window, self.stride, self.padding, image].map(|pair| pair[axis] as u32);
                let start = windows.coordinate(axes[axis] - 2)? * stride;
                Ok(((&start + window).minimum(padding + side) - start.maximum(padding)).cast::<T::Mean>())
            };
            let sums = (windows.cast::<T::Mean>() / (inside(0)? * inside(1)?)).along(axes).sum()?;
            // The sums of a type of means are of that type.
            Ok(Array::new(sums.view().clone()))
        })
    }
}

impl<T: Ordered> Pool<T> {
    /// The largest pixel of each window, or NaN if it holds one. The padding takes no part.
    pub fn max(&self) -> Result<Array<T>> {
        self.pool(Fold::Maximum, |windows, axes, _| windows.along(axes).max())
    }
}
