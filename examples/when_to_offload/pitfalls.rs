//! What divergent branches and uncoalesced loads cost. Each pair of launches does the same work in another order.

use anyhow::{Result, ensure};
use lanework::include_kernel;
use lanework::plan::Work;
use lanework::prelude::*;

use crate::{is_software, on_gpu};

/// Wider than any subgroup.
const TOGETHER: u32 = 256;
const ROUNDS: u32 = 256;

/// The words between neighbouring lanes' loads: more than a cache line. It is odd, so every word is still read once.
const STRIDE: u32 = 1021;

/// A line about each.
pub fn measure(gpu: &Gpu) -> Result<[String; 2]> {
    let (len, launches) = if is_software(gpu) { (1 << 16, 1) } else { (1 << 25, 10) };
    let host: Vec<u32> = (0..len as u32).collect();
    let (before, mut after) = (gpu.upload(&host)?, gpu.empty::<u32>(len)?);
    let mut time = |entry: &str, spacing: u32, operations: u32, exact: &dyn Fn(u32) -> u32| {
        let _scope = gpu.scope(format_args!("{entry}, {spacing} apart"));
        let kernel =
            include_kernel!("pitfalls.wgsl").entry_point(entry).label(entry).constant("ROUNDS", ROUNDS).build(gpu)?;
        let work = Work { bytes: 8, operations: operations.into() }.times(len as u64);
        let seconds = on_gpu(gpu, || {
            for _ in 0..launches {
                kernel
                    .args()
                    .input("before", &before)
                    .output("after", &mut after)
                    .value("spacing", spacing)
                    .work(work)
                    .launch(len)?;
            }
            gpu.finish().wait()
        })?;
        let is_right = (0..).zip(after.read().wait()?).step_by(997).all(|(i, found)| found == exact(i));
        ensure!(is_right, "`{entry}` is wrong");
        Ok(seconds / f64::from(launches))
    };

    let mut branch = |run: u32| {
        let exact = |i: u32| match i / run % 2 {
            0 => (0..ROUNDS).fold(i, |word, _| word.wrapping_mul(1_664_525).wrapping_add(word >> 15)),
            _ => (0..ROUNDS).fold(i, |word, _| word.wrapping_mul(word >> 13).wrapping_add(1_013_904_223)),
        };
        time("branch", run, 3 * ROUNDS, &exact)
    };
    let (together, divergent) = (branch(TOGETHER)?, branch(1)?);
    let mut gather = |stride: u32| time("gather", stride, 0, &|i| i.wrapping_mul(stride) % len as u32);
    let (coalesced, scattered) = (gather(1)?, gather(STRIDE)?);

    let line = |what: &str, slow: f64, fast: f64| {
        format!("{what} take {:.1} times as long: {:.3} ms against {:.3}", slow / fast, slow * 1e3, fast * 1e3)
    };
    Ok([
        line("Two branches on which neighbouring lanes disagree", divergent, together),
        line(&format!("Loads that are {STRIDE} words apart"), scattered, coalesced),
    ])
}
