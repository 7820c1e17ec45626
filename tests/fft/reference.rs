//! Signals on the host, in `f64`.

use fastrand::Rng;
use lanework::num_complex::Complex64;
use lanework::prelude::*;
use lanework::{Complex, Element, Error};
use rustfft::{FftDirection, FftPlanner};

use crate::harness::Check;

/// The most relative error in `f32` for lengths made of small primes, and for any other.
pub const SMOOTH: f64 = 5e-7;
pub const ROUGH: f64 = 2e-6;

pub fn tolerance(len: usize) -> f64 {
    let rest =
        (2..=13).fold(len, |len, prime| (0..32).fold(len, |len, _| if len % prime == 0 { len / prime } else { len }));
    if rest == 1 { SMOOTH } else { ROUGH }
}

/// An element that a transform takes.
pub trait Sample: Element {
    fn narrow(z: Complex64) -> Self;
    fn widen(self) -> Complex64;
}

macro_rules! samples {
    ($($part:ty),*) => {$(
        impl Sample for $part {
            fn narrow(z: Complex64) -> Self {
                z.re as Self
            }

            fn widen(self) -> Complex64 {
                f64::from(self).into()
            }
        }

        impl Sample for Complex<$part> {
            fn narrow(z: Complex64) -> Self {
                Self::new(z.re as $part, z.im as $part)
            }

            fn widen(self) -> Complex64 {
                Complex::new(self.re.into(), self.im.into())
            }
        }
    )*};
}

samples!(f32, f64);

#[derive(Clone)]
pub struct Signal {
    pub shape: Vec<usize>,
    pub values: Vec<Complex64>,
}

/// Random values on the host and on the device.
pub fn random<S: Sample>(gpu: &Gpu, rng: &mut Rng, shape: &[usize]) -> Result<(Signal, Array<S>), Error> {
    let sample = |_| S::narrow(Complex::new(rng.f64() * 2.0 - 1.0, rng.f64() * 2.0 - 1.0));
    let samples: Vec<_> = (0..shape.iter().product()).map(sample).collect();
    Ok((Signal::new(shape, &samples), Array::from_slice(gpu, shape, &samples)?))
}

impl Signal {
    fn new<S: Sample>(shape: &[usize], samples: &[S]) -> Self {
        Self { shape: shape.into(), values: samples.iter().map(|sample| sample.widen()).collect() }
    }

    pub async fn read<S: Sample>(x: &Expr<S>) -> Result<Self, Error> {
        let array = x.eval()?;
        Ok(Self::new(array.shape(), &array.read().await?))
    }

    pub fn rms(&self) -> f64 {
        (self.values.iter().map(|z| z.norm_sqr()).sum::<f64>() / self.values.len() as f64).sqrt()
    }

    /// With each line along `axis` replaced by the `len` values that `change` leaves at its start.
    pub fn lines(&self, axis: usize, len: usize, mut change: impl FnMut(&mut Vec<Complex64>)) -> Self {
        let (size, beside) = (self.shape[axis], self.shape[axis + 1..].iter().product::<usize>());
        let mut shape = self.shape.clone();
        shape[axis] = len;
        let mut values = vec![Complex::ZERO; shape.iter().product()];
        for (from, to) in self.values.chunks(size * beside).zip(values.chunks_mut(len * beside)) {
            for start in 0..beside {
                let mut line = from[start..].iter().step_by(beside).copied().collect();
                change(&mut line);
                to[start..].iter_mut().step_by(beside).zip(line).for_each(|(slot, z)| *slot = z);
            }
        }
        Self { shape, values }
    }

    fn transform(&self, axes: &[usize], direction: FftDirection) -> Self {
        axes.iter().fold(self.clone(), |x, &axis| {
            let len = x.shape[axis];
            let fft = FftPlanner::new().plan_fft(len, direction);
            let divisor = if direction == FftDirection::Inverse { len as f64 } else { 1.0 };
            x.lines(axis, len, |line| {
                fft.process(line);
                line.iter_mut().for_each(|z| *z /= divisor);
            })
        })
    }

    pub fn fft(&self, axes: &[usize]) -> Self {
        self.transform(axes, FftDirection::Forward)
    }

    pub fn ifft(&self, axes: &[usize]) -> Self {
        self.transform(axes, FftDirection::Inverse)
    }

    pub fn rfft(&self, axes: &[usize]) -> Self {
        let last = axes[axes.len() - 1];
        self.fft(axes).lines(last, self.shape[last] / 2 + 1, |_| ())
    }

    pub fn irfft(&self, axes: &[usize], len: usize) -> Self {
        let (&last, others) = axes.split_last().unwrap();
        let whole = self.ifft(others).lines(last, len, |bins| {
            *bins = (0..len).map(|k| bins.get(k).copied().unwrap_or_else(|| bins[len - k].conj())).collect();
        });
        whole.ifft(&[last]).lines(last, len, |line| line.iter_mut().for_each(|z| z.im = 0.0))
    }

    /// Checks that `array` is this signal, within a relative L2 error of `tolerance`.
    pub fn matches<S: Sample>(self, array: Array<S>, tolerance: f64, what: &str) -> impl Check + use<S> {
        let what = format!("{what} to {array:?}");
        assert_eq!(array.shape(), self.shape, "{what}");
        let read = array.read();
        async move {
            let wrong: f64 = read.await?.iter().zip(&self.values).map(|(got, z)| (got.widen() - z).norm_sqr()).sum();
            let error = (wrong / self.values.iter().map(|z| z.norm_sqr()).sum::<f64>()).sqrt();
            println!("{what}: {error:.1e}");
            assert!(error <= tolerance, "{what}: the relative error is {error:.1e}, past {tolerance:.0e}");
            Ok(())
        }
    }
}

/// Checks both directions of the complex transform along `axis`.
pub async fn check_complex(gpu: &Gpu, rng: &mut Rng, shape: &[usize], axis: usize) -> Result<(), Error> {
    let ((host, x), tolerance) = (random::<Complex<f32>>(gpu, rng, shape)?, tolerance(shape[axis]));
    let forward = host.fft(&[axis]).matches(x.fft(axis)?, tolerance, &format!("fft({axis})"));
    host.ifft(&[axis]).matches(x.ifft(axis)?, tolerance, &format!("ifft({axis})")).await?;
    forward.await
}

/// Checks both directions of the real transform along `axis`. The inverse gets bins that no real signal has.
pub async fn check_real(gpu: &Gpu, rng: &mut Rng, shape: &[usize], axis: usize) -> Result<(), Error> {
    let ((host, x), len) = (random::<f32>(gpu, rng, shape)?, shape[axis]);
    let bins = x.rfft(axis)?;
    let (host_bins, any_bins) = random::<Complex<f32>>(gpu, rng, bins.shape())?;
    let forward = host.rfft(&[axis]).matches(bins, tolerance(len), &format!("rfft({axis}) of {len}"));
    host_bins
        .irfft(&[axis], len)
        .matches(any_bins.irfft(axis, len)?, tolerance(len), &format!("irfft({axis})"))
        .await?;
    forward.await
}
