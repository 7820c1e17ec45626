//! `update` and `assign`.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, f16};

use super::host::{Host, Model, positions, random_selection, random_shape, random_view};
use crate::harness::{Outcome, all, effort, open, open_small, refused};

async fn assignments<T: Model>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    for _ in 0..effort(4, 60) {
        let shape = random_shape(rng, 1..=3);
        let (picks, outer) = random_selection(rng, &shape);
        let selection: Vec<_> = picks.iter().map(|(select, _)| *select).collect();
        let (mut array, mut host) = random_view::<T>(gpu, rng, &outer)?;
        let (before, kept) = (host.clone(), rng.bool().then(|| array.clone()));
        let (value, values) = if rng.u8(..3) == 0 {
            let corner: Vec<_> = shape.iter().map(|&size| (..size).into()).collect();
            (array.slice(corner)?, Host::from_fn(&shape, |at| before.at(at)))
        } else {
            let rank = rng.usize(..=shape.len()).max(rng.usize(..=shape.len()));
            random_view::<T>(gpu, rng, &shape[shape.len() - rank..])?
        };
        array.assign(&selection, value)?;
        for at in positions(&shape) {
            let number = host.number(&at.iter().zip(&picks).map(|(&i, (_, indices))| indices[i]).collect::<Vec<_>>());
            host.data[number] = values.at(&at);
        }
        checks.push(host.check(&array, format!("{array:?} at {selection:?}")));
        checks.extend(kept.map(|kept| before.check(&kept, "the clone".into())));
    }
    all(checks).await
}

/// A box with narrow gaps around it in a dense array, from values that lie along its rows and across them.
async fn boxes<T: Model>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    for round in 0..effort(2, 40) {
        let shape =
            [rng.usize(1..4), rng.usize(2..70), if round % 2 == 0 { rng.usize(2..9) } else { rng.usize(48..90) }];
        let (corner, step) = (shape.map(|_| rng.usize(..3)), rng.usize(1..=effort(1, 2)));
        let outer = [corner[0] + shape[0] + 1, corner[1] + shape[1] + rng.usize(..2), corner[2] + shape[2] * step + 1];
        let mut host = Host::from_fn(&outer, |_| T::of(rng.i128(0..100)));
        let (mut array, values) =
            (host.upload(gpu)?, Host::from_fn(&shape, |_| T::of(rng.i128(-100..0) * rng.i128(0..2))));
        let across = Host::from_fn(&[shape[2], shape[1], shape[0]], |at| values.at(&[at[2], at[1], at[0]]));
        let value =
            if round % 4 == 1 || round % 4 == 2 { across.upload(gpu)?.transpose()? } else { values.upload(gpu)? };
        let ends = [corner[0] + shape[0], corner[1] + shape[1], corner[2] + shape[2] * step];
        array.assign(s![corner[0]..ends[0], corner[1]..ends[1], corner[2]..ends[2];step as isize], value)?;
        for at in positions(&shape) {
            let number = host.number(&[corner[0] + at[0], corner[1] + at[1], corner[2] + at[2] * step]);
            host.data[number] = values.at(&at);
        }
        checks.push(host.check(&array, format!("{shape:?} from {corner:?} in steps of {step} in {array:?}")));
    }
    all(checks).await
}

