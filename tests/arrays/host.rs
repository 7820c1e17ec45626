//! Arrays on the host, where every view is a copy made one position at a time.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::Features;
use lanework::{Complex, Element, Error, Select, f16};

use crate::harness::{Check, coordinates};

/// An element type, as whole numbers model it.
pub trait Model: Element {
    /// As `as` converts it.
    fn of(whole: i128) -> Self;
}

macro_rules! models {
    ($($type:ty: |$whole:ident| $value:expr;)*) => {$(
        impl Model for $type {
            fn of($whole: i128) -> Self {
                $value
            }
        }
    )*};
}

models! {
    bool: |n| n != 0;
    u8: |n| n as u8;
    i32: |n| n as i32;
    u32: |n| n as u32;
    i64: |n| n as i64;
    u64: |n| n as u64;
    f16: |n| f16::from_f32(n as f32);
    f32: |n| n as f32;
    f64: |n| n as f64;
    Complex<f32>: |n| Complex::new(n as f32, -3.0 * n as f32);
    Complex<f64>: |n| Complex::new(n as f64, -3.0 * n as f64);
}

pub fn has_64_bits(gpu: &Gpu) -> bool {
    gpu.capabilities().features.contains(Features::SHADER_F64 | Features::SHADER_INT64)
}

/// Awaits `$test::<T>($gpu, ...)` for each of the narrow types, and for each of the wide ones that the device has.
macro_rules! for_types {
    ([$($narrow:ty),*], [$($wide:ty),*], $test:ident($gpu:expr $(, $rest:expr)*)) => {
        for_types!(@each [$($narrow),*], $test, ($gpu $(, $rest)*));
        if crate::arrays::host::has_64_bits($gpu) {
            for_types!(@each [$($wide),*], $test, ($gpu $(, $rest)*));
        }
    };
    (@each [$($type:ty),*], $test:ident, $arguments:tt) => {$($test::<$type> $arguments.await?;)*};
}

#[derive(Clone, Debug)]
pub struct Host<T> {
    pub shape: Vec<usize>,
    pub data: Vec<T>,
}

/// Every position of `shape`, in row-major order.
pub fn positions(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let shape = shape.to_vec();
    (0..shape.iter().product()).map(move |index| coordinates(&shape, index))
}

impl<T: Copy> Host<T> {
    pub fn from_fn(shape: &[usize], mut value: impl FnMut(&[usize]) -> T) -> Self {
        Self { shape: shape.to_vec(), data: positions(shape).map(|at| value(&at)).collect() }
    }

    /// The element at a position of any shape to which this broadcasts.
    pub fn at(&self, at: &[usize]) -> T {
        self.data[self.number(at)]
    }

    pub fn number(&self, at: &[usize]) -> usize {
        self.shape.iter().zip(&at[at.len() - self.shape.len()..]).fold(0, |number, (size, i)| number * size + i % size)
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Host<U> {
        Host { shape: self.shape.clone(), data: self.data.iter().copied().map(change).collect() }
    }

    /// For each position of the other axes, the elements along `axes`, which are in rising order.
    pub fn lanes(&self, axes: &[usize]) -> Host<Vec<T>> {
        let others = |at: &[usize]| -> Vec<_> {
            (0..at.len()).filter(|axis| !axes.contains(axis)).map(|axis| at[axis]).collect()
        };
        let numbers = Host::from_fn(&others(&self.shape), |_| ());
        let mut lanes = Host { shape: numbers.shape.clone(), data: vec![Vec::new(); numbers.data.len()] };
        for (at, &value) in positions(&self.shape).zip(&self.data) {
            lanes.data[numbers.number(&others(&at))].push(value);
        }
        lanes
    }
}

impl<T: Element> Host<T> {
    pub fn upload(&self, gpu: &Gpu) -> Result<Array<T>, Error> {
        Array::from_slice(gpu, &self.shape, &self.data)
    }

    /// Starts a read of `array`, which must equal this.
    pub fn check(self, array: &Array<T>, what: String) -> impl Check + use<T> {
        assert_eq!(array.shape(), self.shape, "{what}");
        let read = array.read();
        async move {
            let found = read.await?;
            let wrong = found.iter().zip(&self.data).position(|(found, exact)| found != exact);
            assert!(found.len() == self.data.len(), "{what}: {} elements", found.len());
            if let Some(i) = wrong {
                panic!("{what} of {:?}: element {i} is {:?}, not {:?}", self.shape, found[i], self.data[i]);
            }
            Ok(())
        }
    }
}

/// Sizes that are often whole runs, and often not.
pub fn random_shape(rng: &mut Rng, ranks: std::ops::RangeInclusive<usize>) -> Vec<usize> {
    let rank = rng.usize(ranks);
    let most = [1, 3000, 70, 20, 9][rank];
    (0..rank)
        .map(|_| if rng.u8(..3) == 0 { rng.usize(1..=most).next_multiple_of(4) } else { rng.usize(1..=most) })
        .collect()
}

/// An array that holds `host`, as a view of a larger one whose axes are in another order, stepped and reversed.
pub fn disguised<T: Element>(gpu: &Gpu, rng: &mut Rng, host: &Host<T>, filler: T) -> Result<Array<T>, Error> {
    if rng.u8(..4) == 0 {
        return host.upload(gpu);
    }
    let mut order: Vec<_> = (0..host.shape.len()).collect();
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let (selection, shape) = random_selection(rng, &host.shape);
    let mut outer = Host::from_fn(&order.iter().map(|&axis| shape[axis]).collect::<Vec<_>>(), |_| filler);
    for (at, &value) in positions(&host.shape).zip(&host.data) {
        let number = outer.number(&order.iter().map(|&axis| selection[axis].1[at[axis]]).collect::<Vec<_>>());
        outer.data[number] = value;
    }
    let back: Vec<_> = (0..order.len()).map(|axis| order.iter().position(|&other| other == axis).unwrap()).collect();
    outer.upload(gpu)?.permute(back)?.slice(selection.iter().map(|(select, _)| *select).collect::<Vec<_>>())
}

/// A larger shape, and for each axis a range of it that has the size in `shape`, with the indices that it picks.
pub fn random_selection(rng: &mut Rng, shape: &[usize]) -> (Vec<(Select, Vec<usize>)>, Vec<usize>) {
    let pick = |&size: &usize| {
        let step: isize = [1, 1, 1, 1, -1, 2, -2, 3][rng.usize(..8)];
        let [before, after] = [(); 2].map(|()| [0, 0, 1, 4][rng.usize(..4)]);
        let end = before + (size * step.unsigned_abs()).saturating_sub(step.unsigned_abs() - 1);
        let mut indices: Vec<_> = (before..end).step_by(step.unsigned_abs()).collect();
        if step < 0 {
            indices.reverse();
        }
        ((Select::from(before..end).step(step), indices), end + after)
    };
    shape.iter().map(pick).unzip()
}

/// Small whole numbers, on the host and in a view on the device.
pub fn random_view<T: Model>(gpu: &Gpu, rng: &mut Rng, shape: &[usize]) -> Result<(Array<T>, Host<T>), Error> {
    let host = Host::from_fn(shape, |_| T::of(rng.i128(-200..200) * rng.i128(0..3)));
    Ok((disguised(gpu, rng, &host, T::of(99))?, host))
}
