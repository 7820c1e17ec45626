//! `take` and `pad`.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, Error, f16};

use super::host::{Host, Model, disguised, has_64_bits, random_shape, random_view};
use crate::harness::{Outcome, all, effort, open, open_small, refused};

async fn takes<T: Model>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    for _ in 0..effort(2, 30) {
        let shape = random_shape(rng, 2..=3);
        let ((array, host), axis) = (random_view::<T>(gpu, rng, &shape)?, rng.usize(..shape.len()));
        let (size, picks) = (shape[axis] as i32, (0..rng.usize(..3)).map(|_| rng.usize(1..9)).collect::<Vec<_>>());
        let indices = Host::from_fn(&picks, |_| rng.i32(-size..size));
        let exact = Host::from_fn(&[&shape[..axis], &picks, &shape[axis + 1..]].concat(), |at| {
            let (pick, after) = at[axis..].split_at(picks.len());
            host.at(&[&at[..axis], &[indices.at(pick).rem_euclid(size) as usize], after].concat())
        });
        checks.push(exact.check(&array.take(disguised(gpu, rng, &indices, i32::MAX)?, axis)?.eval()?, "take".into()));

        let indices = Host::from_fn(&[&shape[..axis], &[5], &shape[axis + 1..]].concat(), |_| rng.u8(..size as u8));
        let exact = Host::from_fn(&indices.shape, |at| {
            host.at(&[&at[..axis], &[indices.at(at).into()], &at[axis + 1..]].concat())
        });
        checks.push(exact.check(&array.take_along_axis(indices.upload(gpu)?, axis)?.eval()?, "take_along_axis".into()));
    }
    all(checks).await
}

/// From transposed arrays: rows, which are taken in bands of tiles, and elements, which are taken from a copy.
async fn takes_across(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let (stored, rows) = (Host::from_fn(&[75, 50], |_| rng.i32(..)), Host::from_fn(&[101], |_| rng.u32(..50)));
    let taken = stored.upload(gpu)?.transpose()?.take(rows.upload(gpu)?, 0)?.eval()?;
    Host::from_fn(&[101, 75], |at| stored.at(&[at[1], rows.data[at[0]] as usize])).check(&taken, "rows".into()).await?;
    let cube = Host::from_fn(&[5, 4, 3], |_| rng.i32(..));
    let picks = Host::from_fn(&[3, 6, 5], |_| rng.u32(..4));
    let taken = cube.upload(gpu)?.transpose()?.take_along_axis(picks.upload(gpu)?, 1)?.eval()?;
    Host::from_fn(&picks.shape, |at| cube.at(&[at[2], picks.at(at) as usize, at[0]]))
        .check(&taken, "picks".into())
        .await
}

/// Where a coordinate outside an axis of `size` lands, by walking back in one edge at a time.
fn source<T>(mut i: isize, size: isize, mode: Pad<T>) -> Option<usize> {
    while !(0..size).contains(&i) {
        i = match mode {
            Pad::Constant(_) => return None,
            Pad::Edge => i.clamp(0, size - 1),
            Pad::Wrap => i - i.signum() * size,
            Pad::Reflect if size == 1 => 0,
            Pad::Reflect => {
                if i < 0 {
                    -i
                } else {
                    2 * (size - 1) - i
                }
            }
            Pad::Symmetric => {
                if i < 0 {
                    -i - 1
                } else {
                    2 * size - 1 - i
                }
            }
        };
    }
    Some(i as usize)
}

async fn pads<T: Model>(gpu: &Gpu, rng: &mut Rng) -> Outcome {
    let mut checks = Vec::new();
    for mode in [Pad::Constant(T::of(7)), Pad::Edge, Pad::Wrap, Pad::Reflect, Pad::Symmetric].repeat(effort(1, 10)) {
        let shape = [rng.usize(1..4), rng.usize(1..40), rng.usize(1..6)];
        let (array, host) = random_view::<T>(gpu, rng, &shape)?;
        let widths = [[rng.usize(..12), 1], [rng.usize(..3), rng.usize(..3)], [rng.usize(..4), rng.usize(..30)]];
        let padded: Vec<_> = shape.iter().zip(widths).map(|(size, [before, after])| size + before + after).collect();
        let exact = Host::from_fn(&padded, |at| {
            let inside =
                (0..3).map(|axis| source(at[axis] as isize - widths[axis][0] as isize, shape[axis] as isize, mode));
            inside.collect::<Option<Vec<_>>>().map_or(T::of(7), |at| host.at(&at))
        });
        checks.push(exact.check(&array.pad(widths, mode)?.eval()?, format!("{mode:?} by {widths:?}")));
    }
    all(checks).await
}

