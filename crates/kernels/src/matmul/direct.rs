//! The kernel that gives each sum to a team of invocations, `shaders/matmul/direct.wgsl`.

use compute_core::plan::Source;
use compute_core::{Capabilities, Result};

use super::job::Job;
use super::loader::{Reader, quad_width};
use super::variant::Variant;
use crate::template::{context, render};

/// The loads of each operand that an invocation has in flight.
const UNROLL: u32 = 4;

/// How a workgroup's invocations form teams.
#[derive(Clone, Copy, Debug)]
pub(super) struct Teams {
    pub invocations: u32,
    pub members: u32,
    /// Whether a team's members are neighbours. If not, the same members of all teams are.
    pub adjoin: bool,
    pub readers: [Reader; 2],
}

impl Teams {
    /// Teams of one, laid out so that neighbours read neighbouring elements of the larger operand.
    pub fn new(job: &Job, capabilities: &Capabilities) -> Self {
        let room = capabilities.limits.max_compute_workgroup_storage_size / job.sum().size();
        let invocations = 1 << capabilities.max_workgroup_size().min(room).clamp(16, 256).ilog2();
        let in_quads = [&job.a, &job.b].iter().all(|operand| operand.has_runs(4, true));
        let width = if in_quads { quad_width(job.ty) } else { 1 };
        let adjoin = if job.m >= job.n { job.a.lies_along_k() } else { job.b.lies_along_k() };
        Self {
            invocations,
            members: 1,
            adjoin,
            readers: [&job.a, &job.b].map(|operand| Reader::new(operand, width, true)),
        }
    }

    /// The sums of one workgroup.
    pub fn count(self) -> u32 {
        self.invocations / self.members
    }

    /// From one member to the next.
    pub fn stride(self) -> u32 {
        if self.adjoin { 1 } else { self.count() }
    }

    /// How much of the inner dimension a team takes in one turn.
    pub fn turn(self) -> u32 {
        self.members * self.readers[0].width
    }
}

#[derive(Hash)]
pub(super) struct Direct {
    pub invocations: u32,
    pub a: Reader,
    /// Without one, the kernel adds up the lines of A.
    pub b: Option<Reader>,
    pub variant: Variant,
}

impl Source for Direct {
    const LABEL: &str = "matmul by teams";

    fn wgsl(&self) -> Result<String> {
        let (a, b) = (self.a.context("a"), self.b.map(|b| b.context("b")));
        let variant = self.variant.context(1 + usize::from(self.b.is_some()))?;
        render("matmul/direct.wgsl", context! { a, b, invocations => self.invocations, unroll => UNROLL, ..variant })
    }
}
