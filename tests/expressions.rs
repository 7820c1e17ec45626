//! Expressions and vector add, against Rust's own arithmetic.

use std::time::Duration;

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, Number};
use web_time::Instant;

use crate::harness::{Outcome, effort, floats, open, open_small, refused, words};

/// An integer type as WGSL computes it.
trait Integer: Number {
    fn from_bits(bits: u32) -> Self;
    fn apply(self, operator: u8, other: Self) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            fn from_bits(bits: u32) -> Self {
                bits as Self
            }

            fn apply(self, operator: u8, other: Self) -> Self {
                match operator {
                    0 => self.wrapping_add(other),
                    1 => self.wrapping_sub(other),
                    2 => self.wrapping_mul(other),
                    _ if other == 0 => self,
                    _ => self.wrapping_div(other),
                }
            }
        }
    )*};
}

integers!(i32, u32);

fn apply<T: Number>(left: &Expr<T>, operator: u8, right: &Expr<T>) -> Expr<T> {
    match operator {
        0 => left + right,
        1 => left - right,
        2 => left * right,
        _ => left / right,
    }
}

/// Builds a random graph with shared nodes on the device and on the host, side by side.
async fn random_graph<T: Integer>(gpu: &Gpu, rng: &mut Rng, inputs: usize, operations: usize) -> Outcome {
    let len = rng.usize(1..3000);
    let mut nodes: Vec<(Expr<T>, Vec<T>)> = Vec::new();
    for i in 0..inputs + 2 {
        let host: Vec<T> = (0..len).map(|_| T::from_bits(rng.u32(..) >> rng.u32(0..32))).collect();
        nodes.push(match i {
            0 => (host[0].into(), vec![host[0]; len]),
            1 => (Array::from_slice(gpu, [], &host[..1])?.into(), vec![host[0]; len]),
            _ => (Array::from_slice(gpu, [len], &host)?.into(), host),
        });
    }
    for _ in 0..operations {
        let (mut left, mut right) = (&nodes[nodes.len() - 1], &nodes[rng.usize(..nodes.len())]);
        if rng.bool() {
            std::mem::swap(&mut left, &mut right);
        }
        // Few divisions, as they lose the bits that would show a mistake.
        let operator = [0, 0, 0, 1, 1, 1, 2, 2, 3][rng.usize(..9)];
        let host = left.1.iter().zip(&right.1).map(|(a, &b)| a.apply(operator, b)).collect();
        nodes.push((apply(&left.0, operator, &right.0), host));
    }
    let (expr, host) = nodes.pop().unwrap();
    drop(nodes);
    assert!(expr.eval()?.read().await? == host, "{inputs} inputs, {operations} operations, {len} elements");
    Ok(())
}

