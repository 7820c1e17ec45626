//! Convolution, as a product of the filters and the image's patches. `shaders/matmul/patches.wgsl` loads those.
//! One with [few] filters to a group has a kernel of its own.

mod few;
mod turn;

use compute_core::{Error, Result};

use self::few::Few;
use crate::element::Type;
use crate::matmul::job::{Choices, Image};
use crate::matmul::{Call, Epilogue};
use crate::slide::{MAX_SIDE, Walk, gathered, tuning};
use crate::view::{Layout, Shape, View, len};
use crate::{Array, Element, Expr, Factor};

/// The kernel that computes a convolution.
enum Way {
    Product(Call),
    Few(Few),
}

impl<T: Factor> Array<T> {
    /// Slides `filters` of `[filters, channels, rows, columns]` over images of `[images, channels, height, width]`, or
    /// over one of `[channels, height, width]`. Each filter gives a channel of the result.
    ///
    /// As in neural networks, the filters are not flipped. There is no padding.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let image = Array::from_slice(&gpu, [1, 2, 3], &[1, 2, 4, 8, 16, 32])?;
    /// let slope = Array::from_slice(&gpu, [1, 1, 1, 2], &[-1, 1])?;
    /// assert_eq!(image.conv2d(&slope)?.read().wait()?, [1, 2, 8, 16]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn conv2d(&self, filters: &Self) -> Result<Self> {
        self.conv2d_with(filters).eval()
    }

    /// Starts a [`conv2d`](Self::conv2d) that takes options, or an epilogue.
    pub fn conv2d_with<'a>(&'a self, filters: &'a Self) -> Convolution<'a, T> {
        Convolution { images: self, filters, stride: [1; 2], padding: [0; 2], dilation: [1; 2], groups: 1 }
    }
}

/// A convolution with its options, which mean what they do in PyTorch. Each pair is for rows, then columns.
///
/// ```
/// # use kernels::Array;
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let images = Array::<f32>::zeros(&gpu, [2, 4, 9, 9])?;
/// let (filters, bias) = (Array::zeros(&gpu, [6, 2, 3, 3])?, Array::<f32>::zeros(&gpu, [6, 1, 1])?);
/// let layer = images.conv2d_with(&filters).stride([2, 2]).padding([1, 1]).groups(2);
/// assert_eq!(layer.eval_with(|y| (y + &bias).maximum(0.0))?.shape(), [2, 6, 5, 5]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Convolution<'a, T: Factor> {
    images: &'a Array<T>,
    filters: &'a Array<T>,
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
    groups: usize,
}

