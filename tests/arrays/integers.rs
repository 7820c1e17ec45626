//! Every integer operation and every cast at the extremes, against Rust's own.

use lanework::prelude::*;
use lanework::{Element, Error};

use super::host::{Host, has_64_bits};
use crate::harness::{Outcome, all, open};

const WHOLES: [i128; 22] = [
    0,
    1,
    2,
    3,
    7,
    31,
    33,
    63,
    127,
    200,
    255,
    65_536,
    46_341,
    3_037_000_500,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    1 << 32,
    (1 << 63) - 1,
    1 << 63,
    (1 << 63) + 1,
    0x1234_5678_9abc_def1,
];

/// Evaluates expressions of one type together, and compares each with its values on the host.
async fn check<T: Element, const N: usize>(cases: [(&str, Expr<T>, Vec<T>); N]) -> Outcome {
    let arrays = cases.clone().map(|(_, expr, _)| expr).eval()?;
    let check = |((name, _, data), array): ((&str, _, Vec<T>), Array<T>)| {
        Host { shape: vec![data.len()], data }.check(&array, format!("{name} as {array:?}"))
    };
    all(cases.into_iter().zip(arrays).map(check).collect()).await
}

fn upload<T: Element>(gpu: &Gpu, host: &[T]) -> Result<Array<T>, Error> {
    Array::from_slice(gpu, [host.len()], host)
}

macro_rules! operations {
    ($gpu:expr, $($type:ty),*) => {$({
        let values: Vec<_> = WHOLES.iter().flat_map(|&n| [n as $type, -n as $type]).collect();
        let (left, right): (Vec<$type>, Vec<$type>) = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip();
        let (a, b) = (upload($gpu, &left)?, upload($gpu, &right)?);
        let host = |operation: fn($type, $type) -> $type| left.iter().zip(&right).map(|(&a, &b)| operation(a, b)).collect();
        check([
            ("+", &a + &b, host(<$type>::wrapping_add)),
            ("-", &a - &b, host(<$type>::wrapping_sub)),
            ("*", &a * &b, host(<$type>::wrapping_mul)),
            ("/", &a / &b, host(|a, b| if b == 0 { a } else { a.wrapping_div(b) })),
            ("%", &a % &b, host(|a, b| if b == 0 { 0 } else { a.wrapping_rem(b) })),
            ("div_euclid", a.div_euclid(&b), host(|a, b| if b == 0 { a } else { a.wrapping_div_euclid(b) })),
            ("rem_euclid", a.rem_euclid(&b), host(|a, b| if b == 0 { 0 } else { a.wrapping_rem_euclid(b) })),
            ("<<", &a << &b, host(|a, b| a.wrapping_shl(b as u32))),
            (">>", &a >> &b, host(|a, b| a.wrapping_shr(b as u32))),
            ("bits", (&a & &b) ^ (!&a | 5), host(|a, b| (a & b) ^ (!a | 5))),
            ("saturating_add", a.saturating_add(&b), host(<$type>::saturating_add)),
            ("saturating_sub", a.saturating_sub(&b), host(<$type>::saturating_sub)),
            ("saturating_mul", a.saturating_mul(&b), host(<$type>::saturating_mul)),
            ("pow", a.pow(b.cast::<u32>()), host(|a, b| a.wrapping_pow(b as u32))),
            ("clamp", a.clamp(3, 200), host(|a, _| a.clamp(3, 200))),
            ("abs", a.abs(), host(|a, _| i128::from(a).unsigned_abs() as $type)),
            ("signum", a.signum(), host(|a, _| i128::from(a).signum() as $type)),
            ("scalars", (7 - &a) / Expr::from(0) + 100 % &b + <$type>::MAX, host(|a, b| {
                (7 as $type).wrapping_sub(a).wrapping_add((100 as $type).checked_rem(b).unwrap_or(0)).wrapping_add(<$type>::MAX)
            })),
        ])
        .await?;
        let count = |count: fn($type) -> u32| left.iter().copied().map(count).collect();
        check([
            ("count_ones", a.count_ones(), count(<$type>::count_ones)),
            ("leading_zeros", a.leading_zeros(), count(<$type>::leading_zeros)),
            ("trailing_zeros", a.trailing_zeros(), count(<$type>::trailing_zeros)),
        ])
        .await?;
    })*};
}

/// Casts each of `$sources`, which are as long as each other, to each of the types.
macro_rules! casts {
    ($gpu:expr, $sources:tt, $($to:ty),*) => {$(casts!(@to $gpu, $sources, $to);)*};
    (@to $gpu:expr, [$($source:ident),*], $to:ty) => {
        check([$((stringify!($source), upload($gpu, &$source)?.cast::<$to>(), $source.iter().map(|&x| x as $to).collect())),*]).await?
    };
}

gpu_tests! {
    async fn integers_give_rusts_wrapping_results() {
        let gpu = open().await?;
        operations!(&gpu, u8, i32, u32);
        if has_64_bits(&gpu) {
            operations!(&gpu, i64, u64);
        }
        assert_eq!((-upload(&gpu, &[5, -5, i32::MIN])?).eval()?.read().await?, [-5, 5, i32::MIN]);
    }

    async fn casts_are_rusts() {
        let gpu = open().await?;
        let wholes: Vec<_> = WHOLES.iter().flat_map(|&n| [n, -n]).collect();
        let specials = [f64::NAN, f64::INFINITY, -f64::INFINITY, 1e30, -1e30, 0.99, -0.99, 255.5, 2147483520.0, 1.9e19];
        let f64s: Vec<_> = specials.into_iter().chain(wholes.iter().map(|&n| n as f64 * 1.000_000_1)).take(wholes.len()).collect();
        let f32s: Vec<_> = f64s.iter().map(|&x| x as f32).collect();
        let (u8s, i32s): (Vec<_>, Vec<_>) = wholes.iter().map(|&n| (n as u8, n as i32)).unzip();
        let (i64s, u64s): (Vec<_>, Vec<_>) = wholes.iter().map(|&n| (n as i64, n as u64)).unzip();
        let u32s: Vec<_> = wholes.iter().map(|&n| n as u32).collect();
        casts!(&gpu, [u8s, i32s, u32s, f32s], u8, i32, u32);
        // WGSL lets a number between two floats become either, so these are ones that a float holds.
        let (few_i32s, few_u32s): (Vec<_>, Vec<_>) = wholes.iter().map(|&n| (n as i32 & !0xff, n as u32 & !0xff)).unzip();
        casts!(&gpu, [u8s, few_i32s, few_u32s], f32);
        if has_64_bits(&gpu) {
            casts!(&gpu, [i64s, u64s, f64s], u8, i32, u32);
            casts!(&gpu, [u8s, i32s, u32s, f32s, i64s, u64s, f64s], i64, u64);
            casts!(&gpu, [u8s, i32s, u32s], f64);
        }
        let truths = upload(&gpu, &f32s)?.cast::<bool>();
        assert_eq!(truths.cast::<i32>().eval()?.read().await?, f32s.iter().map(|&x| i32::from(x != 0.0)).collect::<Vec<_>>());
    }
}
