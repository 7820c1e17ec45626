//! Convolution, pooling and ResNet-18 in plain loops over `f64`.

use super::resnet::{Block, EPSILON, Model, Stored};

/// The square channels of one image.
#[derive(Clone)]
pub struct Planes {
    side: usize,
    pub(crate) values: Vec<f64>,
}

impl Planes {
    /// From channels of `side` squared, one after the other.
    pub fn new(side: usize, values: &[f32]) -> Self {
        Self { side, values: values.iter().map(|&value| value.into()).collect() }
    }

    /// The side of the result, and for each of its pixels the taps of every channel, with half a window of `outside`.
    fn patches(&self, width: usize, stride: usize, outside: f64) -> (usize, impl Iterator<Item = Vec<f64>>) {
        let side = (self.side + width / 2 * 2 - width) / stride + 1;
        let patch = move |pixel: usize| {
            let places = (0..width * width).map(move |tap| {
                let [y, x] = [pixel / side * stride + tap / width, pixel % side * stride + tap % width]
                    .map(|padded| padded.checked_sub(width / 2).filter(|&along| along < self.side));
                Some(y? * self.side + x?)
            });
            let places: Vec<_> = places.collect();
            let channels = self.values.chunks(self.side * self.side);
            channels.flat_map(|channel| places.iter().map(|at| at.map_or(outside, |at| channel[at]))).collect()
        };
        (side, (0..side * side).map(patch))
    }

    /// From the channels of each pixel.
    fn of_pixels(side: usize, pixels: impl Iterator<Item = Vec<f64>>) -> Self {
        let pixels: Vec<_> = pixels.collect();
        Self {
            side,
            values: (0..pixels[0].len()).flat_map(|channel| pixels.iter().map(move |pixel| pixel[channel])).collect(),
        }
    }

    pub(super) fn convolve(&self, filters: &[f32], width: usize, stride: usize) -> Self {
        let (side, patches) = self.patches(width, stride, 0.0);
        Self::of_pixels(
            side,
            patches.map(|patch| filters.chunks(patch.len()).map(|filter| dot(filter, &patch)).collect()),
        )
    }

    /// Over 3 x 3, with a stride of 2.
    pub(crate) fn max_pool(&self) -> Self {
        let (side, patches) = self.patches(3, 2, f64::NEG_INFINITY);
        let largest = |taps: &[f64]| taps.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Self::of_pixels(side, patches.map(|patch| patch.chunks(9).map(largest).collect()))
    }

    fn through(&self, layer: &Stored) -> Self {
        let mut result = self.convolve(&layer.filters, layer.shape[2], layer.stride);
        for (i, channel) in result.values.chunks_mut(result.side * result.side).enumerate() {
            let [weight, bias, mean, variance] = layer.norm.each_ref().map(|values| f64::from(values[i]));
            channel.iter_mut().for_each(|x| *x = (*x - mean) / (variance + f64::from(EPSILON)).sqrt() * weight + bias);
        }
        result
    }

    fn rectified(self) -> Self {
        Self { values: self.values.into_iter().map(|x| x.max(0.0)).collect(), ..self }
    }
}

fn dot(weights: &[f32], values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(&weight, value)| f64::from(weight) * value).sum()
}

/// What `model` makes of a normalized `image`.
pub fn logits(model: &Model, image: &Planes) -> Vec<f64> {
    let mut x = image.through(&model.stem).rectified().max_pool();
    for Block { first, second, shortcut } in &model.blocks {
        let mut y = x.through(first).rectified().through(second);
        let shortcut = shortcut.as_ref().map_or_else(|| x.clone(), |layer| x.through(layer));
        y.values.iter_mut().zip(shortcut.values).for_each(|(y, x)| *y += x);
        x = y.rectified();
    }
    let area = x.side * x.side;
    let features: Vec<_> = x.values.chunks(area).map(|channel| channel.iter().sum::<f64>() / area as f64).collect();
    let classes = model.classifier.chunks(features.len()).zip(&model.bias);
    classes.map(|(weights, &bias)| dot(weights, &features) + f64::from(bias)).collect()
}
