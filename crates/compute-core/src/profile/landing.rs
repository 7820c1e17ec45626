//! Turns the commands of a batch that has run into entries.

use super::tally::{Entry, Key, Lane, Name};
use super::{Kind, Note, Sharing};
use crate::pipeline::Checks;
use crate::plan::Work;
use crate::platform::lock;
use crate::queue::{Command, Dispatch, Grid, Times};

/// What a dispatch is for.
#[derive(Clone, Copy)]
pub(crate) struct Purpose {
    pub(super) kind: Kind,
    /// Its plan's operation, if it has one.
    pub(super) operation: &'static str,
    pub(super) work: Work,
    /// Whether its time hardly depends on its data.
    pub(super) is_steady: bool,
}

impl Purpose {
    pub fn kernel(operation: &'static str, work: Work) -> Self {
        Self { kind: Kind::Kernel, operation, work, is_steady: true }
    }

    /// A user's kernel, which may take any time if it has a loop.
    pub fn users(work: Work, has_loop: bool) -> Self {
        Self { is_steady: !has_loop, ..Self::kernel("", work) }
    }

    /// A step of a plan. One that keeps its `checks` has a user's code in it, which may take any time.
    pub fn step(operation: &'static str, work: Work, checks: Checks) -> Self {
        Self { is_steady: checks == Checks::Off, ..Self::kernel(operation, work) }
    }

    /// A kernel that only copies or fills, and reads and writes `bytes` in all.
    pub fn moving(bytes: u64) -> Self {
        Self { kind: Kind::Copy, ..Self::kernel("", Work { bytes, operations: 0 }) }
    }

    pub(super) fn of(command: &Command) -> Self {
        let (kind, operation, bytes) = match command {
            Command::Dispatch(dispatch) => return dispatch.purpose,
            Command::Clear(to) => (Kind::Copy, "clear", to.bytes),
            Command::Copy { to, .. } => (Kind::Copy, "copy", 2 * to.bytes),
            Command::Write { to, .. } => (Kind::Upload, "upload", to.bytes),
            Command::Read { from, .. } => (Kind::Download, "download", from.bytes),
            Command::Verify { status, .. } => (Kind::Download, "status word", status.bytes),
            Command::Texture { rows, .. } => (Kind::Copy, "texture", 2 * rows.bytes),
        };
        Self { kind, ..Self::kernel(operation, Work { bytes, operations: 0 }) }
    }
}

/// Records the `commands` that have `notes`: each with its index, and whether it goes on with an earlier one's call.
pub(crate) fn land(commands: &[Command], notes: &[(usize, bool, Note)], sharing: &Sharing, times: &Times) {
    let (shares, are_measured) = match &times.groups {
        Some(nanos) => sharing.share_out(nanos),
        None => (commands.iter().map(|command| Purpose::of(command).work.cost() as f64 + 1.0).collect(), Vec::new()),
    };
    let bounds = times.bounds(&shares);
    for (index, continues, Note { recorders, place, .. }) in notes {
        let (command, Purpose { kind, operation, work, .. }) = (&commands[*index], Purpose::of(&commands[*index]));
        let (label, workgroups) = match command {
            Command::Dispatch(Dispatch { pipeline, grid: Grid::Direct(grid), .. }) => {
                (Some(pipeline.label.clone()), grid.map(u64::from).iter().product())
            }
            Command::Dispatch(Dispatch { pipeline, .. }) => (Some(pipeline.label.clone()), u64::MAX),
            _ => (None, u64::MAX),
        };
        let (kind, name) = match place.hidden {
            Some(reason) if matches!(kind, Kind::Kernel | Kind::Copy) => (Kind::HiddenCopy, Name::of(reason)),
            _ => (kind, Name { operation, label }),
        };
        let mut entry = Entry {
            key: Key { path: place.path.clone(), kind, name },
            lane: Lane::Device,
            time: bounds[*index]..bounds[index + 1],
            calls: u64::from(!continues),
            work,
            is_small: false,
            is_estimate: are_measured.get(*index) != Some(&true),
        };
        for recorder in recorders.iter() {
            entry.is_small = kind == Kind::Kernel && workgroups < recorder.cores.into();
            let mut tally = lock(&recorder.tally);
            tally.is_by_host_clock |= times.is_by_host_clock;
            tally.add(&entry);
        }
    }
}
