//! Scans, sorts, compaction and histograms.

use anyhow::Result;
use lanework::{Array, Gpu};

use crate::arrays::reference::{check_close, check_equal};
use crate::case::{Area, Measurement};
use crate::common::{checked, input, integers, len_that_fits, random_bytes};
use crate::timing;

pub(crate) const CASES: Area = Area {
    named: &[
        ("cumsum_u32", |gpu| Box::pin(cumsum_u32(gpu, 1 << 26))),
        ("cumsum_f32", |gpu| Box::pin(cumsum_f32(gpu, 1 << 26))),
        ("sort", |gpu| Box::pin(sort(gpu, 1 << 26))),
        ("sort_pairs", |gpu| Box::pin(sort_pairs(gpu, 1 << 26))),
        ("sort_rows", |gpu| Box::pin(sort_rows(gpu, [65_536, 1024]))),
        ("compact", |gpu| Box::pin(compact(gpu, 1 << 26))),
        ("histogram", |gpu| Box::pin(histogram(gpu, 1 << 28))),
    ],
    sized: &[
        ("cumsum_u32:N", |gpu, sizes| Box::pin(cumsum_u32(gpu, sizes[0]))),
        ("cumsum_f32:N", |gpu, sizes| Box::pin(cumsum_f32(gpu, sizes[0]))),
        ("sort:N", |gpu, sizes| Box::pin(sort(gpu, sizes[0]))),
        ("sort_pairs:N", |gpu, sizes| Box::pin(sort_pairs(gpu, sizes[0]))),
        ("sort_rows:HxW", |gpu, sizes| Box::pin(sort_rows(gpu, [sizes[0], sizes[1]]))),
        ("compact:N", |gpu, sizes| Box::pin(compact(gpu, sizes[0]))),
        ("histogram:N", |gpu, sizes| Box::pin(histogram(gpu, sizes[0]))),
    ],
};

fn rate(seconds: f64, len: usize) -> Measurement {
    Measurement::per_second(seconds, 1e-9 * len as f64, "Gelement/s")
}

async fn cumsum_u32(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let (host, a) = integers(gpu, len, .., 1)?;
    let exact = host.iter().scan(0u32, |sum, &x| {
        *sum = sum.wrapping_add(x);
        Some(*sum)
    });
    Ok(rate(checked(gpu, || a.cumsum(0), |found| check_equal(found, exact)).await?, len))
}

async fn cumsum_f32(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((host, a), mut sum) = (input(gpu, &[len], 1)?, 0.0);
    let exact = host.iter().map(|&x| {
        sum += f64::from(x);
        sum
    });
    Ok(rate(checked(gpu, || a.cumsum(0), |found| check_close(found, exact, 4e-6 * (len as f64).sqrt())).await?, len))
}

async fn sort(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let (mut host, a) = integers(gpu, len, .., 1)?;
    host.sort_unstable();
    Ok(rate(checked(gpu, || a.sort(0), |found| check_equal(found, host)).await?, len))
}

async fn sort_pairs(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((host_keys, keys), (host_values, values)) = (integers(gpu, len, .., 1)?, integers(gpu, len, .., 2)?);
    let mut pairs: Vec<_> = host_keys.into_iter().zip(host_values).collect();
    pairs.sort_by_key(|pair| pair.0);
    let sorted = keys.sort_by_key(&values, 0)?;
    check_equal(&sorted.0.read().await?, pairs.iter().map(|pair| pair.0))?;
    check_equal(&sorted.1.read().await?, pairs.iter().map(|pair| pair.1))?;
    Ok(rate(timing::median(gpu, async || Ok(keys.sort_by_key(&values, 0).map(drop)?)).await?, len))
}

/// With each element's position, as the peer gives that too.
async fn sort_rows(gpu: &Gpu, shape: [usize; 2]) -> Result<Measurement> {
    let (host, a) = input(gpu, &shape, 1)?;
    let work = || a.sort_by_key(a.coordinate(1)?, 1);
    let mut pairs: Vec<_> = host.iter().enumerate().map(|(i, &x)| (x, (i % shape[1]) as u32)).collect();
    pairs.chunks_mut(shape[1]).for_each(|row| row.sort_by(|a, b| a.0.total_cmp(&b.0)));
    let sorted = work()?;
    check_equal(&sorted.0.read().await?, pairs.iter().map(|pair| pair.0))?;
    check_equal(&sorted.1.read().await?, pairs.iter().map(|pair| pair.1))?;
    Ok(rate(timing::median(gpu, async || Ok(work().map(drop)?)).await?, host.len()))
}

/// With the wait for the count, which the peer has too.
async fn compact(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let ((host, a), (coins, tossed)) = (input(gpu, &[len], 1)?, input(gpu, &[len], 2)?);
    let mask = tossed.less(0.0).eval()?;
    let work = async || Ok(timing::block(a.compact(&mask)?.exact()).await?);
    let exact = host.iter().zip(coins).filter(|(_, coin)| *coin < 0.0).map(|(&x, _)| x);
    let found: Result<Array<f32>> = work().await;
    check_equal(&found?.read().await?, exact)?;
    Ok(rate(timing::median(gpu, async || work().await.map(drop)).await?, len))
}

/// The slower of random and constant data.
async fn histogram(gpu: &Gpu, len: usize) -> Result<Measurement> {
    let (len, mut slowest) = (len_that_fits::<u8>(gpu, &[len])?, 0f64);
    for host in [random_bytes(len, 1), vec![77; len]] {
        let (bytes, mut counts) = (Array::from_slice(gpu, [len], &host)?, [0u32; 256]);
        host.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        slowest = slowest.max(checked(gpu, || bytes.bincount(256), |found| check_equal(found, counts)).await?);
    }
    Ok(rate(slowest, len))
}
