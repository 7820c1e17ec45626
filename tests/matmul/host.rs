//! Arrays on the host, the ways in which they can lie on the device, and their product.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use lanework::{Element, Error, Select, f16};

use crate::harness::{Check, builder, coordinates, effort, open};

/// An element type, as the references see it.
pub trait Sample: Element {
    /// What fills the memory around a view, and spoils any sum that takes it in.
    const POISON: f64;
    /// The error of a result, as a share of the sum of its terms' magnitudes.
    const TOLERANCE: f64;

    fn of(value: f64) -> Self;
    fn exact(self) -> f64;
    fn draw(rng: &mut Rng) -> f64;
}

macro_rules! samples {
    ($($type:ty: $poison:expr, $tolerance:expr, $of:expr, $draw:expr;)*) => {$(
        impl Sample for $type {
            const POISON: f64 = $poison;
            const TOLERANCE: f64 = $tolerance;

            fn of(value: f64) -> Self {
                $of(value)
            }

            fn exact(self) -> f64 {
                self.into()
            }

            fn draw(rng: &mut Rng) -> f64 {
                Self::of($draw(rng.f64())).exact()
            }
        }
    )*};
}

samples! {
    f16: f64::NAN, 5e-4, f16::from_f64, |x| x * 2.0 - 1.0;
    f32: f64::NAN, 1e-6, |x| x as f32, |x| x * 2.0 - 1.0;
    f64: f64::NAN, 1e-14, |x| x, |x| x * 2.0 - 1.0;
    i32: 1e9, 0.0, |x| x as i32, |x| x * 200.0 - 100.0;
    u32: 1e9, 0.0, |x| x as u32, |x| x * 100.0;
}

/// How an array lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub enum Lay {
    Dense,
    /// With its rows padded to whole loads.
    Rows,
    /// Transposed, with its columns padded to whole loads.
    Columns,
    /// Transposed, at an odd offset.
    Shifted,
    /// With its axes in any order, stepped, reversed and offset.
    Scattered,
}

pub const LAYS: [Lay; 5] = [Lay::Dense, Lay::Rows, Lay::Columns, Lay::Shifted, Lay::Scattered];

#[derive(Clone, Debug)]
pub struct Host {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

impl Host {
    pub fn random<T: Sample>(rng: &mut Rng, shape: &[usize]) -> Self {
        Self { shape: shape.into(), values: (0..shape.iter().product()).map(|_| T::draw(rng)).collect() }
    }

    /// The number of the element at a `position` of any shape to which this one broadcasts.
    fn place(&self, position: &[usize]) -> usize {
        let own = &position[position.len() - self.shape.len()..];
        own.iter().zip(&self.shape).fold(0, |at, (coordinate, size)| at * size + coordinate % size.max(&1))
    }

    pub fn at(&self, position: &[usize]) -> f64 {
        self.values[self.place(position)]
    }

    pub fn upload<T: Sample>(&self, gpu: &Gpu, rng: &mut Rng, lay: Lay) -> Result<Array<T>, Error> {
        let rank = self.shape.len();
        let mut order: Vec<_> = (0..rank).collect();
        match lay {
            Lay::Columns | Lay::Shifted if rank > 1 => order.swap(rank - 2, rank - 1),
            Lay::Scattered => rng.shuffle(&mut order),
            _ => {}
        }
        // For each axis as it is stored: the elements before the view's, its step, and its whole size.
        let mut spread = |(stored, &axis): (usize, &usize)| {
            let size = self.shape[axis];
            match lay {
                Lay::Rows | Lay::Columns if stored == rank - 1 => (8, 1, (size + 9).next_multiple_of(8)),
                Lay::Shifted if stored == rank - 1 => (1, 1, size + 2),
                Lay::Scattered => (1, [1, 2, -1, -2][rng.usize(..4)], 2 * size + 2),
                _ => (0, 1isize, size),
            }
        };
        let axes: Vec<_> = order.iter().enumerate().map(&mut spread).collect();
        let shape: Vec<_> = axes.iter().map(|&(.., size)| size).collect();
        let mut stored = vec![T::of(T::POISON); shape.iter().product()];
        for (at, &value) in self.values.iter().enumerate() {
            let position = coordinates(&self.shape, at);
            let place = order.iter().zip(&axes).fold(0, |place, (&axis, &(before, step, size))| {
                let along = if step < 0 { self.shape[axis] - 1 - position[axis] } else { position[axis] };
                place * size + before + along * step.unsigned_abs()
            });
            stored[place] = T::of(value);
        }

        let pick = |(&axis, &(before, step, _)): (&usize, &(usize, isize, usize))| {
            Select::from(before..before + self.shape[axis] * step.unsigned_abs()).step(step.abs())
        };
        let mut view =
            Array::from_slice(gpu, shape, &stored)?.slice(order.iter().zip(&axes).map(pick).collect::<Vec<_>>())?;
        for stored in (0..rank).filter(|&stored| axes[stored].1 < 0) {
            view = view.flip(stored)?;
        }
        view.permute((0..rank).map(|axis| order.iter().position(|&other| other == axis).unwrap()).collect::<Vec<_>>())
    }
}

/// A result's shape, and for each element its value and the sum of its terms' magnitudes.
pub struct Exact {
    pub shape: Vec<usize>,
    pub sums: Vec<[f64; 2]>,
}

pub fn add_up(terms: impl Iterator<Item = f64>) -> [f64; 2] {
    terms.fold([0.0; 2], |[sum, size], term| [sum + term, size + term.abs()])
}

impl Exact {
    /// NumPy's `matmul`.
    pub fn product(a: &Host, b: &Host) -> Self {
        let (rows, columns) = (a.shape.len() > 1, b.shape.len() > 1);
        let (k, n) = (a.shape[a.shape.len() - 1], if columns { b.shape[b.shape.len() - 1] } else { 1 });
        let m = if rows { a.shape[a.shape.len() - 2] } else { 1 };
        let size = |host: &Host, back: usize| host.shape.iter().rev().nth(back).copied().unwrap_or(1);
        let backs = (2..a.shape.len().max(b.shape.len())).rev();
        let mut shape: Vec<_> =
            backs.map(|back| if size(a, back) == 1 { size(b, back) } else { size(a, back) }).collect();
        let mut sums = Vec::new();
        for batch in 0..shape.iter().product() {
            let corner = [coordinates(&shape, batch), vec![0, 0]].concat();
            let (a, b) = (&a.values[a.place(&corner)..], &b.values[b.place(&corner)..]);
            sums.extend((0..m * n).map(|at| add_up((0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]))));
        }
        shape.extend(rows.then_some(m).into_iter().chain(columns.then_some(n)));
        Self { shape, sums }
    }

