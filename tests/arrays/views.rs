//! Views, against copies made on the host.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, Error, f16};

use super::host::{Host, Model, random_shape, random_view};
use crate::harness::{Outcome, all, effort, open, open_small, refused};

/// One more view of `array`, and the same of `host`.
fn another_view<T: Model>(rng: &mut Rng, array: &Array<T>, host: &Host<T>) -> Result<(Array<T>, Host<T>), Error> {
    let (mut shape, axis) = (host.shape.clone(), rng.usize(..host.shape.len()));
    let (size, with) = (shape[axis], |at: &[usize], i| [&at[..axis], &[i], &at[axis + 1..]].concat());
    Ok(match rng.u8(..6) {
        0 => (array.flip(axis)?, Host::from_fn(&shape, |at| host.at(&with(at, size - 1 - at[axis])))),
        1 => {
            shape.reverse();
            (array.transpose()?, Host::from_fn(&shape, |at| host.at(&at.iter().rev().copied().collect::<Vec<_>>())))
        }
        2 => {
            let (len, step) = (rng.usize(1..=size.min(5)), rng.usize(1..4));
            let shape = [with(&shape, (size - len) / step + 1), vec![len]].concat();
            let cell = |at: &[usize]| host.at(&with(&at[..at.len() - 1], at[axis] * step + at[at.len() - 1]));
            (array.windows(axis, len, step)?, Host::from_fn(&shape, cell))
        }
        3 => {
            shape.insert(axis, 3);
            let repeated = array.expand_dims(axis)?.broadcast_to(&shape)?;
            (repeated, Host::from_fn(&shape, |at| host.at(&[&at[..axis], &at[axis + 1..]].concat())))
        }
        4 => {
            let factor = (2..=size).find(|factor| size % factor == 0).unwrap_or(1);
            shape.splice(axis..=axis, [size / factor, factor]);
            (array.reshape(&shape)?, Host { shape, data: host.data.clone() })
        }
        _ => {
            let end = shape.len().min(axis + 2);
            shape.splice(axis..end, [host.shape[axis..end].iter().product()]);
            (array.reshape(&shape)?, Host { shape, data: host.data.clone() })
        }
    })
}

async fn chains<T: Model>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    for _ in 0..effort(4, 60) {
        let shape = random_shape(rng, 1..=4);
        let (mut array, mut host) = random_view::<T>(gpu, rng, &shape)?;
        for _ in 0..rng.u8(..3) {
            (array, host) = another_view(rng, &array, &host)?;
        }
        checks.push(host.check(&array, format!("{array:?}")));
    }
    all(checks).await
}

async fn transposes<T: Model>(gpu: &Gpu) -> Outcome {
    let mut checks = Vec::new();
    for shape in [[1, 64, 96], [1, 67, 131], [3, 33, 17], [1, 200, 3]] {
        let host = Host::from_fn(&shape, |at| T::of((at[0] * 7 + at[1] * 131 + at[2]) as i128 % 251));
        let turned = Host::from_fn(&[shape[0], shape[2], shape[1]], |at| host.at(&[at[0], at[2], at[1]]));
        checks.push(turned.check(&host.upload(gpu)?.permute([0, 2, 1])?.contiguous()?, "a transpose".into()));
    }
    all(checks).await
}

