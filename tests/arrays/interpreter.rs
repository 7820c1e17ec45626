//! Random expressions of mixed types over random views, against an interpreter that computes on whole numbers.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Float, Integer, Ordered, f16};

use super::host::{Host, Model, disguised, has_64_bits, random_shape};
use crate::harness::{Outcome, all, effort, open, open_small};

type Both<T> = (Expr<T>, Host<i128>);

/// Floats hold whole numbers below this, on which their arithmetic is exact.
const FLOAT_LIMIT: i128 = 41;

trait Interpreted: Model + Ordered {
    /// What a whole number becomes in this type.
    fn hold(whole: i128) -> i128;

    /// An operation that only some types have.
    fn operate(rng: &mut Rng, a: Expr<Self>, b: Expr<Self>) -> (Expr<Self>, fn(i128, i128) -> i128);

    fn convert<S: Interpreted>(source: Expr<S>) -> (Expr<Self>, fn(i128) -> i128) {
        (source.cast(), |n| n)
    }
}

fn on_integers<T: Integer>(rng: &mut Rng, a: Expr<T>, b: Expr<T>) -> (Expr<T>, fn(i128, i128) -> i128) {
    match rng.u8(..9) {
        0 | 1 => (a + b, |a, b| a + b),
        2 => (a - b, |a, b| a - b),
        3 => (a * b, i128::wrapping_mul),
        4 => (a / b, |a, b| a.checked_div(b).unwrap_or(a)),
        5 => (a % b, |a, b| a.checked_rem(b).unwrap_or(0)),
        6 => (a ^ b, |a, b| a ^ b),
        7 => (a & !b, |a, b| a & !b),
        _ => (a | b, |a, b| a | b),
    }
}

fn on_floats<T: Float + Model>(rng: &mut Rng, a: Expr<T>, b: Expr<T>) -> (Expr<T>, fn(i128, i128) -> i128) {
    let (exact, host): (_, fn(i128, i128) -> i128) = match rng.u8(..3) {
        0 => (a + b, |a, b| a + b),
        1 => (a - b.abs(), |a, b| a - b.abs()),
        _ => (a * b, |a, b| a * b),
    };
    (exact.clamp(T::of(0), T::of(FLOAT_LIMIT)), host)
}

macro_rules! interpreted {
    ($($integer:ty),*; $($float:ty),*) => {
        $(impl Interpreted for $integer {
            fn hold(whole: i128) -> i128 {
                Self::of(whole).into()
            }

            fn operate(rng: &mut Rng, a: Expr<Self>, b: Expr<Self>) -> (Expr<Self>, fn(i128, i128) -> i128) {
                on_integers(rng, a, b)
            }
        })*

        $(impl Interpreted for $float {
            fn hold(whole: i128) -> i128 {
                whole.clamp(0, FLOAT_LIMIT)
            }

            fn operate(rng: &mut Rng, a: Expr<Self>, b: Expr<Self>) -> (Expr<Self>, fn(i128, i128) -> i128) {
                on_floats(rng, a, b)
            }

            fn convert<S: Interpreted>(source: Expr<S>) -> (Expr<Self>, fn(i128) -> i128) {
                ((source.cast::<u8>() & 31).cast(), |n| n & 31)
            }
        })*
    };
}

interpreted!(u8, i32, u32, i64, u64; f16, f32, f64);

impl Interpreted for bool {
    fn hold(whole: i128) -> i128 {
        (whole != 0).into()
    }

    fn operate(rng: &mut Rng, a: Expr<Self>, b: Expr<Self>) -> (Expr<Self>, fn(i128, i128) -> i128) {
        match rng.u8(..3) {
            0 => (a ^ b, |a, b| a ^ b),
            1 => (a & !b, |a, b| a & !b),
            _ => (a | b, |a, b| a | b),
        }
    }
}

struct Grower<'a> {
    gpu: &'a Gpu,
    rng: &'a mut Rng,
    shape: Vec<usize>,
}

