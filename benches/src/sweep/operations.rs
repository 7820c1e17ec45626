//! The sweep's main operations. Those that PyTorch or CuPy has are found by name in `benches/peers/sweep.py`.

use std::cell::RefCell;

use lanework::prelude::*;
use lanework::{Extent, Pad, Side, f16};

use super::data::{Inputs, along, leading};
use super::forms::Form;
use super::table::{Operation, Variant, c64, c128, functions, table};

pub(super) const FUNCTIONS: &[Operation] = functions! {
    [f32 f16 f64] abs sqrt exp ln sin round, minimum less;
    [f32 f16] tanh erf, powf;
    [f32] signum(-0.5) recip floor ceil trunc round_ties_even fract cbrt exp2 exp_m1 ln_1p log2 log10 cos tan asin acos atan
        sinh cosh asinh acosh(1.0) atanh is_nan is_finite, maximum equal hypot atan2 copysign;
    [i32] count_ones leading_zeros, rem_euclid;
    [u8] , saturating_add;
    [c64] conj arg, ;
};

pub(super) const ALGORITHMS: &[Operation] = table! { |x, a, shape, n|
    add Any [f32 f16 f64 i32 i64 u8 c64] { let b = x.viewed::<T>(1)?; } => (&a + &b).eval();
    multiply_row Any [f32 f16 u8 c64] { let b = x.dense::<T>(1, &shape[n[0]..])?; } => (&a * &b).eval();
    divide Any [f32 f64] { let b = x.dense::<T>(1, &shape)?; } => (&a / &b).eval();
    xor Any [i32 u8] { let b = x.viewed::<T>(1)?; } => (&a ^ &b).eval();
    select Any [f32 u8] { let (mask, b) = (x.mask()?, x.dense::<T>(1, &shape)?); } => mask.select(&a, &b).eval();
    cast Any [u8 f16 f64 i32] => a.cast::<f32>().eval();
    transpose Grid [f32 f16 f64 u8] => a.transpose()?.eval();
    flip Any [f32 u8] => a.flip(n[0])?.eval();
    update Any [f32 i32] { let a = RefCell::new(a.eval()?); } => {
        let mut a = a.borrow_mut();
        a.update(|a| a + T::from(1u8)).map(|()| a.clone())
    };
    assign Any [f32 f16 u8] {
        let mut wider = shape.clone();
        wider[n[0]] += 1;
        let (target, part) = (RefCell::new(Array::<T>::zeros(x.gpu, wider)?), along(n[0], (1..).into()));
    } => {
        let mut target = target.borrow_mut();
        target.assign(&part, &a).map(|()| target.clone())
    };
    concatenate Signal [f32 u8] { let b = x.viewed::<T>(1)?; } => Array::concatenate([&a, &b], n[0]);
    pad Signal [f32 u8] {
        let widths: Vec<_> = (0..shape.len()).map(|axis| [usize::from(axis == n[0]); 2]).collect();
    } => a.pad(&widths, Pad::Constant(T::default()))?.eval();
    take Any [f32 f16 i64] { let rows = x.indices(&[shape[n[0]]], shape[n[0]])?; } => a.take(&rows, n[0])?.eval();
    take_along_axis Any [f32] { let at = x.indices(&shape, shape[n[0]])?; } => a.take_along_axis(&at, n[0])?.eval();
    full Any [f32 u8] => Array::full(a.gpu(), &shape, T::from(3u8));
    arange Line [i32] => Array::arange(a.gpu(), 0, shape[0] as i32, 1);
    uniform Any [f32 f64] => Random::new(a.gpu(), 1).uniform::<T>(&shape);
    normal Any [f32 f64] => Random::new(a.gpu(), 1).normal::<T>(&shape);

    sum_all Any [f32 f16 f64 i32 u8 c64] => a.sum();
    sum Any [f32 f16 f64 i32 u8] => a.along([n[0]]).sum();
    product Any [f32] => a.along([n[0]]).product();
    max Any [f32 f16 i32 u8] => a.along([n[0]]).max();
    argmin Any [f32 f64 i32] => a.along([n[0]]).argmin();
    mean Any [f32 f16] => a.along([n[0]]).mean();
    std Any [f32 f64] => a.along([n[0]]).std();
    norm Any [f32] => a.along([n[0]]).norm();
    any Any [u8] { let mask = a.greater(253).eval()?; } => mask.along([n[0]]).any();
    dot Line [f32 f64] { let b = x.viewed::<T>(1)?; } => a.dot(&b);
    softmax Any [f32 f16 f64] => a.softmax(n[0]);
    layer_norm Any [f32 f16] => a.layer_norm(shape.len() - 1, 1e-5);

    matmul Product [f32 f16 f64 i32] { let b = x.factor::<T>()?; } => a.matmul(&b);
    conv2d Layer [f32 f16] {
        let (filters, groups) = x.filters::<T>()?;
    } => a.conv2d_with(&filters).stride([n[2]; 2]).padding([n[1] / 2; 2]).groups(groups).eval();
    max_pool Layer [f32 f16] => a.pool2d([n[1]; 2]).stride([n[2]; 2]).padding([n[1] / 2; 2]).max();
    mean_pool Layer [f32] => a.pool2d([n[1]; 2]).stride([n[2]; 2]).padding([n[1] / 2; 2]).mean();

    stencil Grid [f32 f64] { let heat = heat::<T>(shape.len()); } => heat.run(&a, 8);
    gaussian Image [f32 u8] { let filter = Filter::gaussian(n[0] as f32 / 4.0); } => filter.run(&a);
    correlate Image [f32] { let filter = Filter::correlate([n[0]; 2], &x.weights(n[0] * n[0])?); } => filter.run(&a);
    erode Image [u8 f32] { let filter = Filter::erode([n[0]; 2]); } => filter.run(&a);
    median Image [u8 f32] { let filter = Filter::median_3x3(); } => filter.run(&a);

    fft Signal [c64 c128] => a.fft(n[0]);
    ifftn Signal [c64] => a.ifftn(leading(&shape));
    rfft Signal [f32 f64] => a.rfft(n[0]);
    irfft Signal [c64] => a.irfft(n[0], 2 * shape[n[0]] - 1 - usize::from(shape[n[0]] > 1));
    fft_convolve Line [f32] { let taps = x.dense::<T>(1, &[n[1]])?; } => a.fft_convolve(&taps, Extent::Same);

    cumsum Any [f32 f64 i32 u32 i64 u64] => a.cumsum(n[0]);
    cummax Any [f32 i32] => a.scan(n[0]).max();
    recurrence Any [f32] => a.scan(n[0]).recurrence(0.5);
    sort Any [f32 f16 f64 i32 u32 u64 u8] => a.sort(n[0]);
    argsort Any [f32 i32 i64] => a.argsort(n[0]);
    top_k Any [f32 i32] => a.top_k(n[1].min(100), n[0]).map(|found| found.0);
    compact Any [f32 u8] { let mask = x.mask()?; } => a.compact(&mask)?.exact().wait();
    nonzero Line [u8] => a.nonzero()?.exact().wait();
    unique Line [i32 f32] => a.unique()?.exact().wait();
    bincount Line [i32] { let bins = x.indices(&shape, n[1])?; } => bins.bincount(n[1]);
    histogram Line [f32] {
        let edges: Vec<_> = (0..=n[1].min(4096)).map(|i| i as f32 / n[1].min(4096) as f32).collect();
    } => a.histogram(&edges);
    searchsorted Line [f32 i32] { let sorted = x.dense::<T>(1, &[n[1]])?.sort(0)?; } => sorted.searchsorted(&a, Side::Left)?.eval();
    segment_sum Line [f32] { let ids = x.indices(&shape, n[1])?.sort(0)?; } => a.segments(&ids, n[1])?.sum();
    scatter_add Line [f32 i32] { let rows = x.indices(&shape, n[1])?; } => {
        let mut sums = Array::<T>::zeros(a.gpu(), [n[1]])?;
        sums.scatter_add(&rows, &a).map(|()| sums)
    };
};

/// The mean of a cell's nearest neighbours.
pub(super) fn heat<T: lanework::Float>(rank: usize) -> Stencil<T> {
    let offset = |axis, step| (0..rank).map(|other| if other == axis { step } else { 0 }).collect::<Vec<_>>();
    Stencil::new(|u| {
        let around = (0..rank).flat_map(|axis| [u.at(offset(axis, -1)), u.at(offset(axis, 1))]);
        around.reduce(|sum, next| sum + next).expect("a grid has an axis") * T::from_f64(0.5 / rank as f64)
    })
    .boundary(Boundary::Periodic)
}