    /// What `change` makes of each element, given its position. It may add at most a few to the magnitudes.
    pub fn then(self, change: impl Fn(f64, &[usize]) -> f64) -> Self {
        let changed =
            |(at, [sum, size]): (usize, &[f64; 2])| [change(*sum, &coordinates(&self.shape, at)), 4.0 * (size + 1.0)];
        Self { sums: self.sums.iter().enumerate().map(changed).collect(), ..self }
    }

    pub fn check<T: Sample>(self, result: &Array<T>, what: String) -> impl Check + use<T> {
        assert_eq!(result.shape(), self.shape, "{what}");
        let read = result.read();
        async move {
            for (at, (got, [exact, size])) in read.await?.into_iter().zip(self.sums).enumerate() {
                // The least `f16` is 6e-8.
                let is_close = (got.exact() - exact).abs() <= T::TOLERANCE * (size + 1e-4);
                assert!(is_close, "{what}: element {at} is {got:?}, not {exact}");
            }
            Ok(())
        }
    }
}

/// Random operands on the host and on the device.
pub struct Pair<T> {
    pub hosts: [Host; 2],
    pub a: Array<T>,
    pub b: Array<T>,
    lays: [Lay; 2],
}

impl<T: Sample> Pair<T> {
    pub fn new(gpu: &Gpu, rng: &mut Rng, shapes: [&[usize]; 2], lays: [Lay; 2]) -> Result<Self, Error> {
        let hosts = shapes.map(|shape| Host::random::<T>(rng, shape));
        Self::of(gpu, rng, hosts, lays)
    }

    pub fn of(gpu: &Gpu, rng: &mut Rng, hosts: [Host; 2], lays: [Lay; 2]) -> Result<Self, Error> {
        Ok(Self { a: hosts[0].upload(gpu, rng, lays[0])?, b: hosts[1].upload(gpu, rng, lays[1])?, hosts, lays })
    }

    pub fn exact(&self) -> Exact {
        Exact::product(&self.hosts[0], &self.hosts[1])
    }

    pub fn describe(&self) -> String {
        format!("{:?} by {:?}, laid {:?}", self.a, self.b, self.lays)
    }

    pub fn check<U: Sample>(&self, result: Result<Array<U>, Error>) -> Result<impl Check + use<T, U>, Error> {
        Ok(self.exact().check(&result?, self.describe()))
    }
}

/// The device under test. In a thorough run it gets a large card's tiles, whatever it is.
pub async fn open_card() -> Result<Gpu, Error> {
    if effort(false, true) { builder().device_type(DeviceType::DiscreteGpu).open().await } else { open().await }
}

/// A size up to `most`, as likely to have one number of digits as another.
pub fn side(rng: &mut Rng, most: usize) -> usize {
    (most as f64 + 1.0).powf(rng.f64()) as usize
}

/// `quick` in every run, and all pairs in a thorough one.
pub fn lay_pairs(quick: &[[Lay; 2]]) -> Vec<[Lay; 2]> {
    effort(quick.into(), LAYS.into_iter().flat_map(|a| LAYS.map(|b| [a, b])).collect())
}
