//! NaN, infinities and zeros, `f16`, and complex numbers.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use lanework::{Complex, Element, Float, Part, f16};

use super::host::{Host, has_64_bits};
use crate::harness::{Outcome, all, builder, open};

const SPECIALS: [f64; 11] =
    [f64::NAN, -f64::NAN, f64::INFINITY, -f64::INFINITY, 0.0, -0.0, 1.0, -1.0, 6e-8, 1e-42, -1e-42];

type Test = fn(f64, f64) -> bool;
type C = Complex<f64>;
type Exact = fn(C, C, C) -> C;

async fn specials<T: Float + Into<f64>>(gpu: &Gpu) -> Outcome {
    let line = Host::from_fn(&[SPECIALS.len()], |at| T::from_f64(SPECIALS[at[0]]));
    let b = line.upload(gpu)?;
    let (a, shape) = (b.expand_dims(1)?, [SPECIALS.len(); 2]);
    let pair = |at: &[usize]| -> (f64, f64) { (line.data[at[0]].into(), line.data[at[1]].into()) };
    let (square, tests): (_, [Test; 10]) = (
        a.broadcast_to(shape)?,
        [
            |a, b| a == b,
            |a, b| a != b,
            |a, b| a < b,
            |a, b| a <= b,
            |a, b| a > b,
            |a, b| a >= b,
            |a, _| a.is_nan(),
            |a, _| a.is_infinite(),
            |a, _| a.is_finite(),
            |a, _| a.is_sign_negative(),
        ],
    );
    let found = [
        a.equal(&b),
        a.not_equal(&b),
        a.less(&b),
        a.less_equal(&b),
        a.greater(&b),
        a.greater_equal(&b),
        square.is_nan(),
        square.is_infinite(),
        square.is_finite(),
        square.is_sign_negative(),
    ];
    let check = |(i, (found, test)): (usize, (Array<bool>, Test))| {
        Host::from_fn(&shape, |at| test(pair(at).0, pair(at).1)).check(&found, format!("test {i} of {b:?}"))
    };
    all(found.eval()?.into_iter().zip(tests).enumerate().map(check).collect()).await?;

    let [least, most] = [a.minimum(&b), a.maximum(&b)].eval()?.map(|array| array.read());
    for (at, (least, most)) in super::host::positions(&shape).zip(least.await?.into_iter().zip(most.await?)) {
        let ((a, b), [least, most]) = (pair(&at), [least, most].map(Into::<f64>::into));
        let mut sorted = [a, b];
        sorted.sort_by(f64::total_cmp);
        let is_right = if a.is_nan() || b.is_nan() {
            least.is_nan() && most.is_nan()
        } else {
            [least, most].map(f64::to_bits) == sorted.map(f64::to_bits)
        };
        assert!(is_right, "{a} and {b} give {least} and {most}");
    }
    Ok(())
}

async fn complex<T: Part + Into<f64>>(gpu: &Gpu, tolerance: f64) -> Outcome
where
    Complex<T>: Element<Real = T> + lanework::Inexact + std::ops::Neg,
{
    let mut rng = Rng::with_seed(1);
    let mut draw = |sizes: i32| {
        Host::from_fn(&[999], |_| {
            let size = 2f64.powi(rng.i32(-sizes..=sizes)) * 3.0;
            Complex::new(T::from_f64((rng.f64() - 0.5) * size), T::from_f64((rng.f64() - 0.5) * size))
        })
    };
    let hosts = [draw(2), draw(2), draw(100)];
    let [a, b, far] = [hosts[0].upload(gpu)?, hosts[1].upload(gpu)?, hosts[2].upload(gpu)?];
    let two = T::from_f64(2.0);
    let mut cases: Vec<(Expr<Complex<T>>, Exact)> = vec![
        (&a * b.conj() * two, |a, b, _| a * b.conj() * 2.0),
        (-&a + Complex::new(two, two), |a, _, _| -a + C::new(2.0, 2.0)),
        (&far / (&far * &b), |_, b, _| b.inv()),
        (far.sqrt(), |_, _, far| far.sqrt()),
        (a.exp() * b.re(), |a, b, _| a.exp() * b.re),
        (a.powi(-2) * a.recip(), |a, _, _| a.powi(-3)),
        (Expr::complex(far.abs(), far.im()), |_, _, far| C::new(far.norm(), far.im)),
        (a.not_equal(&b).select(b.norm_sqr().cast(), &a), |_, b, _| b.norm_sqr().into()),
    ];
    if size_of::<T>() == 4 {
        cases.push((far.ln() + far.arg(), |_, _, far| far.ln() + far.arg()));
    }
    let reads = cases.iter().map(|(expr, _)| Ok(expr.eval()?.read())).collect::<Result<Vec<_>, lanework::Error>>()?;
    let wide = |z: Complex<T>| C::new(z.re.into(), z.im.into());
    for (case, (read, (_, host))) in reads.into_iter().zip(cases).enumerate() {
        for (i, found) in read.await?.into_iter().enumerate() {
            let exact = host(wide(hosts[0].data[i]), wide(hosts[1].data[i]), wide(hosts[2].data[i]));
            assert!((wide(found) - exact).norm() <= tolerance * exact.norm(), "case {case}: {found:?}, not {exact}");
        }
    }
    Ok(())
}

