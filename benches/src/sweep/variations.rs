//! Other forms and options of the sweep's operations, which share most of their kernels with those.

use lanework::prelude::*;
use lanework::{Function, Precision, f16};

use super::data::{Inputs, leading};
use super::forms::Form;
use super::operations::heat;
use super::table::{Operation, Variant, c64, functions, table};

pub(super) const VARIATIONS: [&[Operation]; 3] = [METHODS, ARRAYS, ALGORITHMS];

const METHODS: &[Operation] = functions! {
    [f32] is_infinite is_sign_negative, not_equal less_equal greater greater_equal;
    [i32] trailing_zeros, div_euclid;
    [u8] , saturating_sub saturating_mul;
    [c64] re im norm_sqr, ;
};

const ARRAYS: &[Operation] = table! { |x, a, shape, n|
    subtract Any [f32 i32] { let b = x.viewed::<T>(1)?; } => (&a - &b).eval();
    remainder Any [f32] { let b = x.viewed::<T>(1)?; } => (&a % &b).eval();
    negate Any [f32 i32] => (-&a).eval();
    and Any [i32 u8] { let b = x.viewed::<T>(1)?; } => (&a & &b).eval();
    or Any [i32] { let b = x.viewed::<T>(1)?; } => (&a | &b).eval();
    not Any [i32] => (!&a).eval();
    shift_left Any [i32] => (&a << 3).eval();
    shift_right Any [i32] => (&a >> 3).eval();
    clamp Any [f32] => a.clamp(0.25, 0.75).eval();
    mul_add Any [f32] { let (b, c) = (x.viewed::<T>(1)?, x.viewed::<T>(2)?); } => a.mul_add(&b, &c).eval();
    pow Any [i32] => a.pow(3u32).eval();
    powi Any [f32] => a.powi(5).eval();
    complex Any [f32] { let b = x.viewed::<T>(1)?; } => Expr::<c64>::complex(&a, &b).eval();
    function Any [f32] {
        let cube = Function::<fn(f32) -> f32>::new("cube", "fn cube(x: f32) -> f32 { return x * x * x; }")?;
    } => cube.call(&a).eval();

    permute Grid [f32 u8] { let axes: Vec<_> = (1..shape.len()).chain([0]).collect(); } => a.permute(&axes)?.eval();
    broadcast_to Signal [f32] { let twice = [&[2], &shape[..]].concat(); } => a.broadcast_to(&twice)?.eval();
    windows Signal [f32] => a.windows(n[0], n[1].min(4), 2)?.eval();
    stack Signal [f32] { let b = x.viewed::<T>(1)?; } => Array::stack([&a, &b], n[0]);
    pad_reflect Image [f32 u8] => a.pad([[n[0]; 2], [n[0]; 2], [0; 2]], Pad::Reflect)?.eval();
    zeros Any [f32] => Array::<T>::zeros(a.gpu(), &shape);
    identity Line [f32] => Array::<T>::identity(a.gpu(), shape[0].isqrt());
    linspace Line [f32] => Array::<T>::linspace(a.gpu(), 0.0, 1.0, shape[0]);
    bits Any [u32] => Random::new(a.gpu(), 1).bits(&shape);
    integers Any [i32] => Random::new(a.gpu(), 1).integers(&shape, 0..1000);
    sharded_add Any [f32] {
        let a = Sharded::from_expr(&Devices::new([x.gpu])?.slabs(shape[0], shape[0].min(4))?, &shape, &a)?;
    } => (&a + 1.0).sharded().eval();
};

