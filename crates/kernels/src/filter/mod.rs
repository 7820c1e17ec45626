//! Image filters. Each is a few [passes](pass), which run as one [stencil](fused) if they fit its registers, and else
//! one by one in a [loop over the window](plan).

mod fused;
#[cfg(feature = "image")]
mod image;
mod pass;
mod plan;

use compute_core::{Error, Gpu, Result};

use self::fused::{Arguments, Fusion};
use self::pass::{Combine, Pass, check_window};
use crate::element::Type;
use crate::template::first_wgsl;
use crate::view::{Layout, View};
use crate::{Array, Boundary, Expr, Number, Ordered};

/// The type of an image's samples: `u8` or `f32`.
pub trait Sample: Number + Ordered + sealed::Sealed {}

impl Sample for u8 {}

impl Sample for f32 {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for u8 {}

    impl Sealed for f32 {}
}

/// A filter over the rows and columns of images, which treats each channel and each frame on its own.
///
/// An image is an array of `[height, width]`, `[height, width, channels]` or `[frames, height, width, channels]`. The
/// result is what the function of SciPy's `ndimage` that each constructor names gives on the image as floats. For `u8`
/// it is then rounded and saturated. A filter that cannot be run is reported when it is.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::{Array, Filter};
///
/// let gpu = Gpu::open().wait()?;
/// let image = Array::from_slice(&gpu, [1, 4], &[0u8, 90, 0, 0])?;
/// assert_eq!(Filter::box_blur([1, 3]).run(&image)?.read().wait()?, [30, 30, 30, 0]);
/// assert_eq!(Filter::sobel(1).run_as::<f32>(&image)?.read().wait()?, [360.0, 0.0, -360.0, 0.0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    passes: Result<Vec<Pass>>,
    boundary: Boundary,
    arguments: Arguments,
}

fn invalid(what: String) -> Error {
    Error::Invalid(format!("filter: {what}"))
}

impl Filter {
    fn of(passes: impl IntoIterator<Item = Result<Pass>>) -> Self {
        Self { passes: passes.into_iter().collect(), boundary: Boundary::Reflect, arguments: Arguments::default() }
    }

    /// `correlate`, with row-major `weights` of `[rows, columns]`.
    pub fn correlate(shape: [usize; 2], weights: &[f32]) -> Self {
        Self::of([Pass::new(Combine::Sum, shape, weights.into())])
    }

    /// `convolve`, with row-major `weights` of `[rows, columns]`.
    pub fn convolve(shape: [usize; 2], weights: &[f32]) -> Self {
        Self::of([Pass::new(Combine::Sum, shape, weights.into()).map(Pass::reversed)])
    }

    /// `correlate1d` down the columns, and then along the rows.
    pub fn separable(down: &[f32], along: &[f32]) -> Self {
        Self::of([Pass::line(Combine::Sum, 0, down.into()), Pass::line(Combine::Sum, 1, along.into())])
    }

    /// `gaussian_filter`, which cuts the bell off at four times `sigma`.
    pub fn gaussian(sigma: f32) -> Self {
        let bell = || {
            if sigma.is_nan() || sigma < 0.0 {
                return Err(invalid(format!("a Gaussian's sigma is {sigma}; it must be 0 or more")));
            }
            let (sigma, radius) = (f64::from(sigma).max(f64::MIN_POSITIVE), (4.0 * f64::from(sigma) + 0.5) as i32);
            check_window([(radius as usize).saturating_mul(2).saturating_add(1), 1])?;
            let heights: Vec<_> = (-radius..=radius).map(|x| (-0.5 * (f64::from(x) / sigma).powi(2)).exp()).collect();
            let total: f64 = heights.iter().sum();
            Ok(heights.iter().map(|height| (height / total) as f32).collect())
        };
        Self::of([0, 1].map(|axis| Pass::line(Combine::Sum, axis, bell()?)))
    }

    /// `uniform_filter`: the mean of a box of `[rows, columns]`.
    pub fn box_blur(size: [usize; 2]) -> Self {
        Self::of([0, 1].map(|axis| Pass::flat_line(Combine::Sum, axis, size[axis], 1.0 / size[axis] as f32)))
    }

    /// `sobel`: the slope down the columns if `axis` is 0, and along the rows if it is 1. It can be negative, so use
    /// [`run_as`](Self::run_as) on `u8`.
    pub fn sobel(axis: usize) -> Self {
        if axis > 1 {
            return Self::of([Err(invalid(format!("Sobel along axis {axis}; it must be 0 or 1")))]);
        }
        Self::of(
            [(axis, [-1.0, 0.0, 1.0]), (1 - axis, [1.0, 2.0, 1.0])]
                .map(|(axis, weights)| Pass::line(Combine::Sum, axis, weights.into())),
        )
    }

    /// `grey_erosion`: the least sample in a box of `[rows, columns]`.
    pub fn erode(size: [usize; 2]) -> Self {
        Self::of([0, 1].map(|axis| Pass::flat_line(Combine::Least, axis, size[axis], 1.0)))
    }

    /// `grey_dilation`: the greatest sample in a box of `[rows, columns]`.
    pub fn dilate(size: [usize; 2]) -> Self {
        Self::of([0, 1].map(|axis| Pass::flat_line(Combine::Greatest, axis, size[axis], 1.0).map(Pass::reversed)))
    }

