//! ResNet-18 (He, Zhang, Ren and Sun, 2015), with the tensor names that timm and torchvision give it.

use lanework::{Array, Error, Gpu};

/// What batch normalization adds to a variance.
pub(super) const EPSILON: f32 = 1e-5;

/// A convolution and the batch normalization after it, as they are stored.
pub(super) struct Stored {
    /// Filters, channels, and the side twice.
    pub shape: [usize; 4],
    pub stride: usize,
    pub filters: Vec<f32>,
    /// For each filter: its weight, bias, running mean and running variance.
    pub norm: [Vec<f32>; 4],
}

/// Two layers and a shortcut around them, which is a layer too where the shape changes.
pub(super) struct Block<L> {
    pub first: L,
    pub second: L,
    pub shortcut: Option<L>,
}

/// The network's weights, on the host.
pub struct Model {
    pub(super) stem: Stored,
    pub(super) blocks: Vec<Block<Stored>>,
    pub(super) classifier: Vec<f32>,
    pub(super) bias: Vec<f32>,
}

impl Model {
    /// Asks `tensor` for each of the tensors of a network with so many `classes`, by name and shape.
    pub fn load(
        classes: usize,
        mut tensor: impl FnMut(&str, &[usize]) -> anyhow::Result<Vec<f32>>,
    ) -> anyhow::Result<Self> {
        let mut layer = |conv: &str, norm: &str, [filters, channels, side, stride]: [usize; 4]| {
            let shape = [filters, channels, side, side];
            let weights = tensor(&format!("{conv}.weight"), &shape)?;
            let [weight, bias, mean, variance] = ["weight", "bias", "running_mean", "running_var"]
                .map(|name| tensor(&format!("{norm}.{name}"), &[filters]));
            let (weight, bias, mean, variance) = (weight?, bias?, mean?, variance?);
            anyhow::ensure!(variance.iter().all(|&x| x >= 0.0), "tensor `{norm}.running_var` has a negative variance");
            Ok(Stored { shape, stride, filters: weights, norm: [weight, bias, mean, variance] })
        };
        let (stem, mut blocks, mut channels) = (layer("conv1", "bn1", [64, 3, 7, 2])?, Vec::new(), 64);
        for (i, filters) in [64, 64, 128, 128, 256, 256, 512, 512].into_iter().enumerate() {
            let (name, stride) = (|part| format!("layer{}.{}.{part}", i / 2 + 1, i % 2), filters / channels);
            blocks.push(Block {
                first: layer(&name("conv1"), &name("bn1"), [filters, channels, 3, stride])?,
                second: layer(&name("conv2"), &name("bn2"), [filters, filters, 3, 1])?,
                shortcut: (stride > 1)
                    .then(|| layer(&name("downsample.0"), &name("downsample.1"), [filters, channels, 1, stride]))
                    .transpose()?,
            });
            channels = filters;
        }
        let (classifier, bias) = (tensor("fc.weight", &[classes, channels])?, tensor("fc.bias", &[classes])?);
        Ok(Self { stem, blocks, classifier, bias })
    }
}

/// A convolution on the device, with its normalization folded into its filters and a bias.
struct Layer {
    filters: Array<f32>,
    bias: Array<f32>,
    stride: usize,
}

impl Layer {
    fn new(gpu: &Gpu, stored: &Stored) -> Result<Self, Error> {
        let ([weight, bias, mean, variance], count) = (&stored.norm, stored.shape[0]);
        let scales: Vec<_> = (0..count).map(|i| weight[i] / (variance[i] + EPSILON).sqrt()).collect();
        let bias: Vec<_> = (0..count).map(|i| bias[i] - mean[i] * scales[i]).collect();
        let filters = stored.filters.chunks(stored.filters.len() / count).zip(&scales);
        let filters: Vec<_> = filters.flat_map(|(filter, scale)| filter.iter().map(move |tap| tap * scale)).collect();
        Ok(Self {
            filters: Array::from_slice(gpu, stored.shape, &filters)?,
            bias: Array::from_slice(gpu, [count, 1, 1], &bias)?,
            stride: stored.stride,
        })
    }

    fn on<'a>(&'a self, x: &'a Array<f32>) -> lanework::Convolution<'a, f32> {
        x.conv2d_with(&self.filters).stride([self.stride; 2]).padding([self.filters.shape()[2] / 2; 2])
    }

    fn rectified(&self, x: &Array<f32>) -> Result<Array<f32>, Error> {
        self.on(x).eval_with(|y| (y + &self.bias).maximum(0.0))
    }
}

impl Block<Layer> {
    fn run(&self, x: &Array<f32>) -> Result<Array<f32>, Error> {
        let shortcut = match &self.shortcut {
            Some(layer) => layer.on(x).eval_with(|y| y + &layer.bias)?,
            None => x.clone(),
        };
        self.second.on(&self.first.rectified(x)?).eval_with(|y| (y + &self.second.bias + &shortcut).maximum(0.0))
    }
}

/// The network on a device.
pub struct Network {
    stem: Layer,
    blocks: Vec<Block<Layer>>,
    classifier: Array<f32>,
    bias: Array<f32>,
}

impl Network {
    /// Uploads `model`.
    pub fn new(gpu: &Gpu, model: &Model) -> Result<Self, Error> {
        let layer = |stored| Layer::new(gpu, stored);
        let blocks = model.blocks.iter().map(|Block { first, second, shortcut }| {
            Ok(Block {
                first: layer(first)?,
                second: layer(second)?,
                shortcut: shortcut.as_ref().map(layer).transpose()?,
            })
        });
        let classes = model.bias.len();
        Ok(Self {
            stem: layer(&model.stem)?,
            blocks: blocks.collect::<Result<_, Error>>()?,
            classifier: Array::from_slice(gpu, [classes, 512], &model.classifier)?.transpose()?,
            bias: Array::from_slice(gpu, [classes], &model.bias)?,
        })
    }

    /// The `[images, classes]` logits of `[images, 3, height, width]` normalized pixels.
    pub fn logits(&self, images: &Array<f32>) -> Result<Array<f32>, Error> {
        let x = self.stem.rectified(images)?.pool2d([3, 3]).stride([2, 2]).padding([1, 1]).max()?;
        let x = self.blocks.iter().try_fold(x, |x, block| block.run(&x))?;
        let features = x.pool2d([x.shape()[2], x.shape()[3]]).mean()?.reshape(&x.shape()[..2])?;
        features.matmul_with(&self.classifier).eval_with(|y| y + &self.bias)
    }
}