/// Calls the generic method `$call` with a random type that the device has in place of `_`.
macro_rules! with_any_type {
    ($grower:ident.$call:ident::<_ $(, $rest:ty)?>($($argument:expr),*)) => {
        match $grower.rng.u8(..if has_64_bits($grower.gpu) { 9 } else { 6 }) {
            0 => $grower.$call::<bool $(, $rest)?>($($argument),*),
            1 => $grower.$call::<u8 $(, $rest)?>($($argument),*),
            2 => $grower.$call::<i32 $(, $rest)?>($($argument),*),
            3 => $grower.$call::<u32 $(, $rest)?>($($argument),*),
            4 => $grower.$call::<f16 $(, $rest)?>($($argument),*),
            5 => $grower.$call::<f32 $(, $rest)?>($($argument),*),
            6 => $grower.$call::<i64 $(, $rest)?>($($argument),*),
            7 => $grower.$call::<u64 $(, $rest)?>($($argument),*),
            _ => $grower.$call::<f64 $(, $rest)?>($($argument),*),
        }
    };
}

impl Grower<'_> {
    fn array<T: Interpreted>(&mut self, shape: &[usize]) -> Result<Both<T>, Error> {
        let host = Host::from_fn(shape, |_| {
            T::hold(i128::from(self.rng.i64(..) >> self.rng.u32(..64).max(self.rng.u32(..64))))
        });
        Ok((disguised(self.gpu, self.rng, &host.map(T::of), T::of(1))?.into(), host))
    }

    fn leaf<T: Interpreted>(&mut self) -> Result<Both<T>, Error> {
        let mut shape = self.shape.clone();
        match self.rng.u8(..8) {
            0 => {
                let value = T::hold(self.rng.i128(-9..300));
                return Ok((T::of(value).into(), Host::from_fn(&[], |_| value)));
            }
            1 if !shape.is_empty() => {
                let axis = self.rng.usize(..shape.len());
                let (coordinate, host) = T::convert(Array::<u8>::zeros(self.gpu, &shape)?.coordinate(axis)?);
                return Ok((coordinate, Host::from_fn(&shape, |at| T::hold(host(at[axis] as i128)))));
            }
            2 => drop(shape.drain(..self.rng.usize(..=shape.len()))),
            3 => shape.iter_mut().for_each(|size| *size = if self.rng.bool() { 1 } else { *size }),
            _ => {}
        }
        self.array(&shape)
    }

    fn zip<T: Interpreted>(&self, a: &Host<i128>, b: &Host<i128>, operation: fn(i128, i128) -> i128) -> Host<i128> {
        Host::from_fn(&self.shape, |at| T::hold(operation(a.at(at), b.at(at))))
    }

    fn comparison<S: Interpreted>(&mut self, depth: u32) -> Result<Both<bool>, Error> {
        let ((a, host_a), (b, host_b)) = (self.grow::<S>(depth)?, self.grow::<S>(depth)?);
        let (expr, host): (_, fn(i128, i128) -> i128) = match self.rng.u8(..4) {
            0 => (a.less(b), |a, b| (a < b).into()),
            1 => (a.greater_equal(b), |a, b| (a >= b).into()),
            2 => (a.greater(b), |a, b| (a > b).into()),
            _ => (a.not_equal(b), |a, b| (a != b).into()),
        };
        Ok((expr, self.zip::<bool>(&host_a, &host_b, host)))
    }

    fn conversion<S: Interpreted, T: Interpreted>(&mut self, depth: u32) -> Result<Both<T>, Error> {
        let (source, host) = self.grow::<S>(depth)?;
        let (expr, convert) = T::convert(source);
        Ok((expr, host.map(|n| T::hold(convert(n)))))
    }

    fn grow<T: Interpreted>(&mut self, depth: u32) -> Result<Both<T>, Error> {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        if self.rng.u8(..5) == 0 {
            return with_any_type!(self.conversion::<_, T>(depth));
        }
        let (a, host_a) = self.grow::<T>(depth)?;
        let (b, host_b) = if self.rng.u8(..8) == 0 { (a.clone(), host_a.clone()) } else { self.grow::<T>(depth / 2)? };
        let (expr, operation): (_, fn(i128, i128) -> i128) = match self.rng.u8(..8) {
            0 => {
                let (condition, holds) = with_any_type!(self.comparison::<_>(depth / 2))?;
                let host =
                    Host::from_fn(&self.shape, |at| if holds.at(at) == 1 { host_a.at(at) } else { host_b.at(at) });
                return Ok((condition.select(a, b), host));
            }
            1 => (a.maximum(b), i128::max),
            2 => (a.minimum(b), i128::min),
            _ => T::operate(self.rng, a, b),
        };
        Ok((expr, self.zip::<T>(&host_a, &host_b, operation)))
    }

    /// An expression that has the whole shape.
    fn root<T: Interpreted>(&mut self) -> Result<(Expr<T>, Host<T>), Error> {
        let depth = self.rng.u32(..5);
        let ((a, host_a), (b, host_b)) = (self.array::<T>(&self.shape.clone())?, self.grow::<T>(depth)?);
        let (expr, operation) = T::operate(self.rng, a, b);
        Ok((expr, self.zip::<T>(&host_a, &host_b, operation).map(T::of)))
    }
}

