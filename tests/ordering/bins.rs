//! Counting, searching, segments and scatters.

use fastrand::Rng;
use lanework::Side;
use lanework::prelude::*;

use super::{lengths, numbers, repeats};
use crate::arrays::host::{Host, disguised};
use crate::harness::{all, effort, open, open_small, refused};

fn counted(bins: usize, values: impl IntoIterator<Item = usize>) -> Host<u32> {
    let mut counts = Host::from_fn(&[bins], |_| 0);
    values.into_iter().filter(|&bin| bin < bins).for_each(|bin| counts.data[bin] += 1);
    counts
}

gpu_tests! {
    async fn counts_are_right_for_few_and_many_bins() {
        let mut rng = Rng::with_seed(1);
        for gpu in [open().await?, open_small().await?] {
            let mut checks = Vec::new();
            for (kind, len) in lengths(effort(70_000, 200_000)).into_iter().enumerate().step_by(effort(3, 1)) {
                let (bins, host) = ([1, 7, 256, 1000, 9000][rng.usize(..5)], Host { shape: vec![len], data: numbers(&mut rng, kind, len) });
                let exact = counted(bins, host.data.iter().map(|&n| n as usize % bins));
                checks.push(exact.check(&(host.upload(&gpu)? % bins as u32).bincount(bins)?, format!("{len} of kind {kind}")));
                let exact = counted(256, host.data.iter().map(|&n| n as usize % 256));
                checks.push(exact.check(&host.map(|n| n as u8).upload(&gpu)?.bincount(256)?, format!("{len} bytes of kind {kind}")));
            }
            all(checks).await?;
        }
    }

    async fn histograms_follow_numpy() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let bytes = Host::from_fn(&[99, 101], |_| rng.u8(..));
        let edges = [3u8, 4, 50, 51, 120, 200];
        let bin = |&byte: &u8| edges.windows(2).position(|bin| (bin[0]..bin[1]).contains(&byte)).or((byte == 200).then_some(4));
        let (exact, array) = (counted(5, bytes.data.iter().filter_map(bin)), disguised(&gpu, &mut rng, &bytes, 77)?);
        exact.clone().check(&array.histogram(&edges)?, "bytes".into()).await?;
        let floats = array.equal(255).select(f32::NAN, array.cast::<f32>());
        exact.check(&floats.histogram(&edges.map(f32::from))?, "floats".into()).await?;

        refused(floats.histogram(&[1.0]), &["histogram", "no bin"]);
        refused(floats.histogram(&[2.0, 1.0]), &["histogram", "2.0 is followed by 1.0"]);
        refused(floats.histogram(&[1.0, 1.0, f32::NAN]), &["must rise"]);
        refused(array.bincount(0), &["bincount", "no bins"]);
        refused(array.bincount(100)?.read().await, &["bincount", "out of range", "100 bins"]);
    }

    async fn searches_match_the_standard_library() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        let values = Host::from_fn(&[3, 301], |_| rng.i32(-60..60));
        for len in effort(vec![0, 2, 3, 100], (0..70).collect()) {
            let mut sorted = Host::from_fn(&[len], |_| rng.i32(-50..50));
            sorted.data.sort_unstable();
            for (side, more) in [(Side::Left, 0), (Side::Right, 1)] {
                let found = sorted.upload(&gpu)?.searchsorted(values.upload(&gpu)?, side)?.eval()?;
                values.map(|x| sorted.data.partition_point(|&y| y < x + more) as u32).check(&found, format!("{side:?} in {len}")).await?;
            }
        }
        let specials = Array::from_slice(&gpu, [4], &[-0.0, 0.0, f32::INFINITY, f32::NAN])?;
        assert_eq!(specials.searchsorted(&specials, Side::Left)?.eval()?.read().await?, [0, 0, 2, 3]);
        assert_eq!(specials.searchsorted(1.0, Side::Left)?.broadcast_to([3])?.eval()?.read().await?, [2; 3]);
        refused(specials.reshape([2, 2])?.searchsorted(0.0, Side::Left), &["searchsorted", "[2, 2]"]);
    }

    async fn segments_are_reduced_whatever_their_lengths() {
        let (gpu, small, mut rng) = (open().await?, open_small().await?, Rng::with_seed(4));
        let mut cases = vec![(&gpu, vec![effort(600_001, 30_000_001)], 9), (&gpu, vec![60_001], 40_000), (&gpu, vec![9001, 3], 50), (&small, vec![3001], 70)];
        cases.extend(lengths(effort(0, 20_000)).into_iter().flat_map(|len| [(&gpu, vec![len], rng.i32(1..99)), (&gpu, vec![len, rng.usize(1..9), 9], 5)]));
        for (gpu, shape, count) in cases {
            let (mut ids, values) = (Host::from_fn(&shape[..1], |_| rng.i32(0..count).min(rng.i32(0..count))), Host::from_fn(&shape, |_| rng.u8(..)));
            ids.data.sort_unstable();
            let result = [&[count as usize + 1], &shape[1..]].concat();
            let (mut sums, mut least, row) = (Host::from_fn(&result, |_| 0), Host::from_fn(&result, |_| 255), values.data.len() / shape[0]);
            for (i, &value) in values.data.iter().enumerate() {
                let goes = ids.data[i / row] as usize * row + i % row;
                (sums.data[goes], least.data[goes]) = (sums.data[goes] + u32::from(value), value.min(least.data[goes]));
            }
            let segments = values.upload(gpu)?.segments(ids.upload(gpu)?, result[0])?;
            sums.check(&segments.sum()?, "sums".into()).await?;
            least.check(&segments.min(255)?, "minima".into()).await?;
        }
        // The ids fall once: inside a lane's rows, between two lanes, or between two workgroups.
        for (gpu, at) in [(&gpu, 1), (&gpu, 16), (&gpu, 8192), (&small, 8192)] {
            let ids = Host::from_fn(&[20_000], |i| i32::from(i[0] < at)).upload(gpu)?;
            refused(Array::<u8>::zeros(gpu, [20_000])?.segments(ids, 2)?.sum()?.read().await, &["segments", "rising order"]);
        }
        let x = Array::arange(&gpu, 0, 3, 1)?;
        refused(x.segments(x.flip(0)?, 3)?.sum()?.read().await, &["segments", "rising order"]);
        refused(x.segments((&x - 1).eval()?, 3)?.sum()?.read().await, &["segments", "out of range"]);
        refused(x.segments(&x, 2)?.sum()?.read().await, &["segments", "out of range", "2 segments"]);
        refused(x.segments(x.slice(s![1..])?, 3), &["segments", "[3]", "[2]"]);
        assert_eq!(x.slice(s![..0])?.segments(x.slice(s![..0])?, 2)?.product()?.read().await?, [1, 1]);
    }

    async fn scatters_give_the_last_value_or_the_sum() {
        let mut rng = Rng::with_seed(5);
        let (gpu, small) = (open().await?, open_small().await?);
        for (gpu, shape, count) in [(&gpu, vec![700, 3], 5000), (&small, vec![40], 900), (&gpu, vec![9001], 7000), (&gpu, vec![70_001], 900)] {
            let (rows, start) = (shape[0] as i32, Host::from_fn(&shape, |_| rng.i32(..)));
            let (indices, values) = (Host::from_fn(&[count], |_| rng.i32(-rows..rows / 2)), Host::from_fn(&[&[count], &shape[1..]].concat(), |_| rng.i32(..)));
            let (mut last, mut sums, row) = (start.clone(), start.clone(), start.data.len() / shape[0]);
            for (i, &value) in values.data.iter().enumerate() {
                let goes = indices.data[i / row].rem_euclid(rows) as usize * row + i % row;
                (last.data[goes], sums.data[goes]) = (value, value.wrapping_add(sums.data[goes]));
            }
            let (array, indices, values) = (disguised(gpu, &mut rng, &start, 0)?, indices.upload(gpu)?, values.upload(gpu)?);
            let (mut set, mut added) = (array.clone(), array.clone());
            set.scatter(&indices, &values)?;
            added.scatter_add(&indices, &values)?;
            all(vec![last.check(&set, "scatter".into()), sums.clone().check(&added, "scatter_add".into()), start.check(&array, "the clone".into())]).await?;

            // Bytes wrap too, and are sorted and summed in order, not by atomic additions.
            if effort(shape.len() == 1, true) {
                let mut bytes = array.cast::<u8>().eval()?;
                bytes.scatter_add(&indices, values.cast::<u8>())?;
                sums.map(|sum| sum as u8).check(&bytes, "scatter_add of bytes".into()).await?;
            }

            refused(set.scatter(indices.reshape([2, count / 2])?, 1), &["scatter", "one axis"]);
            set.scatter(indices.slice(s![..0])?, 1)?;
            refused(set.scatter(indices.slice(s![..7])?, &values), &["scatter", "cannot broadcast"]);
            set.scatter(&indices * 2, &values)?;
            refused(set.read().await, &["scatter", "out of range", &rows.to_string()]);
        }
    }

    async fn bytes_that_fill_much_of_a_buffer_are_scattered() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(12));
        let (mut exact, indices) = (Host::from_fn(&[300_000], |_| rng.u8(..)), Host::from_fn(&[40_000], |_| rng.u32(..300_000)));
        let mut bytes = exact.upload(&gpu)?;
        bytes.scatter(indices.upload(&gpu)?, 7)?;
        indices.data.iter().for_each(|&at| exact.data[at as usize] = 7);
        exact.check(&bytes, "scatter".into()).await?;
    }

    async fn floats_are_added_to_their_rows_with_no_loss() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(6));
        let count = effort(30_000, 3_000_000);
        // The rows, those that get anything, and how many powers of two the numbers span between rows and within one.
        for (rows, used, between, within) in [(5000, 4000, 1, 1), (5000, 1, 1, 9), (7, 7, 180, 30), (9000, 9000, 180, 3), (3000, 3000, 1, 200)] {
            let scales: Vec<_> = (0..rows).map(|_| rng.i32(0..between) - (between + within) / 2).collect();
            let indices = Host::from_fn(&[count], |_| (rows - 1 - rng.usize(..used)) as i32);
            let mut number = |row: usize| (rng.f64() as f32 - 0.4) * 2f32.powi(scales[row] + rng.i32(0..within));
            let (start, values) = (Host::from_fn(&[rows], |at| number(at[0])), Host::from_fn(&[count], |at| number(indices.data[at[0]] as usize)));
            let mut exact: Vec<_> = start.data.iter().map(|&x| [f64::from(x), f64::from(x.abs())]).collect();
            for (&row, &x) in indices.data.iter().zip(&values.data) {
                let [sum, size] = exact[row as usize];
                exact[row as usize] = [sum + f64::from(x), size + f64::from(x.abs())];
            }
            let (start, indices, values) = (start.upload(&gpu)?, indices.upload(&gpu)?, values.upload(&gpu)?);
            let added = || {
                let mut sums = start.clone();
                sums.scatter_add(&indices, &values).map(|()| sums)
            };
            for (found, [sum, size]) in added()?.read().await?.into_iter().zip(exact) {
                assert!((f64::from(found) - sum).abs() <= 3e-7 * size, "{found}, not {sum}, of {rows} rows");
            }
            repeats(&gpu, added).await?;
        }

        let (inf, most) = (f32::INFINITY, f32::MAX);
        let values = [inf, 1.0, 2.0, -inf, -inf, 5.0, inf, 1.0, -inf, 1.0, f32::NAN, 1.0, most, most, -most, 1e8, 1.0, -1e8];
        let (mut sums, indices) = (Array::full(&gpu, [7], -0.0)?, (Array::arange(&gpu, 0, 18, 1)? / 3).eval()?);
        sums.scatter_add(&indices, Array::from_slice(&gpu, [18], &values)?)?;
        assert_eq!(format!("{:?}", sums.read().await?), format!("{:?}", [inf, -inf, f32::NAN, f32::NAN, most, 1.0, -0.0]));
        sums.scatter_add((indices + 2).eval()?, 1.0)?;
        refused(sums.read().await, &["scatter", "out of range", "7"]);
    }
}
