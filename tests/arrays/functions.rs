//! Each function of floats over its whole domain, against Rust's `f64`. `docs/numbers.md` has these bounds, and
//! `--nocapture` shows the errors that were found.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Part};

use super::host::has_64_bits;
use crate::harness::{Outcome, all, effort, open, refused};

/// A name, a bound in units in the last place, and the function on the device and on the host.
type Case<T> = (&'static str, f64, fn(&Array<T>, &Array<T>) -> Expr<T>, fn(f64, f64) -> f64);

macro_rules! cases {
    ($($name:ident $bound:literal),*; $($binary:ident $binary_bound:literal),*) => {
        vec![
            $((stringify!($name), $bound, |x, _| x.$name(), |x, _| x.$name()),)*
            $((stringify!($binary), $binary_bound, |x, y| x.$binary(y), |x, y| x.$binary(y)),)*
        ]
    };
}

trait Precision: Part + Into<f64> {
    const DIGITS: i32;
    const LEAST_NORMAL: f64;

    /// A number of any size, subnormal ones included.
    fn any(rng: &mut Rng) -> Self;
}

impl Precision for f32 {
    const DIGITS: i32 = 24;
    const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

    fn any(rng: &mut Rng) -> Self {
        Self::from_bits(rng.u32(..))
    }
}

impl Precision for f64 {
    const DIGITS: i32 = 53;
    const LEAST_NORMAL: f64 = f64::MIN_POSITIVE;

    fn any(rng: &mut Rng) -> Self {
        Self::from_bits(rng.u64(..))
    }
}

const EDGES: [f64; 14] = [0.0, 1.0, 0.5, 1.5, 2.0, 2.5, 3.0, 1e-40, 88.7, 89.4, 709.7, 3.4e38, f64::INFINITY, f64::NAN];

/// Pairs of arguments: all of the edges, and then ones of any size, of everyday sizes, near 1, and near quarter turns.
fn arguments<T: Precision>(len: usize) -> [Vec<T>; 2] {
    let mut rng = Rng::with_seed(1);
    let mut draw = || {
        let (sign, unit) = (if rng.bool() { 1.0 } else { -1.0 }, rng.f64());
        T::from_f64(match rng.u8(..8) {
            0 | 1 => return T::any(&mut rng),
            2 => sign * unit,
            3 => sign * unit * 5.0,
            4 => sign * unit * 2f64.powi(rng.i32(-30..30)),
            5 => 1.0 + sign * unit * 2f64.powi(rng.i32(-T::DIGITS..0)),
            6 => sign * (unit * 2f64.powi(rng.i32(0..24))).round() * std::f64::consts::FRAC_PI_2,
            _ => sign * (unit * 300.0).round() / [1.0, 2.0, 3.0][rng.usize(..3)],
        })
    };
    let edges = || EDGES.iter().flat_map(|&x| [x, -x]).map(T::from_f64);
    let pairs = edges().flat_map(|x| edges().map(move |y| (x, y))).chain(std::iter::repeat_with(|| (draw(), draw())));
    <(Vec<_>, Vec<_>)>::from_iter(pairs.take(len)).into()
}

/// In units in the last place. A device may flush what is subnormal.
fn error<T: Precision>(found: f64, exact: f64) -> f64 {
    let is_tiny = exact.abs().max(found.abs()) < 2.0 * T::LEAST_NORMAL && !found.is_nan() && !exact.is_nan();
    if is_tiny || (found.is_nan() && exact.is_nan()) || (found.is_infinite() && found == T::from_f64(exact).into()) {
        return 0.0;
    }
    let unit = 2f64.powi(libm::ilogb(exact).clamp(-1022, 1023)) * 2f64.powi(1 - T::DIGITS);
    let error = (found - exact).abs() / unit;
    if error.is_nan() { f64::INFINITY } else { error }
}

async fn measure<T: Precision>(gpu: &Gpu, cases: Vec<Case<T>>) -> Outcome {
    let [xs, ys] = &arguments::<T>(effort(20_000, 2_000_000));
    let (x, y) = (Array::from_slice(gpu, [xs.len()], xs)?, Array::from_slice(gpu, [ys.len()], ys)?);
    let failures = &std::sync::Mutex::new(Vec::new());
    let check = |(name, bound, device, host): Case<T>| {
        let read = device(&x, &y).eval()?.read();
        Ok(async move {
            let is_flushed = |x: f64| x != 0.0 && x.abs() < T::LEAST_NORMAL * 2f64.powi(T::DIGITS);
            // These are plain arithmetic, where what is infinite, or has subnormal digits, is the device's.
            let is_plain = ["/", "recip", "powi", "div_euclid", "rem_euclid"].contains(&name);
            let results = read
                .await?
                .into_iter()
                .zip(xs.iter().zip(ys))
                .map(|(found, (&x, &y))| (found.into(), x.into(), y.into()));
            let kept = results.filter(|&(_, x, y): &(f64, f64, f64)| {
                !is_plain || [x, y].iter().all(|x| x.is_finite() && !is_flushed(*x))
            });
            let errors = kept.map(|(found, x, y)| (error::<T>(found, host(x, y)), x, y, found));
            let (worst, x, y, found) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            println!("{} {name}: {worst:.1}", std::any::type_name::<T>());
            if worst > bound {
                failures
                    .lock()
                    .unwrap()
                    .push(format!("{name}({x:e}, {y:e}) is {found:e}, not {:e}: {worst:.1} units off", host(x, y)));
            }
            Ok(())
        })
    };
    all(cases.into_iter().map(check).collect::<Result<_, Error>>()?).await?;
    assert_eq!(*failures.lock().unwrap(), [""; 0]);
    Ok(())
}

/// Those that both sizes of float have.
fn shared<T: Precision>() -> Vec<Case<T>> {
    let mut cases: Vec<Case<T>> = cases!(
        abs 0.0, signum 0.0, floor 0.0, ceil 0.0, trunc 0.0, round 0.0, round_ties_even 0.0, fract 0.5, recip 2.5, sqrt 2.5,
        exp 2.0, ln 2.0;
        copysign 0.0, hypot 3.0, rem_euclid 0.5
    );
    // MinGW's own are wrong for large arguments.
    cases.push(("sin", 4.0, |x, _| x.sin(), |x, _| libm::sin(x)));
    cases.push(("cos", 4.0, |x, _| x.cos(), |x, _| libm::cos(x)));
    cases.push(("%", 0.0, |x, y| x % y, |x, y| x % y));
    cases.push(("/", 2.5, |x, y| x / y, |x, y| x / y));
    cases.push(("powi", 8.0, |x, _| x.powi(-3), |x, _| x.recip().powi(3)));
    cases.push((
        "div_euclid",
        6.0,
        |x, y| x.div_euclid(y),
        |x, y| {
            if y == 0.0 { x / y } else { ((x / y) - x.rem_euclid(y) / y).round() }
        },
    ));
    cases
}

gpu_tests! {
    async fn f32_functions_are_right_over_their_whole_domain() {
        let mut cases = shared::<f32>();
        cases.extend::<Vec<Case<f32>>>(cases!(
            cbrt 2.0, exp2 2.0, exp_m1 4.0, ln_1p 3.0, log2 3.0, log10 3.0, tan 6.0, asin 6.0, acos 6.0, atan 4.0, sinh 3.0,
            cosh 3.0, tanh 5.0;
            atan2 5.0, powf 5.0
        ));
        cases.push(("asinh", 5.0, |x, _| x.asinh(), |x, _| libm::asinh(x)));
        cases.push(("acosh", 5.0, |x, _| x.acosh(), |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }));
        cases.push(("atanh", 5.0, |x, _| x.atanh(), |x, _| libm::atanh(x)));
        cases.push(("erf", 3.0, |x, _| x.erf(), |x, _| libm::erf(x)));
        measure(&open().await?, cases).await?;
    }

    async fn f64_has_its_functions_or_an_error_that_says_why_not() {
        let gpu = open().await?;
        if has_64_bits(&gpu) {
            measure(&gpu, shared::<f64>()).await?;
            let x = Array::from_slice(&gpu, [1], &[1.0f64])?;
            refused(x.tanh().eval(), &["eval", "f64 has no `tanh`"]);
            refused(x.powf(2.0).sum(), &["sum", "f64 has no `powf`"]);
        }
        let plain = Gpu::builder().webgpu_defaults().open().await?;
        refused(Array::from_slice(&plain, [1], &[1.0f64]), &["from_slice", "f64", "SHADER_F64"]);
        refused(Array::<i32>::zeros(&plain, [1])?.cast::<i64>().cast::<f32>().eval(), &["eval", "i64", "SHADER_INT64"]);
        refused(Random::new(&plain, 0).normal::<f64>([1]), &["normal", "f64"]);
    }
}