gpu_tests! {
    async fn take_picks_along_any_axis() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        for_types!([u8, f16, Complex<f32>], [f64], takes(&gpu, &mut rng));
        takes_across(&gpu, &mut rng).await?;
        takes::<i32>(&open_small().await?, &mut rng).await?;
    }

    async fn pad_has_numpys_modes_at_any_width() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        for_types!([u8, f32], [], pads(&gpu, &mut rng));
    }

    async fn gathers_fuse_with_expressions_views_and_reductions() {
        let gpu = open().await?;
        let (line, order) = (Array::arange(&gpu, 0, 5, 1)?, Array::from_slice(&gpu, [3], &[4u32, 0, 2])?);
        let table = line.expand_dims(1)? * 10 + line.coordinate(0)?.cast::<i32>();
        let picked = table.take(&order, 0)?.take(4 - order.slice(s![..2])?, 1)?;
        assert_eq!(picked.transpose()?.eval()?.read().await?, [40, 0, 20, 44, 4, 24]);
        assert_eq!((line.take(line.flip(0)?, 0)? * &line).sum()?.item().await?, 10);
        let windows = (&line + 1).pad([[1, 1]], Pad::Constant(0))?.pad([[1, 0]], Pad::Wrap)?.windows(0, 3, 1)?;
        assert_eq!(windows.along([1]).sum()?.read().await?, [1, 3, 6, 9, 12, 9]);
        assert_eq!(line.take(-2, 0)?.eval()?.item().await?, 3);
        assert_eq!(line.slice(s![..0])?.pad([[1, 1]], Pad::Constant(8))?.eval()?.read().await?, [8, 8]);
    }

    async fn an_index_out_of_range_is_reported_and_spoils_only_what_depends_on_it() {
        let gpu = open().await?;
        let table = Array::arange(&gpu, 0, 20, 1)?.slice(s![5..12])?;
        for wrong in [7, -8, i32::MAX, i32::MIN] {
            let taken = table.take(Array::from_slice(&gpu, [5], &[0, 1, 2, 3, wrong])?, 0)?;
            let error = refused(taken.eval()?.read().await, &["take", "out of range", "7 elements"]);
            assert!(matches!(error, Error::Invalid(_)));
            refused((taken.sum()? + 1).eval()?.item().await, &["take", "out of range"]);
        }
        if has_64_bits(&gpu) {
            refused(table.take(Array::from_slice(&gpu, [1], &[1i64 << 32])?, 0)?.eval()?.read().await, &["out of range"]);
        }
        // What lies after the last index is no index.
        let indices = Array::from_slice(&gpu, [8], &[0, 1, 2, 3, 6, 99, 99, 99])?.slice(s![..5])?;
        assert_eq!(table.take(&indices, 0)?.eval()?.read().await?, [5, 6, 7, 8, 11]);
        assert_eq!(table.take(&indices, 0)?.max()?.item().await?, 11);

        refused(table.take(&indices, 1), &["take: axis 1", "[7]"]);
        refused(table.slice(s![..0])?.take(&indices, 0), &["take", "no element"]);
        refused(table.take_along_axis(indices.expand_dims(0)?, 0), &["[1, 5]", "[7]"]);
        refused(table.pad([[1, 1]; 2], Pad::Edge), &["pad", "2 pairs", "[7]"]);
        refused(table.pad([[usize::MAX; 2]], Pad::Edge), &["pad", "limit"]);
        refused(table.slice(s![..0])?.pad([[1, 0]], Pad::Wrap), &["pad", "no element"]);
    }
}