gpu_tests! {
    async fn chains_of_views_read_as_copies_do() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for_types!([bool, u8, f16, f32, Complex<f32>], [i64, Complex<f64>], chains(&gpu, &mut rng));
        chains::<u8>(&open_small().await?, &mut rng).await?;
    }

    async fn transposes_are_right_across_tiles() {
        for_types!([u8, f32], [f64], transposes(&open().await?));
        transposes::<f32>(&open_small().await?).await?;
    }

    async fn views_take_no_memory_and_share_a_binding() {
        let gpu = open_small().await?;
        let line = Array::arange(&gpu, 0, 1000, 1)?;
        let before = gpu.stats();
        let grid = line.reshape([10, 100])?.transpose()?.slice(s![..;-2, 1..])?.reshape([5, 10, 9])?.flip(2)?;
        let lazy = grid.windows(1, 3, 1)?.broadcast_to([7, 5, 8, 9, 3])?.pad([[1, 1]; 5], Pad::Wrap)?;
        assert_eq!((lazy.shape()?, gpu.stats().used_bytes), (vec![9, 7, 10, 11, 5], before.used_bytes));

        let shifted = (0..20).map(|i| line.slice(s![i..i + 980]).map(Expr::from)).collect::<Result<Vec<_>, _>>()?;
        let sum = shifted.into_iter().reduce(|a, b| a + b).unwrap().eval()?;
        assert_eq!(sum.read().await?, (0..980).map(|i| 20 * i + 190).collect::<Vec<_>>());
        assert_eq!(gpu.stats().compiled_pipelines, before.compiled_pipelines + 1, "20 views fit 4 bindings");
    }

    async fn slices_count_from_either_end() {
        let a = Array::arange(&open().await?, 0, 12, 1)?.reshape([3, 4])?;
        assert_eq!(a.slice(s![-1, -3..=-2])?.read().await?, [9, 10]);
        assert_eq!(a.slice(s![..;-2, ..=2;isize::MIN])?.read().await?, [10, 2]);
        assert_eq!(a.slice(s![1, 2])?.item().await?, 6);
        assert_eq!((&a * 2).slice(s![1.., 3])?.eval()?.read().await?, [14, 22]);
        let empty = a.slice(s![3.., 4..;-1])?;
        assert_eq!((empty.shape(), empty.read().await?, empty.eval()?.len()), (&[0, 0][..], vec![], 0));
    }

    async fn a_view_goes_into_calls_that_take_buffers() {
        let gpu = open().await?;
        let a = Array::arange(&gpu, 0.0f32, 6.0, 1.0)?.reshape([2, 3])?;
        assert_eq!(a.transpose()?.matmul(&a.flip(0)?)?.read().await?, [0.0, 3.0, 6.0, 3.0, 8.0, 13.0, 6.0, 13.0, 20.0]);
        let double = Kernel::new(
            &gpu,
            "@group(0) @binding(0) var<storage> x: array<f32>;
             @group(0) @binding(1) var<storage, read_write> y: array<f32>;
             @compute @workgroup_size(3) fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] += x[id.x]; }",
        )?;
        let mut row = a.slice(s![1])?;
        double.args().input("x", &a.slice(s![0, ..;-1])?).output("y", &mut row).launch(3)?;
        assert_eq!((row.read().await?, a.slice(s![1])?.into_buffer()?.read().await?), (vec![5.0; 3], vec![3.0, 4.0, 5.0]));
    }

    async fn views_that_do_not_fit_are_refused() {
        let a = Array::<f32>::zeros(&open().await?, [3, 4])?;
        refused(a.slice(s![.., 2..5]), &["slice: 2..5 is out of range", "axis 1", "[3, 4]"]);
        refused(a.slice(s![-4]), &["-4 is out of range", "axis 0"]);
        refused(a.slice(s![2..1]), &["2..1"]);
        refused(a.slice(s![usize::MAX..=usize::MAX]), &["out of range"]);
        refused(a.slice(s![..;0]), &["step of 0"]);
        refused(a.slice(s![0, 0, 0]), &["3 axes", "[3, 4]"]);
        refused(a.permute([0, 0]), &["permute", "twice"]);
        refused(a.permute([1]), &["every axis"]);
        refused(a.flip(2), &["flip: axis 2 is out of range", "[3, 4]"]);
        refused(a.expand_dims(3), &["axis 3"]);
        refused(a.reshape([5, 2]), &["reshape", "[3, 4]", "[5, 2]"]);
        refused(a.broadcast_to([4, 4]), &["[3, 4]", "[4, 4]"]);
        refused(a.broadcast_to([1 << 30, 1 << 30, 3, 4]), &["limit"]);
        refused(a.broadcast_to([1 << 30, 3, 4])?.read().await, &["read", "limit"]);
        refused(a.reshape([[1; 40].as_slice(), &[12]].concat()), &["41 axes", "32"]);
        refused(a.windows(1, 5, 1), &["windows", "5", "[3, 4]"]);
        refused(a.windows(1, 2, 0), &["step of 0"]);
        refused(a.item().await, &["item", "[3, 4]"]);
        refused((&a + a.transpose()?).eval(), &["eval", "[3, 4] and [4, 3]", "4 and 3"]);
    }
}