gpu_tests! {
    async fn random_expressions_match_the_host() {
        let mut rng = Rng::with_seed(1);
        for gpu in [open().await?, open_small().await?] {
            for _ in 0..effort(2, 20) {
                let (inputs, operations) = (rng.usize(1..12), rng.usize(0..25));
                random_graph::<i32>(&gpu, &mut rng, inputs, operations).await?;
                random_graph::<u32>(&gpu, &mut rng, inputs, operations).await?;
            }
        }
        random_graph::<u32>(&open().await?, &mut rng, 30, effort(60, 300)).await?;
    }

    async fn floats_are_right_at_every_scale() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let mut draw = || -> Vec<f32> { floats(&mut rng, 10_001).iter().map(|x| x * 2f32.powi(rng.i32(-45..60))).collect() };
        let (left, right) = (draw(), draw());
        let (a, b) = (Array::from_slice(&gpu, [10_001], &left)?.into(), Array::from_slice(&gpu, [10_001], &right)?.into());
        for (operator, ulps) in [(0, 0), (1, 0), (2, 0), (3, 3)] {
            for ((got, a), b) in apply::<f32>(&a, operator, &b).eval()?.read().await?.iter().zip(&left).zip(&right) {
                let exact = [a + b, a - b, a * b, a / b][operator as usize];
                assert!(got.to_bits().abs_diff(exact.to_bits()) <= ulps, "{a} and {b} give {got}, not {exact}");
            }
        }
    }

    async fn scalars_go_on_either_side() {
        let gpu = open().await?;
        let a = Array::from_slice(&gpu, [2, 2], &[1.0f32, 2.0, 4.0, 8.0])?;
        let d = (10.0 - 8.0 / &a + -(&a * 0.5 + 1.0)).eval()?;
        assert_eq!((d.shape(), d.read().await?), (&[2, 2][..], vec![0.5, 4.0, 5.0, 4.0]));
        let half = Array::from_slice(&gpu, [], &[0.5])?;
        assert_eq!((&half * &a).eval()?.read().await?, [0.5, 1.0, 2.0, 4.0]);
        assert_eq!((&half * &half).eval()?.shape(), [0usize; 0]);
        assert_eq!((&a + f32::INFINITY).eval()?.read().await?, [f32::INFINITY; 4]);
    }

    async fn a_copy_keeps_every_bit() {
        let (gpu, host) = (open().await?, [f32::NAN, -0.0, f32::INFINITY, f32::MIN_POSITIVE / 4.0, f32::MAX]);
        let copy = Expr::from(Array::from_slice(&gpu, [5], &host)?).eval()?.read().await?;
        assert!(copy.iter().map(|x| x.to_bits()).eq(host.map(f32::to_bits)));
    }

    async fn the_same_expression_of_another_type_gets_its_own_pipeline() {
        let gpu = open().await?;
        assert_eq!((Array::from_slice(&gpu, [1], &[-7i32])? / 2).eval()?.read().await?, [-3]);
        assert_eq!((Array::from_slice(&gpu, [1], &[-7i32 as u32])? / 2).eval()?.read().await?, [u32::MAX / 2 - 3]);
        assert_eq!((Array::from_slice(&gpu, [1], &[-7f32])? / 2.0).eval()?.read().await?, [-3.5]);
    }

    async fn twenty_inputs_add_up() {
        let gpu = open().await?;
        let arrays: Vec<_> = (0..20).map(|i| Array::from_slice(&gpu, [5], &[1u32 << i; 5])).collect::<Result<_, _>>()?;
        let sum = arrays.iter().fold(Expr::from(0), |sum, array| array + sum);
        assert_eq!(sum.eval()?.read().await?, [(1 << 20) - 1; 5]);
    }

    async fn long_expressions_are_right_or_refused_at_once() {
        let gpu = open().await?;
        let a = Array::from_slice(&gpu, [3], &[1u32, 2, 3])?;
        let chain = |len: u32| (0..len).fold(Expr::from(&a), |x, i| x * 3 + i);
        let exact = [1u32, 2, 3].map(|x| (0..10_000).fold(x, |x, i| x.wrapping_mul(3).wrapping_add(i)));
        assert_eq!(chain(10_000).eval()?.read().await?, exact);

        // As a tree, this would have 3^100 leaves.
        let shared = (0..100).fold(Expr::from(&a), |x, _| &x + &x + &x);
        assert_eq!(shared.eval()?.read().await?, [1u32, 2, 3].map(|x| x.wrapping_mul(3u32.wrapping_pow(100))));

        let (huge, start) = (chain(500_000), Instant::now());
        assert!(matches!(refused(huge.eval(), &["more than 100000 operations"]), Error::Limit(_)));
        assert!(start.elapsed() < Duration::from_secs(5));
    }

    async fn nothing_is_dispatched_for_no_elements() {
        let gpu = open().await?;
        let empty = Array::<f32>::from_slice(&gpu, [3, 0], &[])?;
        let sum = (&empty + &empty * 2.0).eval()?;
        assert_eq!((sum.shape(), sum.read().await?), (&[3, 0][..], vec![]));
        gpu.finish().await?;
        assert_eq!(gpu.stats().submissions, 0);
    }

    async fn what_cannot_be_evaluated_is_refused() {
        let gpu = open().await?;
        let (a, b) = (Array::<i32>::zeros(&gpu, [2, 3])?, Array::zeros(&gpu, [3, 2])?);
        refused((&a + 1 - &b).eval(), &["[2, 3]", "[3, 2]"]);
        refused((Expr::from(1) + 2).eval(), &["no array"]);
        let mut cell = None;
        let _ = Stencil::new(|u| cell.insert(u.at([0, 0])).clone());
        refused(cell.unwrap().eval(), &["inside its stencil"]);
    }

    async fn vector_add_is_right_past_the_most_workgroups_on_an_axis() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        for (workgroup_size, len) in [(64, 4_194_241), (64, 4 * 4_194_240 + 1), (1, 4 * 65_535 * 2 + 3), (7, 1), (256, 0)] {
            let add = VectorAdd::builder().workgroup_size(workgroup_size).build(&gpu)?;
            assert!(add.wgsl()?.contains(&format!("@workgroup_size({workgroup_size})")));
            let (a, b, mut sum) = (words(&mut rng, len), words(&mut rng, len), gpu.zeros(len)?);
            let compiled = gpu.stats().compiled_pipelines;
            add.run(&gpu.upload(&a)?, &gpu.upload(&b)?, &mut sum)?;
            assert!(a.iter().zip(b).map(|(a, b)| a.wrapping_add(b)).eq(sum.read().await?), "{len} elements");
            assert_eq!(gpu.stats().compiled_pipelines, compiled, "building should have compiled it");
        }
    }

    async fn vector_add_refuses_what_does_not_fit() {
        let gpu = open().await?;
        refused(VectorAdd::<f32>::builder().workgroup_size(0).build(&gpu), &["0 invocations"]);
        refused(VectorAdd::<f32>::builder().workgroup_size(5000).build(&gpu), &["5000 invocations"]);
        let add = VectorAdd::<f32>::builder().build(&gpu)?;
        refused(add.run(&gpu.zeros(3)?, &gpu.zeros(4)?, &mut gpu.zeros(3)?), &["[3, 4, 3]"]);
    }
}
