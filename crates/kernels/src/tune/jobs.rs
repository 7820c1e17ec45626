//! The typical jobs on which candidates are checked and timed.
//!
//! An input repeats a small pattern, and so does its result. The host computes that one's pattern, however large the job.
//!
//! The jobs instantiate most of the generic algorithms. They and all that leads to them are `#[inline]`, so that only a
//! program that tunes compiles them.

use std::f64::consts::TAU;

use compute_core::wgpu::{DeviceType, WasmNotSendSync};
use compute_core::{Gpu, Pending, Result, f16};
use num_complex::{Complex32, Complex64};

use super::{Algorithm, Knob};
use crate::expr::node;
use crate::view::Layout;
use crate::{Array, Boundary, Element, Expr, Factor, Stencil, fft, matmul, reduce, sort, stencil};

pub(super) trait Work: Fn() -> Result<()> + WasmNotSendSync {}

impl<F: Fn() -> Result<()> + WasmNotSendSync> Work for F {}

/// One call of a job.
pub(super) struct Part {
    pub work: Box<dyn Work>,
    /// Whether each element of its result is right.
    pub agrees: Pending<'static, Vec<bool>>,
}

pub(super) struct Job {
    pub name: &'static str,
    pub knobs: Vec<Knob>,
    pub needs_units: bool,
    /// Its calls, on inputs that differ with a scale from 1 to 63.
    pub parts: fn(&Gpu, u8) -> Result<Vec<Part>>,
}

#[inline]
pub(super) fn of(algorithm: Algorithm) -> Vec<Job> {
    let job = |name, knobs, parts| Job { name, knobs, needs_units: false, parts };
    match algorithm {
        Algorithm::Reduce => vec![job("reduce", reduce::knobs(), sums)],
        Algorithm::Fft => vec![job("fft", fft::knobs(), transforms)],
        Algorithm::Sort => vec![job("sort", sort::knobs(), keys)],
        Algorithm::Matmul => {
            let [large, ragged, medium, units] = matmul::knobs().map(|knob| vec![knob]);
            let on_units = job("matmul.units", units, |gpu, scale| product::<f16>(gpu, scale, [side(gpu); 3]));
            vec![
                job("matmul.large", large, |gpu, scale| product::<f32>(gpu, scale, [side(gpu); 3])),
                job("matmul.ragged", ragged, |gpu, scale| {
                    product::<f32>(gpu, scale, [1, 3, 5].map(|less| side(gpu) - less))
                }),
                job("matmul.medium", medium, |gpu, scale| {
                    let of_side = |side: usize| product::<f32>(gpu, scale, [side.max(128); 3]);
                    Ok(of_side(side(gpu) / 4)?.into_iter().chain(of_side(side(gpu) / 2)?).collect())
                }),
                Job { needs_units: true, ..on_units },
            ]
        }
        Algorithm::Stencil => {
            let [planes, volumes] = stencil::knobs();
            vec![
                job("stencil.2d", planes, |gpu, scale| heat(gpu, scale, &[31, 44], 240)),
                job("stencil.3d", volumes, |gpu, scale| heat(gpu, scale, &[5, 7, 12], 60)),
            ]
        }
    }
}

/// The words of an array that keeps every core busy, and is larger than a card's cache.
fn words(gpu: &Gpu) -> usize {
    (u64::from(gpu.capabilities().cores()) << 17).min(gpu.capabilities().max_buffer_bytes() / 8) as usize
}

/// That of a large square matrix.
fn side(gpu: &Gpu) -> usize {
    (words(gpu) / 4).isqrt().next_multiple_of(64)
}

/// Whole numbers from -3 to 4 in no order, times `scale`.
fn pattern(len: usize, scale: u8) -> Vec<i32> {
    let mixed = |i: u32| (i.wrapping_mul(0x9e37_79b9) ^ (i >> 3)).wrapping_mul(0x85eb_ca6b);
    (1..=len as u32).map(|i| ((mixed(mixed(i) >> 7) >> 29) as i32 - 3) * i32::from(scale)).collect()
}

