//! A case's inputs, which the peer makes by the same hash, and the sample of its result.

use lanework::{Array, Complex, Element, Expr, Gpu, Result, Select, Sharded, f16};

use super::Drawn;

/// In row-major order; stored with the axes reversed; without the first column; every second column.
pub(super) const VIEWS: [&str; 4] = ["dense", "transposed", "offset", "strided"];

const SAMPLES: usize = 32;

/// One call of an operation.
pub(super) type Work = Box<dyn Fn() -> Result<Box<dyn Output>>>;

pub(super) trait Output {
    /// Elements at even distances in row-major order. Of a complex one, the real part.
    fn sample(&self) -> Result<Vec<f32>>;
}

impl<T: Element> Output for Array<T> {
    fn sample(&self) -> Result<Vec<f32>> {
        let count = SAMPLES.min(self.len());
        let numbers: Vec<_> = (0..count).map(|i| ((2 * i + 1) * self.len() / (2 * count)) as u32).collect();
        let numbers = Array::from_slice(self.gpu(), [count], &numbers)?;
        self.reshape([self.len()])?.take(numbers, 0)?.cast::<f32>().eval()?.read().wait()
    }
}

impl Output for Sharded<f32> {
    fn sample(&self) -> Result<Vec<f32>> {
        let slabs = self.local_slabs()?;
        Array::concatenate(slabs.iter().map(|(_, slab)| slab), 0)?.sample()
    }
}

/// An element type of the sweep.
pub(super) trait Datum: Element {
    /// Integers take any value, and floats one from 0 to 1.
    fn from_hash(hash: Expr<u32>) -> Expr<Self> {
        ((hash >> 8).cast::<f32>() / (1 << 24) as f32).cast()
    }
}

impl Datum for f16 {}
impl Datum for f32 {}
impl Datum for f64 {}

impl Datum for Complex<f32> {
    fn from_hash(hash: Expr<u32>) -> Expr<Self> {
        Expr::<Self>::complex(f32::from_hash(hash.clone()), f32::from_hash(hash << 16))
    }
}

impl Datum for Complex<f64> {
    fn from_hash(hash: Expr<u32>) -> Expr<Self> {
        Complex::<f32>::from_hash(hash).cast()
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Datum for $type {
            fn from_hash(hash: Expr<u32>) -> Expr<Self> {
                hash.cast()
            }
        }
    )*};
}

integers!(u8, i32, u32, i64, u64);

pub(super) struct Inputs<'a> {
    pub gpu: &'a Gpu,
    pub case: &'a Drawn,
}

impl Inputs<'_> {
    /// A dense array of `shape`. Each `salt` gives other values.
    pub fn dense<T: Datum>(&self, salt: u32, shape: &[usize]) -> Result<Array<T>> {
        let len = shape.iter().fold(1, |len: usize, &size| len.saturating_mul(size));
        let [number] = Expr::coordinates(self.gpu, [len])?;
        let mixed = (number + salt.wrapping_mul(0x9e37_79b9)) * 0x85eb_ca6b;
        let mixed = (&mixed ^ (&mixed >> 15)) * 0xc2b2_ae35;
        T::from_hash(&mixed ^ (&mixed >> 13)).eval()?.reshape(shape)
    }

    /// An array of the case's shape, in its view.
    pub fn viewed<T: Datum>(&self, salt: u32) -> Result<Array<T>> {
        let (mut stored, last) = (self.case.shape.clone(), self.case.shape.len() - 1);
        let columns = match self.case.view {
            "transposed" => {
                stored.reverse();
                return self.dense(salt, &stored)?.transpose();
            }
            "offset" => {
                stored[last] = stored[last].saturating_add(1);
                Select::from(1..)
            }
            "strided" => {
                stored[last] = stored[last].saturating_mul(2);
                lanework::s![..;2][0]
            }
            _ => Select::from(..),
        };
        self.dense(salt, &stored)?.slice(along(last, columns))
    }

    /// The right-hand side of a product.
    pub fn factor<T: Datum>(&self) -> Result<Array<T>> {
        let (shape, columns) = (&self.case.shape, self.case.arguments[0]);
        self.dense(1, &[&shape[..shape.len() - 2], &[shape[shape.len() - 1], columns]].concat())
    }

    /// A layer's filters, and its groups.
    pub fn filters<T: Datum>(&self) -> Result<(Array<T>, usize)> {
        let (channels, n) = (self.case.shape[1], &self.case.arguments);
        let (groups, filters) = if n[3] == 1 { (channels, channels) } else { (1, n[0]) };
        Ok((self.dense(1, &[filters, channels / groups, n[1], n[1]])?, groups))
    }

    /// Those of an image filter, on the host.
    pub fn weights(&self, len: usize) -> Result<Vec<f32>> {
        self.dense(1, &[len])?.read().wait()
    }

    /// Numbers below `bound`.
    pub fn indices(&self, shape: &[usize], bound: usize) -> Result<Array<i32>> {
        ((self.dense::<u32>(7, shape)? >> 1) % bound as u32).cast().eval()
    }

    /// True for about half.
    pub fn mask(&self) -> Result<Array<bool>> {
        self.dense::<f32>(8, &self.case.shape)?.less(0.5).eval()
    }
}

/// `selection` along `axis`, and all of the other axes.
pub(super) fn along(axis: usize, selection: Select) -> Vec<Select> {
    (0..axis).map(|_| Select::from(..)).chain([selection]).collect()
}

/// The first three axes of `shape`, or all if it has fewer.
pub(super) fn leading(shape: &[usize]) -> Vec<usize> {
    (0..shape.len().min(3)).collect()
}