async fn evaluations<T: Interpreted>(gpu: &Gpu, rng: &mut Rng, count: usize) -> Outcome {
    let mut checks = Vec::new();
    for i in 0..count {
        let (expr, host) = Grower { shape: random_shape(rng, 0..=4), gpu, rng }.root::<T>()?;
        checks.push(host.check(&expr.eval()?, format!("expression {i}, {expr:?}")));
    }
    all(checks).await
}

gpu_tests! {
    async fn random_expressions_over_random_views_match_the_interpreter() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for_types!([bool, u8, i32, u32, f16, f32], [i64, u64, f64], evaluations(&gpu, &mut rng, effort(3, 60)));
    }

    async fn expressions_that_are_split_for_a_small_device_match_the_interpreter() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(2));
        for_types!([u8, i32, f16], [u64], evaluations(&gpu, &mut rng, effort(2, 40)));
    }

    async fn a_thousand_lengths_and_scalars_take_a_handful_of_pipelines() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(4));
        let line = Array::arange(&gpu, 0u32, 40_000, 1)?;
        let mut wrong = Array::<u32>::zeros(&gpu, [])?;
        for len in (1..=1000).map(|i| i * i / 30 + i) {
            let (scalar, count) = (rng.u32(..), len as u32);
            let sum = (line.slice(s![..len])? * scalar).eval()?.sum()?;
            wrong.update(|wrong| wrong + sum.not_equal((count * (count - 1) / 2).wrapping_mul(scalar)).cast::<u32>())?;
            gpu.ready().await?;
        }
        assert_eq!(wrong.item().await?, 0);
        assert!(gpu.stats().compiled_pipelines <= 10, "{:?}", gpu.stats());
    }

    async fn several_outputs_come_from_one_kernel() {
        let mut rng = Rng::with_seed(3);
        for gpu in [open().await?, open_small().await?] {
            for _ in 0..effort(2, 30) {
                let mut grower = Grower { shape: random_shape(&mut rng, 1..=3), gpu: &gpu, rng: &mut rng };
                let (a, b, c) = (grower.root::<u8>()?, grower.root::<f32>()?, grower.root::<bool>()?);
                let arrays = (a.0.clone(), b.0, c.0, a.0).eval()?;
                all(vec![a.1.clone().check(&arrays.0, "u8".into()), a.1.check(&arrays.3, "u8 again".into())]).await?;
                b.1.check(&arrays.1, "f32".into()).await?;
                c.1.check(&arrays.2, "bool".into()).await?;
            }
        }
        let gpu = open().await?;
        let x = Array::from_slice(&gpu, [3], &[1, 2, 3])?;
        let square = &x * &x;
        let [more, less] = [&square + 1, &square - 1].eval()?;
        assert_eq!((more.read().await?, less.read().await?), (vec![2, 5, 10], vec![0, 3, 8]));
        assert_eq!(gpu.stats().compiled_pipelines, 1);
        let small = open_small().await?;
        let mut sum = Expr::from(Array::from_slice(&small, [1], &[1])?);
        let sums = (0..9).map(|i| { sum += i; sum.clone() }).collect::<Vec<_>>().eval()?;
        assert_eq!(Array::concatenate(sums, 0)?.read().await?, [1, 2, 4, 7, 11, 16, 22, 29, 37]);
        let (table, line, again) = (x.expand_dims(1)? * &x, -&x, x.expand_dims(1)? - &x).eval()?;
        assert_eq!((table.shape(), line.read().await?, again.slice(s![2])?.read().await?), (&[3, 3][..], vec![-1, -2, -3], vec![2, 1, 0]));
    }
}