/// `values`, which have the shape `period`, over and over in `shape`.
fn repeated<T: Element>(gpu: &Gpu, values: &[T], period: &[usize], shape: &[usize]) -> Result<Expr<T>> {
    let coordinate = |axis| Expr::<u32>::new(node::index(gpu, Layout::coordinate(shape, axis)));
    let place = |place: Expr<u32>, (axis, &size): (usize, &usize)| place * size as u32 + coordinate(axis) % size as u32;
    Array::from_slice(gpu, [values.len()], values)?.take(period.iter().enumerate().fold(0.into(), place), 0)
}

/// `work`, whose result `agrees` where it is right. No reduction checks that, as it might be the one on trial.
fn part<T: Element>(
    work: impl Fn() -> Result<Array<T>> + WasmNotSendSync + 'static,
    agrees: impl FnOnce(&Array<T>) -> Result<Expr<bool>>,
) -> Result<Part> {
    Ok(Part { agrees: agrees(&work()?)?.eval()?.read(), work: Box::new(move || work().map(drop)) })
}

/// Of a whole matrix, of its rows, and of its columns.
#[inline]
fn sums(gpu: &Gpu, scale: u8) -> Result<Vec<Part>> {
    let (period @ [height, width], values) = ([7, 1024], pattern(7 * 1024, scale));
    let repeats = (2 * words(gpu) / values.len()).max(1);
    let x = repeated(gpu, &values, &period, &[height * repeats, width])?.eval()?;
    let down = |column: usize| values[column..].iter().step_by(width).sum::<i32>().wrapping_mul(repeats as i32);
    let (rows, columns): (Vec<i32>, Vec<_>) =
        (values.chunks(width).map(|row| row.iter().sum()).collect(), (0..width).map(down).collect());
    let total = vec![columns.iter().copied().fold(0, i32::wrapping_add)];
    let sum = |(axes, exact): (&'static [usize], Vec<i32>)| {
        let x = x.clone();
        part(move || x.along(axes).sum(), |sums| Ok(sums.equal(repeated(gpu, &exact, &[exact.len()], &[sums.len()])?)))
    };
    [(&[0, 1][..], total), (&[1], rows), (&[0], columns)].into_iter().map(sum).collect()
}

/// Of rows, and of columns.
#[inline]
fn transforms(gpu: &Gpu, scale: u8) -> Result<Vec<Part>> {
    const LINES: usize = 3;
    let along = |(axis, len): (usize, usize)| {
        let parts = pattern(2 * LINES * len, scale);
        let values: Vec<_> = parts.chunks(2).map(|z| Complex32::new(z[0] as f32, z[1] as f32)).collect();
        let roots: Vec<_> = (0..len).map(|n| Complex64::cis(-TAU * n as f64 / len as f64)).collect();
        let bin = |line: &[Complex32], k: usize| {
            let term = |(n, z): (usize, &Complex32)| roots[n * k % len] * Complex64::new(z.re.into(), z.im.into());
            let sum: Complex64 = line.iter().enumerate().map(term).sum();
            Complex32::new(sum.re as f32, sum.im as f32)
        };
        let bins: Vec<_> = values.chunks(len).flat_map(|line| (0..len).map(move |k| bin(line, k))).collect();
        let laid = |values: &[Complex32]| {
            let lines = repeated(gpu, values, &[LINES, len], &[(words(gpu) / 2 / len).max(1), len])?;
            if axis == 0 { lines.transpose() } else { Ok(lines) }
        };
        let (x, tolerance) = (laid(&values)?.eval()?, 1e-4 * f32::from(scale) * (len as f32).sqrt());
        part(move || x.fft(axis), |got| Ok((got - laid(&bins)?).norm_sqr().less(tolerance * tolerance)))
    };
    [(1, 1024), (0, 256)].into_iter().map(along).collect()
}