const ALGORITHMS: &[Operation] = table! { |x, a, shape, n|
    min Any [f32 i32] => a.along([n[0]]).min();
    argmax Any [f32 f16] => a.along([n[0]]).argmax();
    variance Any [f32] => a.along([n[0]]).variance();
    all Any [u8] { let mask = a.greater(1).eval()?; } => mask.along([n[0]]).all();
    sum_ends Image [f32] => a.along([0, 2]).sum();

    matmul_split Product [f32] { let b = x.factor::<T>()?; } => a.matmul_with(&b).precision(Precision::Split).eval();
    linear Product [f32] {
        let (b, bias) = (x.factor::<T>()?, x.dense::<T>(2, &[n[0]])?);
    } => a.matmul_with(&b).alpha(2.0).beta(-0.5, &bias).eval_with(|y| y.maximum(0.0));
    conv2d_dilated Layer [f32] {
        let (filters, groups) = x.filters::<T>()?;
    } => a.conv2d_with(&filters).stride([n[2]; 2]).padding([n[1] - 1; 2]).dilation([2; 2]).groups(groups).eval();
    mean_inside Layer [f32] => a.pool2d([n[1]; 2]).stride([n[2]; 2]).padding([n[1] / 2; 2]).mean_inside();

    stencil_fixed Grid [f32] { let heat = heat::<T>(shape.len()).boundary(Boundary::Fixed); } => heat.run(&a, 8);
    stencil_apply Grid [f32] { let heat = heat::<T>(shape.len()); } => heat.apply(&a)?.eval();
    stencil_fields Image [f32] {
        let (u, v) = (Field::new("u"), Field::new("v"));
        let pushed = v.at([0, 0, 0]) + (u.at([-1, 0, 0]) + u.at([0, 1, 0]) - u.at([0, 0, 0]) * 2.0) * 0.1;
        let wave = Stencil::of([&u, &v]).stage([(&v, pushed)]).stage([(&u, u.at([0, 0, 0]) + v.at([0, 0, 0]))]);
        let state = wave.state([&a, &a])?;
    } => wave.run(&state, 8);
    convolve Image [f32] { let filter = Filter::convolve([n[0]; 2], &x.weights(n[0] * n[0])?); } => filter.run(&a);
    separable Image [f32] { let filter = Filter::separable(&x.weights(n[0])?, &x.weights(n[0])?); } => filter.run(&a);
    box_blur Image [f32] { let filter = Filter::box_blur([n[0]; 2]); } => filter.run(&a);
    sobel Image [u8 f32] { let filter = Filter::sobel(1); } => filter.run_as::<f32>(&a);
    dilate Image [u8 f32] { let filter = Filter::dilate([n[0]; 2]); } => filter.run(&a);
    erode_by Image [u8] { let filter = Filter::erode_by([n[0]; 2], &cross(n[0])); } => filter.run(&a);
    dilate_by Image [f32] { let filter = Filter::dilate_by([n[0]; 2], &cross(n[0])); } => filter.run(&a);

    ifft Signal [c64] => a.ifft(n[0]);
    fftn Signal [c64] => a.fftn(leading(&shape));
    rfftn Signal [f32] => a.rfftn(leading(&shape));
    irfftn Signal [f32] {
        let (axes, spectrum) = (leading(&shape), a.rfftn(leading(&shape))?);
    } => spectrum.irfftn(&axes, shape[axes.len() - 1]);
    fftshift Any [c64 f32] => a.fftshift([n[0]])?.eval();
    fftfreq Line [f32] => Array::<T>::fftfreq(a.gpu(), shape[0], 1.0);

    cumsum_exclusive Any [f32] => a.scan(n[0]).exclusive().sum();
    cumprod Any [f32] => a.cumprod(n[0]);
    cummin Any [f32] => a.scan(n[0]).min();
    sort_descending Any [f32] => a.sorting(n[0]).descending().sort();
    sort_by_key Any [f32 i32] { let b = x.viewed::<T>(1)?; } => a.sort_by_key(&b, n[0]).map(|sorted| sorted.1);
    key_bits Any [i32] { let keys = x.indices(&shape, 1 << 12)?; } => keys.sorting(n[0]).key_bits(12).sort();
    segment_min Line [f32] { let ids = x.indices(&shape, n[1])?.sort(0)?; } => a.segments(&ids, n[1])?.min(1.0);
    segment_max Line [f32] { let ids = x.indices(&shape, n[1])?.sort(0)?; } => a.segments(&ids, n[1])?.max(0.0);
    segment_product Line [f32] { let ids = x.indices(&shape, n[1])?.sort(0)?; } => a.segments(&ids, n[1])?.product();
    scatter Line [f32] { let rows = x.dense::<i32>(7, &shape)?.argsort(0)?; } => {
        let mut moved = Array::<T>::zeros(a.gpu(), &shape)?;
        moved.scatter(&rows, &a).map(|()| moved)
    };
};

/// The middle row and the middle column of a square.
fn cross(side: usize) -> Vec<bool> {
    (0..side * side).map(|at| at / side == side / 2 || at % side == side / 2).collect()
}
