//! Counting into bins.

use compute_core::plan::{Plan, Shader, Source};
use compute_core::{Error, Gpu, Result, Storage};

use super::Side;
use crate::access::{self, Access, Bindings, Buffers, Fused, RUN_COST, Space};
use crate::dispatch::{Unrolling, spread, workgroup_size};
use crate::element::Type;
use crate::expr::node::{Checked, Term};
use crate::map::fuse_cheap;
use crate::template::{context, render};
use crate::view::{View, checked_coordinate, len};
use crate::{Array, Element, Expr, Integer, Number, Ordered};

/// The words of workgroup memory to count in, for few bins and for many. Few leave room for copies.
const ROOMS: [u32; 2] = [2048, 8192];
const MAX_COPIES: u32 = 32;

/// Enough to keep memory busy.
const LANES_TO_A_CORE: u32 = 4096;

/// Some software drivers cut a long loop short.
const MAX_TURNS: u32 = 4096;

/// The most elements that are counted. A kernel numbers them in 32 bits.
const MAX_COUNT: u64 = 4_000_000_000;

impl<T: Integer> Expr<T> {
    /// How often each number from 0 to below `bins` occurs. Any other is an error when the result is read.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let rolls = Array::from_slice(&gpu, [4], &[2u8, 0, 2, 3])?;
    /// assert_eq!(rolls.bincount(5)?.read().wait()?, [1, 0, 2, 1, 0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn bincount(&self, bins: usize) -> Result<Array<u32>> {
        if bins == 0 {
            return Err(Error::Invalid("bincount: there are no bins".into()));
        }
        if T::TYPE == Type::U8 && bins >= 256 {
            return count("bincount", self.cast::<u32>().node, bins);
        }
        count("bincount", checked_coordinate(Checked::Bin, self.node.clone(), bins), bins)
    }
}

impl<T: Number + Ordered + PartialOrd> Expr<T> {
    /// How many elements lie in each bin between two `edges`, which must rise. A bin holds its lower edge, and the last
    /// its upper one too. Elements outside, and NaN, are not counted.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let x = Array::from_slice(&gpu, [5], &[0.5f32, 1.0, 3.0, 2.0, 9.0])?;
    /// assert_eq!(x.histogram(&[0.0, 1.0, 3.0])?.read().wait()?, [1, 3]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn histogram(&self, edges: &[T]) -> Result<Array<u32>> {
        let [_, .., last] = *edges else {
            return Err(Error::Invalid(format!("histogram: {} edges make no bin", edges.len())));
        };
        if let Some(pair) = edges.windows(2).find(|pair| !pair[0].lt(&pair[1])) {
            return Err(Error::Invalid(format!(
                "histogram: the edges must rise, but {:?} is followed by {:?}",
                pair[0], pair[1]
            )));
        }
        let bins = edges.len() - 1;
        let lower = Array::from_slice(self.place("histogram")?.0, [bins], &edges[..bins])?;
        // Below the first edge, this wraps to a bin that does not exist.
        let bin =
            |x: &Self| Ok::<_, Error>(x.less_equal(last).select(lower.searchsorted(x, Side::Right)? - 1, u32::MAX));
        if T::TYPE != Type::U8 {
            return count("histogram", bin(&Self::new(self.stored()))?.node, bins);
        }
        // Bytes are counted as they are, and only the 256 counts are sorted into the bins.
        let [byte] = Expr::coordinates(lower.gpu(), [256])?;
        let [which, _] = Expr::coordinates(lower.gpu(), [bins, 1])?;
        bin(&byte.cast())?.equal(which).select(count("histogram", self.cast::<u32>().node, 256)?, 0).along([1]).sum()
    }
}

/// Counts the `u32` values of `root` that are below `bins`.
fn count(operation: &'static str, root: Term, bins: usize) -> Result<Array<u32>> {
    let (fused, bindings) = fuse_cheap(operation, &[root], 1, RUN_COST)?;
    let mut counts = Type::U32.allocate(&bindings.gpu, operation, &[bins])?;
    Job { operation, fused, bins: bins as u32, join: Join::Add }.run(&bindings, &mut counts)?;
    Ok(Array::new(View::dense(counts, Type::U32, &[bins])))
}

