//! Conversions to and from the `image` crate.

use compute_core::{Gpu, Pending, Result};
use image::{ColorType, DynamicImage, ImageBuffer};

use super::{Sample, invalid, to_sample};
use crate::element::Type;
use crate::{Array, Expr};

/// The sample of `T` that stands for white.
fn white<T: Sample>() -> f32 {
    if T::TYPE == Type::U8 { 255.0 } else { 1.0 }
}

impl<T: Sample> Array<T> {
    /// Uploads `image` as `[height, width, channels]`, with the channels that it has. White is 255 as `u8`, and 1 as
    /// `f32`, whatever the image's depth.
    ///
    /// ```
    /// # use kernels::{Array, Filter};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let photo = image::DynamicImage::new_rgb16(64, 48);
    /// let samples = Array::<f32>::from_image(&gpu, &photo)?;
    /// let blurred = Filter::gaussian(1.0).run(&samples)?.to_image(photo.color()).wait()?;
    /// assert_eq!(blurred, photo);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn from_image(gpu: &Gpu, image: &DynamicImage) -> Result<Self> {
        let shape = [image.height() as usize, image.width() as usize, image.color().channel_count().into()];
        let len = shape.iter().product();
        let scaled = |samples: Expr<f32>, white_there: f32| to_sample(samples * (white::<T>() / white_there)).eval();
        if let Some(flat) = image.as_flat_samples_u8() {
            let bytes = Array::from_slice(gpu, shape, &flat.samples[..len])?;
            if T::TYPE == Type::U8 { bytes.cast().eval() } else { scaled(bytes.cast(), 255.0) }
        } else if let Some(flat) = image.as_flat_samples_u16() {
            let floats: Vec<f32> = flat.samples[..len].iter().map(|&sample| sample.into()).collect();
            scaled(Array::from_slice(gpu, shape, &floats)?.into(), 65535.0)
        } else if let Some(flat) = image.as_flat_samples_f32() {
            scaled(Array::from_slice(gpu, shape, &flat.samples[..len])?.into(), 1.0)
        } else {
            Err(invalid(format!("an image of {:?} is not supported", image.color())))
        }
    }

    /// Copies `[height, width]` or `[height, width, channels]` to the host as an image of `color`, which must have as
    /// many channels. Samples are scaled as in [`from_image`](Self::from_image), and integers rounded and saturated.
    pub fn to_image(&self, color: ColorType) -> Pending<'static, DynamicImage> {
        self.read_image(color).unwrap_or_else(Pending::failed)
    }

    fn read_image(&self, color: ColorType) -> Result<Pending<'static, DynamicImage>> {
        let (height, width) = match *self.shape() {
            [height, width] if color.channel_count() == 1 => (height as u32, width as u32),
            [height, width, channels] if channels == usize::from(color.channel_count()) => {
                (height as u32, width as u32)
            }
            ref shape => return Err(invalid(format!("an array of {shape:?} is no image of {color:?}"))),
        };
        let scaled = |white_there: f32| self.cast::<f32>() * (white_there / white::<T>());
        let bytes = || to_sample::<u8>(scaled(255.0)).eval().map(|samples| samples.read());
        let floats = || scaled(1.0).eval().map(|samples| samples.read());
        let shorts = || {
            let narrow = |samples: Vec<f32>| {
                samples.into_iter().map(|sample| sample.round_ties_even() as u16).collect::<Vec<_>>()
            };
            scaled(65535.0).eval().map(|samples| samples.read().map(narrow))
        };
        macro_rules! image {
            ($samples:expr, $variant:ident) => {
                $samples()?.map(move |samples| {
                    DynamicImage::$variant(
                        ImageBuffer::from_raw(width, height, samples).expect("the shape was checked"),
                    )
                })
            };
        }
        Ok(match color {
            ColorType::L8 => image!(bytes, ImageLuma8),
            ColorType::La8 => image!(bytes, ImageLumaA8),
            ColorType::Rgb8 => image!(bytes, ImageRgb8),
            ColorType::Rgba8 => image!(bytes, ImageRgba8),
            ColorType::L16 => image!(shorts, ImageLuma16),
            ColorType::La16 => image!(shorts, ImageLumaA16),
            ColorType::Rgb16 => image!(shorts, ImageRgb16),
            ColorType::Rgba16 => image!(shorts, ImageRgba16),
            ColorType::Rgb32F => image!(floats, ImageRgb32F),
            ColorType::Rgba32F => image!(floats, ImageRgba32F),
            _ => return Err(invalid(format!("an image of {color:?} is not supported"))),
        })
    }
}
