//! Array operations that between them reach every line of their templates.

use lanework::prelude::*;
use lanework::{Complex, Element, Error, Float, Function, Inexact, Integer, Ordered, Part, f16};

use crate::harness::Outcome;

/// The WGSL of all that `gpu` has run lately.
pub fn sources(gpu: &Gpu) -> Result<Vec<String>, Error> {
    let programs = gpu.programs();
    programs.iter().flat_map(|program| program.plan().steps()).map(|step| step.shader.wgsl()).collect()
}

fn grid<T: Element>(gpu: &Gpu) -> Result<Array<T>, Error> {
    Array::zeros(gpu, [256, 256])
}

/// Each way to load and to store.
fn accesses<T: Element>(gpu: &Gpu) -> Outcome {
    let (mut a, mask) = (grid::<T>(gpu)?, grid::<bool>(gpu)?);
    mask.select(a.transpose()?, mask.select(&a, T::default())).eval()?;
    a.slice(s![.., ..1])?.equal(&a).select(&a, a.slice(s![0])?).eval()?;
    a.assign(s![.., ..;2], a.slice(s![.., ..;2])?)?;
    a.assign(s![.., ..;-9], a.slice(s![.., ..;-9])?)?;
    a.assign(s![1.., 1..], a.slice(s![1.., 1..])?)
}

fn reductions<T: Float>(gpu: &Gpu) -> Outcome {
    let a = grid::<T>(gpu)?;
    drop((
        a.mean()?,
        a.norm()?,
        a.along([0]).max()?,
        a.along([1]).argmin()?,
        a.along([1]).variance()?,
        a.along([1]).std()?,
    ));
    drop((a.softmax(1)?, a.softmax(0)?, a.layer_norm(1, 0.1)?, a.layer_norm(0, 0.1)?));
    Ok(())
}

fn windows(gpu: &Gpu) -> Outcome {
    let (images, filters) = (Array::<f16>::zeros(gpu, [2, 512, 512])?, Array::zeros(gpu, [6, 1, 3, 3])?);
    let pool = images.pool2d([3, 3]);
    drop((pool.max()?, pool.mean()?, pool.mean_inside()?, images.conv2d_with(&filters).groups(2).eval()?));
    Array::<f32>::zeros(gpu, [1, 4, 4])?.conv2d(&Array::zeros(gpu, [1, 1, 2, 2])?).map(drop)
}

/// The kernels whose shape depends on the device.
pub fn use_skeletons(gpu: &Gpu) -> Outcome {
    accesses::<u8>(gpu)?;
    accesses::<f32>(gpu)?;
    accesses::<Complex<f32>>(gpu)?;
    reductions::<f32>(gpu)?;
    windows(gpu)?;
    let (bytes, z, mut random) = (grid::<u8>(gpu)?, grid::<Complex<f32>>(gpu)?, Random::new(gpu, 0));
    drop((
        bytes.argmax()?,
        bytes.equal(0).all()?,
        z.along([0]).product()?,
        z.along([0]).variance()?,
        grid::<f16>(gpu)?.slice(s![.., 1..])?.softmax(1)?,
    ));
    bytes.take(bytes.slice(s![0])?, 0)?.pad([[1, 1]; 2], Pad::Wrap)?.eval()?;
    drop((random.bits([1])?, random.integers([1], 0..3)?, random.uniform::<f32>([1])?, random.normal::<f32>([1])?));
    Ok(())
}

/// Evaluates `$x.method(arguments)` for each method in one call.
macro_rules! each {
    ($x:ident: $($method:ident($($argument:expr),*))*) => {[$($x.$method($($argument),*)),*].eval()?};
}

fn integers<T: Integer>(gpu: &Gpu) -> Outcome {
    let x = grid::<T>(gpu)?;
    each!(x: abs() signum() pow(2) clamp(&x, &x) rem_euclid(&x) div_euclid(&x) saturating_add(&x) saturating_sub(&x) saturating_mul(&x));
    each!(x: count_ones() leading_zeros() trailing_zeros());
    casts(!(&x << &x >> &x) + &x * &x - &x % &x)
}

fn casts<T: Ordered>(x: Expr<T>) -> Outcome {
    (x.cast::<u8>(), x.cast::<i32>(), x.cast::<u32>(), x.cast::<i64>(), x.cast::<u64>(), x.cast::<f16>())
        .eval()
        .map(drop)
}

fn floats<T: Part>(gpu: &Gpu) -> Outcome
where
    Complex<T>: Inexact,
{
    let (x, z) = (grid::<T>(gpu)?, grid::<Complex<T>>(gpu)?);
    each!(x: signum() ceil() round_ties_even() fract() rem_euclid(&x) div_euclid(&x) powi(2) sqrt() hypot(&x) exp() ln() sin() cos());
    each!(x: less_equal(&x) not_equal(&x) is_infinite());
    each!(z: sqrt() exp() powi(2));
    (z.abs().cast::<T>(), z.not_equal(&z), x.clamp(&x, &x)).eval()?;
    x.sort(0)?;
    drop((x.pool2d([2, 2]).max()?, z.pool2d([2, 2]).mean()?));
    casts(x.into())
}

/// Every function of the library. `gpu` must have every type.
pub fn use_library(gpu: &Gpu) -> Outcome {
    [integers::<u8>, integers::<i32>, integers::<u32>, integers::<i64>, integers::<u64>]
        .iter()
        .try_for_each(|each| each(gpu))?;
    [floats::<f32>, floats::<f64>, reductions::<f64>, accesses::<f16>, accesses::<Complex<f64>>]
        .iter()
        .try_for_each(|each| each(gpu))?;
    let (x, truth, mut random) = (grid::<f32>(gpu)?, grid::<bool>(gpu)?, Random::new(gpu, 0));
    each!(x: exp2() exp_m1() ln_1p() log2() log10() powf(&x) cbrt() tan() asin() acos() atan());
    each!(x: sinh() cosh() tanh() asinh() acosh() atanh() erf());
    let own = Function::<fn(f32) -> f32>::new("own", "fn own(x: f32) -> f32 { return x; }")?;
    (
        x.cast::<Complex<f32>>().ln(),
        !truth.clamp(&truth, true) ^ truth.less(&truth) ^ truth.less_equal(&truth),
        own.call(&x),
    )
        .eval()?;
    drop((random.uniform::<f64>([1])?, random.normal::<f64>([1])?));
    Ok(())
}
