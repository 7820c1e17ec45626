//! Uploads, reads, the pool and program order.

use fastrand::Rng;
use lanework::Error;
use lanework::prelude::*;

use crate::harness::{open, open_fillable, open_small, refused, words};

gpu_tests! {
    async fn bytes_of_any_length_come_back_exactly() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        let around = |len: usize| len - 5..len + 5;
        for len in (0..20).chain(around(256)).chain(around(32 << 10)).chain([(16 << 20) - 1, (16 << 20) + 1, (80 << 20) + 3]) {
            let mut data = vec![0u8; len];
            rng.fill(&mut data);
            assert!(gpu.upload(&data)?.read().await? == data, "{len} bytes");
        }
        let triples: Vec<[u16; 3]> = (0..3_000_001).map(|_| [rng.u16(..), rng.u16(..), rng.u16(..)]).collect();
        assert!(gpu.upload(&triples)?.read().await? == triples);
    }

    async fn zeros_are_zeros_in_memory_that_held_ones() {
        let gpu = open().await?;
        for len in [1, 3, 1000, 100_001] {
            drop(gpu.upload(&vec![255u8; len])?);
            let allocated = gpu.stats().allocated_bytes;
            assert_eq!(gpu.zeros::<u8>(len)?.read().await?, vec![0; len]);
            assert_eq!(gpu.stats().allocated_bytes, allocated, "the memory should have been reused");
        }
    }

    async fn an_input_may_be_dropped_while_its_kernel_is_queued() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        for len in [100, 100_000] {
            let (first, second) = (words(&mut rng, len), words(&mut rng, len));
            let doubled = (Array::from_slice(&gpu, [len], &first)? * 2).eval()?;
            let newcomer = gpu.upload(&second)?;
            assert_eq!(doubled.read().await?, first.iter().map(|x| x.wrapping_mul(2)).collect::<Vec<_>>());
            assert_eq!(newcomer.read().await?, second);
        }
    }

    async fn launches_and_writes_keep_program_order() {
        let gpu = open().await?;
        let add = VectorAdd::builder().build(&gpu)?;
        for len in [10, 50_000] {
            let (mut input, mut sums) = (gpu.zeros(len)?, Vec::new());
            for round in 1..=20u32 {
                input.write(&vec![round; len])?;
                let mut sum = gpu.empty(len)?;
                add.run(&input, &input, &mut sum)?;
                sums.push(sum);
            }
            for (sum, round) in sums.iter().zip(1..) {
                assert_eq!(sum.read().await?, vec![2 * round; len]);
            }
        }
    }

    async fn a_read_sees_the_buffer_as_it_was_when_it_began() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        for len in [4, 100_000, 20 << 20] {
            let (old, new) = (words(&mut rng, len), words(&mut rng, len));
            let mut buffer = gpu.upload(&old)?;
            let before = buffer.read();
            buffer.write(&new)?;
            let after = buffer.read();
            drop(buffer);
            drop(gpu.zeros::<u32>(len)?);
            assert!(after.await? == new && before.await? == old, "{len} words");
        }
    }

    async fn a_read_outlives_every_other_handle() {
        let read = open().await?.upload(&[1.5f32, 2.5])?.read();
        assert_eq!(read.await?, [1.5, 2.5]);
    }

    async fn wrong_lengths_and_sizes_are_refused_and_lose_nothing() {
        let gpu = open_small().await?;
        let mut buffer = gpu.upload(&[1, 2, 3])?;
        refused(buffer.write(&[9, 9]), &["2 elements", "of 3"]);
        assert_eq!(buffer.read().await?, [1, 2, 3]);
        refused(Array::from_slice(&gpu, [2, 3], &[0u32; 5]), &["5 elements", "[2, 3]", "6"]);
        refused(Array::from_buffer([4], buffer), &["3 elements", "[4]"]);
        refused(gpu.upload(&vec![0f32; 300_000]), &["1200000 bytes", "1048576"]);
        for len in [1 << 29, (1 << 30) + 1, usize::MAX / 4 + 2, usize::MAX] {
            assert!(matches!(refused(gpu.zeros::<f32>(len), &[&len.to_string(), "limit"]), Error::Limit(_)));
        }
        refused(Array::<f32>::zeros(&gpu, [1 << 16; 4]), &["[65536, 65536, 65536, 65536]", "limit"]);
        refused(Array::<f32>::zeros(&gpu, [usize::MAX; 5]), &["limit"]);
        assert_eq!(Array::<i32>::zeros(&gpu, [1 << 20, 1 << 20, 0])?.read().await?, [0; 0]);
    }

    async fn the_largest_array_works_and_one_more_element_is_refused() {
        let gpu = open_fillable().await?;
        let len = gpu.capabilities().max_buffer_bytes() as usize / 4;
        refused(Array::<u32>::zeros(&gpu, [len + 1]), &["limit"]);
        let mut host = vec![0u32; len];
        let marks = [0, len / 2 - 1, len / 2, len - 1];
        marks.into_iter().for_each(|i| host[i] = i as u32 + 1);
        let next = (Array::from_slice(&gpu, [len], &host)? + 1).eval()?.read().await?;
        assert!(host.iter().map(|x| x + 1).eq(next));
    }

    async fn a_loop_that_never_reads_holds_its_memory_flat() {
        let gpu = open().await?;
        let one = Array::from_slice(&gpu, [16], &[1u32; 16])?;
        let mut count = one.clone();
        for round in 1..100_000 {
            count = (&count + &one).eval()?;
            drop(gpu.upload(&[round; 8])?);
            if round % 100 == 0 {
                drop(gpu.upload(&[round; 20_000])?);
                gpu.ready().await?;
                let stats = gpu.stats();
                assert!(stats.allocated_bytes < 1 << 20 && stats.staging_bytes < 8 << 20, "{stats:?}");
            }
        }
        assert_eq!(count.read().await?, [100_000; 16]);
        assert!(gpu.stats().submissions < 50_000, "calls should share submissions");
    }

    async fn reads_that_are_dropped_unfinished_hold_no_memory() {
        let gpu = open().await?;
        let (small, large) = (gpu.upload(&[3u32; 100])?, gpu.upload(&[4u32; 50_000])?);
        for _ in 0..10_000 {
            drop((small.read(), large.read()));
            gpu.ready().await?;
            assert!(gpu.stats().staging_bytes < 160 << 20, "{:?}", gpu.stats());
        }
        assert_eq!(large.read().await?, [4; 50_000]);
    }

    async fn ever_new_sizes_do_not_pile_up_in_the_pool() {
        let gpu = open().await?;
        for len in (1..=100).map(|i| i * 100_000) {
            drop(gpu.zeros::<u32>(len)?);
            gpu.ready().await?;
            assert!(gpu.stats().allocated_bytes < 5 * (4 * len as u64).max(16 << 20), "{:?}", gpu.stats());
        }
        assert_eq!(gpu.stats().used_bytes, 0);
    }

    async fn sizes_that_keep_changing_come_to_share_their_memory() {
        let (gpu, mut rng, mut changes) = (open().await?, Rng::with_seed(9), 0);
        let _inputs = gpu.empty::<u8>(24 << 20)?;
        for _ in 0..300 {
            let (len, before) = (rng.usize(4 << 20..12 << 20), gpu.stats());
            let result = gpu.empty::<u8>(len)?;
            changes += u32::from(gpu.stats().allocated_bytes != before.allocated_bytes);
            assert!(result.len() == len && gpu.stats().used_bytes - before.used_bytes <= 2 * len as u64);
        }
        assert!(changes < 50, "{changes} of 300 buffers were new");
    }
}