    /// `grey_erosion` with a row-major `footprint` of `[rows, columns]`.
    pub fn erode_by(shape: [usize; 2], footprint: &[bool]) -> Self {
        Self::of([Pass::new(Combine::Least, shape, footprint.iter().map(|&counts| counts.into()).collect())])
    }

    /// `grey_dilation` with a row-major `footprint` of `[rows, columns]`.
    pub fn dilate_by(shape: [usize; 2], footprint: &[bool]) -> Self {
        Self::of([Pass::new(Combine::Greatest, shape, footprint.iter().map(|&counts| counts.into()).collect())
            .map(Pass::reversed)])
    }

    /// `median_filter` of size 3.
    pub fn median_3x3() -> Self {
        Self::of([Pass::new(Combine::Median, [3, 3], vec![1.0; 9])])
    }

    /// Sets what lies outside the image, which is SciPy's `mode` and `cval`. It starts as [`Boundary::Reflect`], and
    /// cannot be [`Boundary::Fixed`].
    pub fn boundary(self, boundary: Boundary) -> Self {
        Self { boundary, arguments: Arguments::default(), ..self }
    }

    /// The filtered image.
    pub fn run<T: Sample>(&self, image: &Array<T>) -> Result<Array<T>> {
        self.filter(image)
    }

    /// The filtered image with samples of `U`. They are not scaled.
    pub fn run_as<U: Sample>(&self, image: &Array<impl Sample>) -> Result<Array<U>> {
        self.filter(image)
    }

    fn filter<T: Sample, U: Sample>(&self, image: &Array<T>) -> Result<Array<U>> {
        let (gpu, (passes, shape @ [frames, height, width, channels])) =
            (image.gpu(), self.check::<U>(image.gpu(), image.shape())?);
        if image.is_empty() {
            return Array::zeros(gpu, image.shape());
        }
        let rows = image.reshape([frames, height, width * channels])?;
        let View { storage, layout, .. } = rows.view();
        let fusion = Fusion { gpu, passes, boundary: self.boundary, layout, bytes: storage.bytes(), channels };
        let result = match fusion.compile::<T, U>()? {
            Some(program) => Array::new(fusion.run::<T, U>(&program, &self.arguments, storage, &shape)?),
            // Planes are independent, so only one at a time has to fit a buffer as `f32`.
            None if frames * channels > 1 && Type::F32.bytes(gpu.capabilities(), "filter", &shape).is_err() => {
                let (planes, mut result) = (image.reshape(shape)?, Array::zeros(gpu, shape)?);
                for (frame, channel) in (0..frames).flat_map(|frame| (0..channels).map(move |channel| (frame, channel)))
                {
                    let plane = crate::s![frame, .., .., channel];
                    result.assign(plane, self.filter::<T, U>(&planes.slice(plane)?)?)?;
                }
                result
            }
            None => {
                Type::F32.bytes(gpu.capabilities(), "filter: its f32 copy", &shape)?;
                let start = image.cast::<f32>().eval()?.reshape(shape)?;
                let end = passes.iter().try_fold(start, |image, pass| plan::run(pass, self.boundary, &image))?;
                to_sample(end.into()).eval()?
            }
        };
        result.reshape(image.shape())
    }

    /// Compiles it from `T` to `U` for contiguous images of `shape`, and gives the source of its first kernel. That is
    /// empty if the image is, or if the filter runs as an expression.
    pub fn wgsl<T: Sample, U: Sample>(&self, gpu: &Gpu, shape: impl AsRef<[usize]>) -> Result<String> {
        let (passes, shape @ [frames, height, width, channels]) = self.check::<U>(gpu, shape.as_ref())?;
        let bytes = T::TYPE.bytes(gpu.capabilities(), "filter", &shape)?;
        if bytes == 0 {
            return Ok(String::new());
        }
        let layout = Layout::dense(&[frames, height, width * channels]);
        match (Fusion { gpu, passes, boundary: self.boundary, layout: &layout, bytes, channels }).compile::<T, U>()? {
            Some(program) => first_wgsl(program.plan()),
            None if passes[0].combine == Combine::Median => Ok(String::new()),
            None => first_wgsl(plan::compile(gpu, &passes[0], self.boundary, &shape)?.plan()),
        }
    }

    /// Its passes, and `shape` as frames, height, width and channels, if it can make such an image of `U`.
    fn check<U: Sample>(&self, gpu: &Gpu, shape: &[usize]) -> Result<(&[Pass], [usize; 4])> {
        let passes = self.passes.as_deref().map_err(Error::clone)?;
        if self.boundary == Boundary::Fixed {
            return Err(invalid("`Boundary::Fixed` is for stencils; `Nearest` repeats the edge".into()));
        }
        U::TYPE.bytes(gpu.capabilities(), "filter", shape)?;
        match *shape {
            [height, width] => Ok((passes, [1, height, width, 1])),
            [height, width, channels] => Ok((passes, [1, height, width, channels])),
            [frames, height, width, channels] => Ok((passes, [frames, height, width, channels])),
            _ => Err(invalid(format!("an image has 2, 3 or 4 axes, and this array has the shape {shape:?}"))),
        }
    }
}

/// `value` as a sample of `U`, rounded if that is an integer.
fn to_sample<U: Sample>(value: Expr<f32>) -> Expr<U> {
    if U::TYPE == Type::F32 { value.cast() } else { value.round_ties_even().cast() }
}