/// What a bin makes of its weights.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Join {
    Add,
    /// As unsigned numbers.
    Max,
}

/// Joins the second of `roots` to the element of `target` that the first numbers. Those are 32-bit integers.
pub(super) fn join_at<T: Element>(
    operation: &'static str,
    join: Join,
    target: &mut Array<T>,
    roots: [Term; 2],
) -> Result<()> {
    let (fused, bindings) = fuse_cheap(operation, &roots, 1, RUN_COST)?;
    let job = Job { operation, fused, bins: target.len() as u32, join };
    job.run(&bindings, target.for_update(operation, &bindings.gpu)?)
}

/// The code gives each element's bin. If it gives a weight too, the bins keep what they held.
#[derive(Hash)]
struct Job {
    operation: &'static str,
    fused: Fused,
    bins: u32,
    join: Join,
}

#[derive(Hash)]
struct CountShader {
    access: Access,
    join: Join,
    /// It is 0 if the bins do not fit workgroup memory.
    room: u32,
    in_flight: u32,
    workgroup_size: u32,
}

impl Source for CountShader {
    const LABEL: &str = "bincount";

    fn wgsl(&self) -> Result<String> {
        let Self { room, in_flight, workgroup_size, .. } = *self;
        let adds = self.join == Join::Add;
        render("bins/count.wgsl", context! { adds, room, in_flight, workgroup_size, ..self.access.context(1)? })
    }
}

impl Job {
    fn run(&self, bindings: &Bindings, counts: &mut Storage) -> Result<()> {
        let (gpu, operation, count) = (&bindings.gpu, self.operation, len(&self.fused.shape));
        if count > MAX_COUNT {
            return Err(Error::Limit(format!("{operation}: {count} elements, past the limit of {MAX_COUNT}")));
        }
        bindings.run(&gpu.program(self, |_| self.plan(gpu))?, &mut [counts])
    }

    fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (Self { operation, fused, bins, join }, capabilities) = (self, gpu.capabilities());
        let Fused { code, shape, leaves, .. } = fused;
        code.check(gpu, operation)?;
        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let (bytes, count, is_weighted) = (u64::from(*bins) * 4, len(shape) as u32, code.outputs.len() == 2);
        let counts = if is_weighted { buffers.plan.update(bytes) } else { buffers.plan.output(bytes) };
        if !is_weighted {
            buffers.plan.zero(counts);
        }
        if count == 0 {
            return Ok(buffers.plan.build());
        }
        let space = Space::new(shape, &[], &(0..shape.len()).collect::<Vec<_>>(), leaves, &[]);
        let unrolls = Unrolling::of(capabilities) == Unrolling::Full;
        let width = space.width(code.cost(), if unrolls { u32::MAX } else { 4 });
        let (access, bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), width)?;

        let most = capabilities.limits.max_compute_workgroup_storage_size / 4;
        let room = ROOMS.into_iter().map(|room| room.min(most)).find(|room| room >= bins).unwrap_or(0);
        let copies = 1 << (room / bins).clamp(1, MAX_COPIES).ilog2();
        let in_flight = if unrolls && code.cost().saturating_mul(2 * width) <= RUN_COST { 2 } else { 1 };
        // A core holds only so much workgroup memory, so more of it needs more lanes.
        let lanes = workgroup_size(capabilities, (room / 8).max(256), 1);
        let tiles = count.div_ceil(width * in_flight * lanes);
        // A workgroup counts at least as many elements as it has words to clear and to add up.
        let least = room.div_ceil(width * in_flight * lanes).max(1);
        let turns = tiles.div_ceil(capabilities.cores() * LANES_TO_A_CORE / lanes).max(least).min(MAX_TURNS).min(tiles);
        let shader = Shader::new(CountShader { access, join: *join, room, in_flight, workgroup_size: lanes });
        let mut one = bound.step(shader, &[count, *bins, turns, copies], (lanes * in_flight * turns).into());
        one.writes.push(counts);
        buffers.plan.repeat(1, spread(capabilities, &one, tiles.div_ceil(turns)));
        // SAFETY: runs are clamped before they are loaded, and a bin is checked before it is counted. The loops count to
        // parameters, and the copies of all bins fit the workgroup memory that is cleared first.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