impl<T: Factor> Convolution<'_, T> {
    /// Moves the filters so many pixels at a time.
    pub fn stride(self, stride: [usize; 2]) -> Self {
        Self { stride, ..self }
    }

    /// Puts so many zeros on both sides of the image.
    pub fn padding(self, padding: [usize; 2]) -> Self {
        Self { padding, ..self }
    }

    /// Spaces a filter's taps so many pixels apart.
    pub fn dilation(self, dilation: [usize; 2]) -> Self {
        Self { dilation, ..self }
    }

    /// Divides the channels and the filters into so many `groups`. A filter has only its own group's channels.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Computes the convolution.
    pub fn eval(&self) -> Result<Array<T>> {
        self.eval_with(|sums| sums.cast())
    }

    /// Computes what `epilogue` makes of each element, as [`Product::eval_with`](crate::Product::eval_with) does.
    pub fn eval_with<U: Element>(&self, epilogue: impl FnOnce(Expr<T::Sum>) -> Expr<U>) -> Result<Array<U>> {
        match self.way(Epilogue::new(epilogue))? {
            Way::Product(call) => call.run(),
            Way::Few(few) => few.run(),
        }
        .map(Array::new)
    }

    /// The sources of the kernels that [`eval_with`](Self::eval_with) runs after any copy of an operand, compiled and in order.
    pub fn wgsl<U: Element>(&self, epilogue: impl FnOnce(Expr<T::Sum>) -> Expr<U>) -> Result<Vec<String>> {
        match self.way(Epilogue::new(epilogue))? {
            Way::Product(call) => call.wgsl(),
            Way::Few(few) => few.wgsl(),
        }
    }

    /// The filters' walk and the shape of the result, or why there is none.
    fn result(&self) -> Result<(Walk, Shape), String> {
        let (&[ref images @ .., channels, height, width], &[count, depth, rows, columns]) =
            (self.images.shape(), self.filters.shape())
        else {
            return Err("the images need three or four axes, and the filters four".into());
        };
        let Self { stride, padding, dilation, groups, .. } = *self;
        if images.len() > 1 {
            return Err("the images need three or four axes".into());
        }
        if groups == 0 || count % groups != 0 {
            return Err(format!("{count} filters do not make {groups} groups"));
        }
        if depth.checked_mul(groups) != Some(channels) {
            return Err(format!(
                "the images have {channels} channels, but the filters take {depth} in each of {groups} group(s)"
            ));
        }
        let walk = Walk { image: [height, width], window: [rows, columns], stride, padding, dilation };
        Ok((walk, images.iter().copied().chain([count]).chain(walk.places()?).collect()))
    }

    fn way(&self, epilogue: Option<Epilogue>) -> Result<Way> {
        let (images, shapes) = (self.images.view(), [self.images.shape(), self.filters.shape()]);
        let (walk, shape) = self.result().map_err(|why| {
            Error::Invalid(format!(
                "conv2d: cannot convolve images of {:?} with filters of {:?}: {why}",
                shapes[0], shapes[1]
            ))
        })?;
        let (rank, groups) = (shape.len(), self.groups);
        let [count, depth, rows, columns] = std::array::from_fn(|axis| shapes[1][axis]);
        let [image, channel, y, x] = std::array::from_fn(|axis| {
            (axis + rank).checked_sub(4).map_or((1, 0), |axis| (shapes[0][axis], images.layout.strides[axis]))
        });
        let (m, k, n) = (
            count / groups,
            depth.saturating_mul(rows).saturating_mul(columns),
            shape[rank - 2].saturating_mul(shape[rank - 1]),
        );

        let narrow = |pair: [usize; 2]| pair.map(|number| number.min(MAX_SIDE) as u32);
        let patches = Image {
            size: narrow([y.0, x.0]),
            strides: [y.1, x.1],
            step: narrow(self.stride),
            padding: narrow(self.padding),
            dilation: narrow(self.dilation),
            filter: narrow([rows, columns]),
            output_width: shape[rank - 1] as u32,
            channels: None,
        };
        // Filters of one tap that visit every pixel in order take the image as it is, and load it faster.
        let pixels = y.0.checked_mul(x.0).and_then(|len| Layout::of([y, x], 0).reshape(&[len]));
        let pixels = pixels.filter(|_| ([rows, columns], self.stride, self.padding) == ([1; 2], [1; 2], [0; 2]));
        let (group, offset) = ((groups, channel.1 * depth as i64), images.layout.offset);
        let capabilities = self.images.gpu().capabilities();
        let slides = !self.images.is_empty() && tuning::suits(capabilities, &walk, depth, m, len(&shape));

        if T::TYPE == Type::F16 && !slides && pixels.is_none() && !self.images.is_empty() && m > 0 {
            let by_pixel = Layout::of([image, y, x, group, (depth, channel.1)], offset);
            let turned = [Array::new(View { layout: by_pixel, ..images.clone() }), self.filters.permute([0, 2, 3, 1])?];
            if turn::pays(turned.each_ref(), [m, k, n]) {
                let mut call = turn::product(turned, shape, patches)?;
                call.epilogue = epilogue;
                return Ok(Way::Product(call));
            }
        }

        let filters = self.filters.reshape([groups, m, k])?;
        let in_filters = filters.view().layout.stretched(&[image.0, groups, m, k]);
        let lines = (n, pixels.as_ref().map_or(0, |pixels| pixels.strides[0]));
        let in_images = Layout::of([image, group, (k, channel.1), lines], offset);
        let operands = [(filters.view(), &in_filters), (images, &in_images)];
        let mut call = Call::new("conv2d", shape.clone(), operands, Choices::default())?;
        if slides {
            epilogue.iter().try_for_each(|epilogue| call.check_fits("an array of the epilogue", &epilogue.root))?;
            let images = View { layout: Layout::of([image, channel, y, x], offset), ..images.clone() };
            return Few::new([gathered("conv2d", images)?, filters.view().clone()], walk, shape, epilogue)
                .map(Way::Few);
        }
        (call.job.b.image, call.epilogue) = (pixels.is_none().then_some(patches), epilogue);
        Ok(Way::Product(call))
    }
}
