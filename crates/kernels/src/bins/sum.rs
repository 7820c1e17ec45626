//! Adding `f32` to bins with integer atomics. The shaders' side of this starts at `shaders/bins/fixed.wgsl`.

use compute_core::plan::{Plan, Shader, Source, Step, Word, Work};
use compute_core::wgpu::Features;
use compute_core::{Capabilities, Gpu, Result};

use crate::access::{self, Access, Buffers, Fused, RUN_COST, Space, complaint};
use crate::dispatch::{spread, workgroup_size};
use crate::expr::node::Term;
use crate::map::fuse_cheap;
use crate::template::{context, render};
use crate::view::len;
use crate::{Array, Element};

/// So few bins cost less than a sort does, however few of them get a number.
const FEW_BINS: usize = 1 << 16;

/// The most bins that a workgroup has sums of its own for. Each takes four words.
const SLOTS: u32 = 1024;

/// Each has its slots to clear and to hand on, and this many, of so many lanes, keep the atomics busy.
const GROUPS_TO_A_CORE: u32 = 4;
const LANES: u32 = 512;

/// The bins that a lane clears or rounds.
const HELD: u32 = 4;

/// Some software drivers cut a long loop short.
const TURNS: std::ops::RangeInclusive<u32> = 2..=4096;

/// Of the two buffers that hold the sums.
fn scratch_bytes(bins: u64) -> [u64; 2] {
    let bins = bins.next_multiple_of(HELD.into());
    [16 + 12 * bins, 16 * bins]
}

/// Whether `count` numbers are worth the scratch that so many `bins` take, and each fits a buffer.
pub(super) fn suits(capabilities: &Capabilities, bins: usize, count: usize) -> bool {
    let bytes = scratch_bytes(bins as u64).into_iter().fold((count as u64).saturating_mul(4), u64::max);
    bins <= count.max(FEW_BINS) && bytes <= capabilities.max_buffer_bytes()
}

/// Adds the `f32` whose bits are the second of `roots` to the element of `target` that the first numbers. There must be one.
pub(super) fn sum_at<T: Element>(operation: &'static str, target: &mut Array<T>, roots: [Term; 2]) -> Result<()> {
    let (fused, bindings) = fuse_cheap(operation, &roots, 2, RUN_COST)?;
    let (gpu, job) = (&bindings.gpu, Job { operation, fused, bins: target.len() as u32 });
    bindings.update(operation, &gpu.program(&job, |_| job.plan(gpu))?, target)
}

#[derive(Hash)]
struct Job {
    operation: &'static str,
    fused: Fused,
    bins: u32,
}

/// With no access, the kernel that clears the sums and rounds them.
#[derive(Hash)]
struct SumShader {
    access: Option<Access>,
    slots: u32,
    /// Whether the device has atomics of 64 bits.
    is_wide: bool,
    workgroup_size: u32,
}

impl Source for SumShader {
    const LABEL: &str = "scatter_add";

    fn wgsl(&self) -> Result<String> {
        let Self { slots, is_wide, workgroup_size, .. } = *self;
        match &self.access {
            Some(access) => render("bins/sum.wgsl", context! { slots, is_wide, workgroup_size, ..access.context(1)? }),
            None => render("bins/total.wgsl", context! { is_wide, workgroup_size }),
        }
    }
}

impl Job {
    fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        let (&Self { operation, ref fused, bins }, capabilities) = (self, gpu.capabilities());
        let Fused { code, shape, leaves, .. } = fused;
        code.check(gpu, operation)?;
        let mut buffers = Buffers::reading(operation, capabilities, fused);
        let totals = buffers.plan.update(4 * u64::from(bins));
        let [sums, uppers] = scratch_bytes(bins.into()).map(|bytes| buffers.plan.scratch(bytes));
        let status = buffers.plan.status(complaint::of(code));
        buffers.plan.zero_in_first_step(status);
        let space = Space::new(shape, &[], &(0..shape.len()).collect::<Vec<_>>(), leaves, &[]);
        let (access, bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), 1)?;

        let (count, lanes) = (len(shape) as u32, workgroup_size(capabilities, LANES, 1));
        let rounders = lanes.min(256);
        let slots = SLOTS.min(capabilities.limits.max_compute_workgroup_storage_size / 16 - 4);
        let turns = count.div_ceil(capabilities.cores() * GROUPS_TO_A_CORE * lanes).clamp(*TURNS.start(), *TURNS.end());
        let is_wide = capabilities.features.contains(Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_ALL_OPS);
        let shader = |access, workgroup_size| Shader::new(SumShader { access, slots, is_wide, workgroup_size });
        let each_bin = |clears: bool| {
            let one = Step {
                shader: shader(None, rounders),
                params: [bins, clears.into()].map(Word::Fixed).into(),
                reads: Vec::new(),
                writes: vec![totals, sums, uppers, status],
                grid: [1; 3],
                work: Work { bytes: 16, operations: 30 }.times((rounders * HELD).into()),
            };
            spread(capabilities, &one, bins.div_ceil(rounders * HELD))
        };
        let each_number = |takes_outliers: bool| {
            let own = [count, bins, turns, takes_outliers.into()];
            let mut one = bound.step(shader(Some(access.clone()), lanes), &own, (lanes * turns).into());
            one.writes.extend([sums, uppers]);
            one.work.operations += 200 * u64::from(lanes * turns);
            spread(capabilities, &one, count.div_ceil(lanes * turns))
        };
        buffers.plan.repeat(1, [each_bin(true), each_number(false), each_number(true), each_bin(false)].concat());
        // SAFETY: positions are checked before they are loaded, and bins are checked or clamped. The loops count up to
        // bounds, and workgroup memory is written a barrier before it is used.
        Ok(unsafe { access::finish(buffers.plan, code) })
    }
}