gpu_tests! {
    async fn an_assignment_changes_its_slice_and_nothing_else() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for_types!([bool, u8, f16, f32, Complex<f32>], [u64], assignments(&gpu, &mut rng));
        assignments::<u8>(&open_small().await?, &mut rng).await?;
        for_types!([u8, f32], [], boxes(&gpu, &mut rng));
        if effort(false, true) {
            for_types!([bool, f16, Complex<f32>], [u64], boxes(&gpu, &mut rng));
            boxes::<u8>(&open_small().await?, &mut rng).await?;
        }
    }

    async fn aligned_slices_leave_their_neighbours_alone() {
        let gpu = open().await?;
        for (start, end) in [(16, 48), (16, 45), (0, 3), (32, 61), (5, 61)] {
            let mut bytes = Array::arange(&gpu, 0u8, 61, 1)?;
            bytes.assign(s![start..end], bytes.slice(s![start..end])? + 100)?;
            let exact: Vec<_> = (0..61).map(|i| if (start..end).contains(&i) { i as u8 + 100 } else { i as u8 }).collect();
            assert_eq!(bytes.read().await?, exact);
        }
        // Rows that start at each place in a word, and share words with the next.
        let counting = |width: u8| Array::arange(&gpu, 0u8, 9 * width, 1)?.reshape([9, usize::from(width)]);
        let (mut rows, column) = (counting(23)?, counting(1)?);
        rows.assign(s![.., 1..], counting(22)? * 3 + &column)?;
        let exact = (0..9 * 23u8).map(|i| if i % 23 == 0 { i } else { (i - i / 23 - 1).wrapping_mul(3).wrapping_add(i / 23) });
        assert_eq!(rows.read().await?, exact.collect::<Vec<_>>());
        let mut halves = counting(23)?.cast::<f16>().eval()?;
        halves.assign(s![.., 1..], rows.slice(s![.., 1..])?.cast::<f16>())?;
        assert_eq!(halves.cast::<u8>().eval()?.read().await?, rows.read().await?);
    }

    async fn an_update_takes_no_memory_unless_the_old_value_is_needed() {
        const LEN: usize = 1 << 17;
        let gpu = open_small().await?;
        let (mut a, ones) = (Array::arange(&gpu, 0, LEN as i32, 1)?, Array::full(&gpu, [LEN], 1)?);
        gpu.finish().await?;
        let before = gpu.stats().allocated_bytes;
        a.assign(s![..], Expr::coordinates(&gpu, [1, LEN])?[1].cast::<i32>())?;
        a.update(|a| a * 2 + &ones)?;
        a.assign(s![..;2], a.slice(s![..;2])? - 1)?;
        assert_eq!(gpu.stats().allocated_bytes, before);
        assert_eq!(a.slice(s![..4])?.read().await?, [0, 3, 4, 7]);

        let (clone, later) = (a.clone(), &a + 0);
        a.update(|a| -a)?;
        assert_eq!((clone.slice(s![1])?.item().await?, later.slice(s![1])?.eval()?.item().await?), (3, 3));
        let mut square = a.slice(s![..4])?.reshape([2, 2])?.eval()?;
        square.try_update(|m| Ok(m.transpose()? - m))?;
        assert_eq!(square.read().await?, [0, -1, 1, 0]);
        square.assign(s![..;-1], Array::from_slice(&gpu, [2, 1], &[1, 2])?)?;
        assert_eq!(square.read().await?, [2, 2, 1, 1]);
    }

    async fn a_long_update_reads_the_old_values_in_every_kernel() {
        let gpu = open_small().await?;
        let others: Vec<_> = (1..9).map(|i| Array::full(&gpu, [5], i)).collect::<Result<_, _>>()?;
        let mut a = Array::arange(&gpu, 0, 5, 1)?;
        a.update(|a| others.iter().fold(a.clone(), |sum, other| sum + other * &a))?;
        assert_eq!(a.read().await?, [0, 37, 74, 111, 148]);
    }

    async fn a_write_to_a_broadcast_changes_one_element() {
        let mut rows = Array::arange(&open().await?, 0, 2, 1)?.broadcast_to([2, 2])?;
        rows.assign(s![0, 1], 9)?;
        assert_eq!(rows.read().await?, [0, 9, 0, 1]);
    }

    async fn a_refused_write_changes_nothing() {
        let gpu = open().await?;
        let mut a = Array::arange(&gpu, 0, 3, 1)?;
        refused(a.assign(s![..2], a.clone()), &["assign", "[3]", "[2]"]);
        refused(a.assign(s![3], 0), &["assign: 3 is out of range"]);
        refused(a.try_update(|a| Ok(a.expand_dims(1)? + a)), &["update", "[3, 3]"]);
        let foreign = Array::arange(&open().await?, 0, 3, 1)?;
        refused(a.update(|a| a + foreign), &["update", "another device"]);
        assert_eq!(a.read().await?, [0, 1, 2]);
    }
}
