//! Ranges, copies and fills at any byte.

use std::fmt::Debug;

use fastrand::Rng;
use lanework::Pod;
use lanework::prelude::*;

use crate::harness::{Outcome, open, open_fillable, open_small, refused};

fn draw<T: Pod>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    rng.fill(bytemuck::cast_slice_mut(&mut values));
    values
}

/// Writes, fills, copies and reads random ranges, and compares the whole buffer with a `Vec` after each.
async fn ranges<T: Pod + PartialEq + Debug + Send>(gpu: &Gpu, rng: &mut Rng, len: usize, rounds: usize) -> Outcome {
    let (mut host, other) = (draw::<T>(rng, len), draw::<T>(rng, len));
    let (mut buffer, source) = (gpu.upload(&host)?, gpu.upload(&other)?);
    let (mut parts, mut reads, mut expected) = (vec![Vec::new(); rounds], Vec::new(), Vec::new());
    for (round, part) in parts.iter_mut().enumerate() {
        let count = if rng.bool() { rng.usize(0..=len.min(9)) } else { rng.usize(0..=len) };
        let [start, from] = [0; 2].map(|_| if rng.u8(..4) == 0 { len - count } else { rng.usize(0..=len - count) });
        let (range, mut target) = (start..start + count, buffer.slice_mut(start..start + count)?);
        match round % 4 {
            0 => {
                host[range.clone()].copy_from_slice(&draw(rng, count));
                target.write(&host[range.clone()])?;
            }
            1 | 2 => {
                let value = if round % 4 == 1 { draw(rng, 1)[0] } else { T::zeroed() };
                host[range.clone()].fill(value);
                target.fill(value)?;
            }
            _ => {
                host[range.clone()].copy_from_slice(&other[from..from + count]);
                target.copy_from(source.slice(from..from + count)?)?;
            }
        }
        part.resize(count, T::zeroed());
        reads.push((buffer.read(), buffer.slice(from..from + count)?.read_into(part)));
        expected.push((host.clone(), range, from..from + count));
    }
    let mut wholes = Vec::new();
    for (whole, into) in reads {
        into.await?;
        wholes.push(whole.await?);
    }
    for (round, (host, written, read)) in expected.into_iter().enumerate() {
        assert!(wholes[round] == host && parts[round] == host[read], "round {round} on {written:?} of {len}");
    }
    Ok(())
}

gpu_tests! {
    async fn ranges_are_exact_and_leave_their_neighbours_alone() {
        let mut rng = Rng::with_seed(1);
        for gpu in [open().await?, open_small().await?] {
            for len in [0, 1, 7, 301, 90_001] {
                ranges::<u8>(&gpu, &mut rng, len, 60).await?;
                ranges::<u16>(&gpu, &mut rng, len, 20).await?;
                ranges::<[u8; 3]>(&gpu, &mut rng, len, 20).await?;
                ranges::<u64>(&gpu, &mut rng, len, 12).await?;
            }
            ranges::<[u8; 1001]>(&gpu, &mut rng, 50, 12).await?;
        }
    }

    async fn ranges_of_many_chunks_are_exact() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let mut host = draw::<u8>(&mut rng, (75 << 20) + 2);
        let mut buffer = gpu.upload(&host)?;
        let range = 3..host.len() - 5;
        rng.fill(&mut host[range.clone()]);
        buffer.slice_mut(range.clone())?.write(&host[range])?;
        assert!(buffer.slice(1..)?.read().await? == host[1..]);
        assert!(buffer.slice(2..9 << 20)?.to_buffer()?.read().await? == host[2..9 << 20]);
    }

    async fn a_loop_of_large_uploads_holds_little_staging() {
        let (gpu, host) = (open().await?, vec![7u8; 64 << 20]);
        for _ in 0..8 {
            drop(gpu.upload(&host)?);
            gpu.ready().await?;
            assert!(gpu.stats().staging_bytes < 200 << 20, "{:?}", gpu.stats());
        }
    }

    async fn a_read_of_more_chunks_than_it_stages_keeps_its_moment() {
        let gpu = open_fillable().await?;
        let len = gpu.capabilities().max_buffer_bytes().min(130 << 20) as usize / 4;
        let mut buffer = gpu.zeros::<u32>(len)?;
        buffer.slice_mut(len - 1..)?.fill(5)?;
        let read = buffer.read();
        buffer.fill(6)?;
        let host = read.await?;
        assert!(host[..len - 1].iter().all(|&word| word == 0) && host[len - 1] == 5);
    }

    async fn the_far_end_of_the_largest_buffer_is_reached() {
        let gpu = open_fillable().await?;
        let len = gpu.capabilities().max_buffer_bytes() as usize;
        let mut buffer = gpu.zeros::<u8>(len)?;
        buffer.slice_mut(len - 7..len - 1)?.fill(5)?;
        buffer.slice_mut(len - 3..len - 2)?.write(&[9])?;
        assert_eq!(buffer.slice(len - 9..)?.read().await?, [0, 0, 5, 5, 5, 5, 9, 5, 0]);
        assert_eq!(buffer.slice(..9)?.read().await?, [0; 9]);
    }

    async fn many_small_transfers_share_submissions_and_staging() {
        let gpu = open().await?;
        let reads: Vec<_> = (0..1000u32).map(|i| gpu.upload(&[i; 10]).map(|buffer| buffer.read())).collect::<Result<_, _>>()?;
        for (i, read) in reads.into_iter().enumerate().rev() {
            assert_eq!(read.await?, [i as u32; 10]);
        }
        assert!(gpu.stats().submissions < 500 && gpu.stats().staging_bytes < 1 << 20, "{:?}", gpu.stats());
    }

    async fn wrong_ranges_are_refused_and_lose_nothing() {
        let gpu = open().await?;
        let mut buffer = gpu.upload(&[1u32, 2, 3])?;
        refused(buffer.slice(2..4), &["2..4", "3 elements"]);
        refused(buffer.slice(4..), &["4..3"]);
        refused(buffer.slice_mut(..=usize::MAX), &["3 elements"]);
        refused(buffer.slice_mut(1..)?.write(&[0; 3]), &["3 elements", "of 2"]);
        refused(buffer.read_into(&mut [0; 2]).await, &["read_into", "2 elements"]);
        refused(buffer.copy_from(&gpu.zeros(4)?), &["copy_from", "4 elements"]);
        refused(buffer.copy_from(&open().await?.zeros(3)?), &["another device"]);
        assert_eq!(buffer.slice(1..)?.slice(1..=1)?.read().await?, [3]);
        assert_eq!(buffer.read().await?, [1, 2, 3]);
    }
}