/// Evenly spaced keys, in an order that steps which can be undone have shuffled.
#[inline]
fn keys(gpu: &Gpu, scale: u8) -> Result<Vec<Part>> {
    let bits = words(gpu).ilog2();
    let [rank] = Expr::coordinates(gpu, [1 << bits])?;
    let key = |rank: Expr<u32>| rank * (u32::MAX >> bits) + u32::from(scale);
    let mixed = |rank: Expr<u32>| ((&rank ^ (&rank >> (bits / 2))) * 0x9e37_79b9) & ((1 << bits) - 1);
    let shuffled = key(mixed(mixed(mixed(rank.clone())))).eval()?;
    Ok(vec![part(move || shuffled.sort(0), |got| Ok(got.equal(key(rank))))?])
}

/// Its sums are whole numbers that `f32` holds, so that every order gives the same.
fn product<T: Factor<Sum = f32>>(gpu: &Gpu, scale: u8, [m, k, n]: [usize; 3]) -> Result<Vec<Part>> {
    let ([rows, columns], a, b) = ([7, 11], pattern(7 * k, scale), pattern(k * 11, 1));
    let sum = |at: usize| (0..k).map(|i| a[at / columns * k + i] * b[i * columns + at % columns]).sum::<i32>() as f32;
    let exact: Vec<_> = (0..rows * columns).map(sum).collect();
    let a = repeated(gpu, &a, &[rows, k], &[m, k])?.cast::<T>().eval()?;
    let b = repeated(gpu, &b, &[k, columns], &[k, n])?.cast::<T>().eval()?;
    let agrees = |got: &Array<f32>| Ok(got.equal(repeated(gpu, &exact, &[rows, columns], &[m, n])?));
    Ok(vec![part(move || a.matmul_with(&b).eval_with(|sums| sums), agrees)?])
}

/// Heat on a ring, which spreads so slowly that each step still shows at the end, and at another rate in each direction.
#[inline]
fn heat(gpu: &Gpu, scale: u8, period: &[usize], steps: u64) -> Result<Vec<Part>> {
    let (rank, len) = (period.len(), period.iter().product());
    let steps = if gpu.capabilities().device_type == DeviceType::Cpu { steps / 5 } else { steps };
    let side = (words(gpu) as f64).powf(1.0 / rank as f64).round() as usize;
    let shape: Vec<_> = period.iter().map(|size| (side / size).max(1) * size).collect();
    let neighbours = || (0..rank).flat_map(|axis| [(axis, -1), (axis, 1)]).zip((1..).map(|i| i as f32 / 4096.0));
    let own = 1.0 - neighbours().map(|(_, weight)| weight).sum::<f32>();

    let start: Vec<_> = pattern(len, scale).into_iter().map(|value| value as f32).collect();
    let strides = Layout::dense(period).strides;
    let moved = |cell: usize, axis: usize, cells: i32| {
        let (size, stride) = (period[axis], strides[axis] as usize);
        let at = cell / stride % size;
        cell - at * stride + (at + size).wrapping_add_signed(cells as isize) % size * stride
    };
    let end = (0..steps).fold(start.clone(), |old, _| {
        let term = |cell, ((axis, cells), weight): (_, f32)| old[moved(cell, axis, cells)] * weight;
        (0..len).map(|cell| neighbours().fold(old[cell] * own, |sum, each| sum + term(cell, each))).collect()
    });

    let rule = Stencil::<f32>::new(|u| {
        let at = |axis, cells| u.at((0..rank).map(|other| if other == axis { cells } else { 0 }).collect::<Vec<_>>());
        neighbours().fold(at(0, 0) * own, |sum, ((axis, cells), weight)| sum + at(axis, cells) * weight)
    });
    let (rule, state) = (rule.boundary(Boundary::Periodic), repeated(gpu, &start, period, &shape)?.eval()?);
    let agrees =
        |got: &Array<f32>| Ok((got - repeated(gpu, &end, period, &shape)?).abs().less(2e-4 * f32::from(scale)));
    Ok(vec![part(move || rule.run(&state, steps), agrees)?])
}
