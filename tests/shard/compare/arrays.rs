//! Expressions, products and reductions.

use fastrand::Rng;
use lanework::prelude::*;

use super::uneven;
use crate::harness::{Outcome, floats, words};
use crate::stencil::model::assert_close;

pub async fn expressions(devices: &Devices) -> Outcome {
    let (mut rng, gpu, shape @ [height, width]) = (Rng::with_seed(1), devices.gpu(), [23, 7]);
    let slabs = uneven(&mut rng, devices, height)?;
    let (grid, row, column) = (words(&mut rng, height * width), words(&mut rng, width), words(&mut rng, height));
    let bytes: Vec<_> = grid.iter().map(|&word| (word >> 9) as u8).collect();
    let (mut a, small) = (Sharded::from_slice(&slabs, shape, &grid)?, Sharded::from_slice(&slabs, shape, &bytes)?);
    let across = Sharded::replicate(devices, &Array::from_slice(gpu, [width], &row)?).await?;
    let down = Sharded::replicate(devices, &Array::from_slice(gpu, [height, 1], &column)?).await?;

    let before = a.clone();
    let coordinate = a.coordinate(0)?;
    a.update(|a| a * 3 + &across * &down + small.cast::<u32>() * coordinate)?;
    let exact = |i: usize| {
        let (y, x) = (i / width, i % width);
        grid[i]
            .wrapping_mul(3)
            .wrapping_add(row[x].wrapping_mul(column[y]))
            .wrapping_add(u32::from(bytes[i]) * y as u32)
    };
    assert_eq!(a.read().await?, (0..grid.len()).map(exact).collect::<Vec<_>>());
    assert_eq!(before.read().await?, grid);
    for rows in [0..0, 5..6, 3..20, 22..23] {
        assert_eq!(small.read_rows(rows.clone()).await?, bytes[rows.start * width..rows.end * width]);
    }
    assert_eq!(down.read_rows(2..4).await?, column[2..4]);
    Ok(())
}

pub async fn products(devices: &Devices) -> Outcome {
    let (mut rng, [m, k, n]) = (Rng::with_seed(2), [19, 6, 5]);
    let (a, b) = (words(&mut rng, m * k), words(&mut rng, k * n));
    let left = Sharded::from_slice(&devices.slabs(m, 2)?, [m, k], &a)?;
    let right = Sharded::replicate(devices, &Array::from_slice(devices.gpu(), [k, n], &b)?).await?;
    let exact =
        |i: usize| (0..k).fold(0u32, |sum, j| sum.wrapping_add(a[i / n * k + j].wrapping_mul(b[j * n + i % n])));
    let product = left.matmul(&right)?;
    assert_eq!((product.shape(), product.read().await?), (&[m, n][..], (0..m * n).map(exact).collect()));
    Ok(())
}

/// Compares reductions along `$axes` of a sharded and a plain expression.
macro_rules! compare {
    ($sharded:expr, $plain:expr, $axes:expr, $check:ident: $($name:ident)*) => {$(
        let (found, exact) = ($sharded.sharded().along($axes).$name().await?, $plain.along($axes).$name()?);
        assert_eq!(found.shape(), exact.shape());
        $check(&found.read().await?, &exact.read().await?, &(stringify!($name), $axes));
    )*};
}

#[track_caller]
fn assert_same<T: std::fmt::Debug>(found: &[T], exact: &[T], what: &impl std::fmt::Debug) {
    assert_eq!(format!("{found:?}"), format!("{exact:?}"), "{what:?}");
}

/// A few reductions, along each of `choices`.
pub async fn reductions(devices: &Devices, choices: &[&[usize]]) -> Outcome {
    let (a, plain) = operands(devices, false)?;
    for &axes in choices {
        compare!(a, plain, axes, assert_close: sum);
        compare!(a, plain, axes, assert_same: argmax);
    }
    let bits = async || Ok::<_, lanework::Error>(a.sum().await?.item().await?.to_bits());
    assert_eq!(bits().await?, bits().await?);
    Ok(())
}

/// The same numbers twice, with many ties.
fn operands(devices: &Devices, with_nan: bool) -> Result<(Sharded<f32>, Array<f32>), lanework::Error> {
    let (mut rng, shape) = (Rng::with_seed(3), [13, 4]);
    let mut host: Vec<_> = floats(&mut rng, 52).iter().map(|x| 1.0 + (x * 3.0).round() / 8.0).collect();
    if with_nan {
        [host[21], host[45]] = [f32::NAN; 2];
    }
    let sharded = Sharded::from_slice(&uneven(&mut rng, devices, shape[0])?, shape, &host)?;
    Ok((sharded, Array::from_slice(devices.gpu(), shape, &host)?))
}

#[allow(dead_code, reason = "MPI adds nothing to it")]
pub async fn all_reductions(devices: &Devices, choices: &[&[usize]]) -> Outcome {
    let [(a, plain), (holed, plain_holed)] = [operands(devices, false)?, operands(devices, true)?];
    for &axes in choices {
        compare!(a, plain, axes, assert_close: sum product mean variance std norm);
        compare!(holed, plain_holed, axes, assert_same: min max argmin argmax);
        compare!(a, plain, axes, assert_same: argmin argmax);
        compare!(a.less(1.3), plain.less(1.3), axes, assert_same: any all);

        let (found, exact) = (a.along(axes).keep_dims().ddof(1), plain.along(axes).keep_dims().ddof(1).variance()?);
        let found = found.variance().await?;
        assert_eq!(found.shape(), exact.shape());
        assert_close(&found.read().await?, &exact.read().await?, &axes);
        let found = a.along(axes).dot(&a).await?.read().await?;
        assert_close(&found, &plain.along(axes).dot(&plain)?.read().await?, &axes);
    }
    Ok(())
}