/// One that is said to be software, which converts `f16` by portable code, and a card, which may use its own instructions.
async fn both_kinds() -> Result<[Gpu; 2], lanework::Error> {
    Ok([
        builder().device_type(DeviceType::Cpu).open().await?,
        builder().device_type(DeviceType::DiscreteGpu).open().await?,
    ])
}

gpu_tests! {
    async fn comparisons_and_extremes_go_by_the_bits() {
        for_types!([f16, f32], [f64], specials(&open().await?));
    }

    async fn every_f16_is_copied_and_widened_exactly() {
        let halves: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
        for gpu in both_kinds().await? {
            let array = Array::from_slice(&gpu, [256, 256], &halves)?;
            let copy = array.transpose()?.eval()?.transpose()?.read().await?;
            assert!(copy.iter().map(|x| x.to_bits()).eq(0..=u16::MAX));
            for (half, wide) in halves.iter().zip(array.cast::<f32>().eval()?.read().await?) {
                let are_nan = half.is_nan() && wide.is_nan() && half.is_sign_negative() == wide.is_sign_negative();
                assert!(wide.to_bits() == half.to_f32().to_bits() || are_nan, "{half} is not {wide}");
            }
        }
    }

    async fn f16_rounds_to_nearest_once_for_each_kernel() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        // Each f16, the point halfway to the next, and the floats on either side of that.
        let near = |bits: u16| {
            let [low, high] = [bits, bits + 1].map(|bits| f16::from_bits(bits).to_f32().min(65_536.0));
            let halfway = (low + high) / 2.0;
            [low, halfway.next_down(), -halfway, halfway.next_up()]
        };
        let singles: Vec<_> = (0..0x7c00).flat_map(near).chain([1e10, -f32::INFINITY, f32::NAN, -f32::NAN, 1e-40]).collect();
        for gpu in both_kinds().await? {
            let rounded = Array::from_slice(&gpu, [singles.len()], &singles)?.cast::<f16>().eval()?.read().await?;
            for (&single, half) in singles.iter().zip(rounded) {
                assert_eq!(half.to_bits(), f16::from_f32(single).to_bits(), "{single:e}");
            }
        }
        let host = Host::from_fn(&[1001], |_| f16::from_f32(rng.f32() * 1000.0));
        let x = host.upload(&gpu)?;
        let exact = host.map(|x| f16::from_f32((x.to_f32() * 262_144.0 - 64.0) * 0.000_122_070_31));
        exact.check(&(0.000_122_070_31 * (&x * 262_144.0 - f16::from_f32(64.0))).eval()?, "no overflow on the way".into()).await?;
    }

    async fn complex_numbers_match_the_host_at_every_scale() {
        let gpu = open().await?;
        complex::<f32>(&gpu, 2e-6).await?;
        let far = (Complex::new(0.0f32, 1.0) * Array::from_slice(&gpu, [2], &[0.0f32, 0.8])? + 89.0).exp().eval()?.read().await?;
        assert!(far[0].im == 0.0 && (far[1].re / 3.127_93e38 - 1.0).abs() < 1e-5, "{far:?}");
        if has_64_bits(&gpu) {
            complex::<f64>(&gpu, 4e-15).await?;
            let z = Array::from_slice(&gpu, [1], &[Complex::new(1.5f32, -2.0)])?;
            assert_eq!((2.0 * z.cast::<Complex<f64>>()).eval()?.item().await?, Complex::new(3.0, -4.0));
        }
    }
}
