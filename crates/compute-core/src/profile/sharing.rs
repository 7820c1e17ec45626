//! Which commands of a batch are timed together, and how they share that time.
//!
//! Marking a time holds a card up: wgpu resets a timestamp's query right before it writes it, and a device without
//! timestamps needs a submission for each mark. So short commands are timed in groups. Each kind of command is timed alone
//! at first and then every so often, and these samples divide the groups' times.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHasher};

use super::tally::Recorder;
use super::{Kind, Note, Purpose};
use crate::platform::lock;
use crate::queue::{Command, Dispatch, Grid};

/// The most commands in a group, with timestamps and without.
const GROUP_WITH_TIMESTAMPS: usize = 6;
const GROUP_WITHOUT: usize = 16;

/// A command that takes this many nanoseconds for each place in a group can afford a mark of its own.
const LONG_NANOS: f64 = 50e3;

/// So can a transfer of this many bytes.
const LONG_TRANSFER_BYTES: u64 = 1 << 20;

/// The launches of a new kind that are timed alone, and the latest samples that count.
const FIRST_SAMPLES: usize = 4;
const KEPT_SAMPLES: usize = 8;

/// Past this many kinds, all are sampled afresh.
const MAX_KINDS: usize = 4096;

/// What commands of one kind have in common.
#[derive(Clone, Copy)]
struct Likeness {
    key: u64,
    /// The same with its scope. A gather's or a scatter's time depends on its data, which may differ with that.
    scoped: u64,
    is_steady: bool,
}

impl Likeness {
    /// That of `command`, unless it is always timed alone.
    fn of(command: &Command, Note { recorders, place, .. }: &Note) -> Option<Self> {
        let Purpose { kind, operation, work, is_steady } = Purpose::of(command);
        let is_long = Kind::LINK.contains(&kind) && work.bytes >= LONG_TRANSFER_BYTES;
        if is_long || recorders.iter().any(|recorder| recorder.times_all.load(Relaxed)) {
            return None;
        }
        let mut hasher = FxHasher::default();
        (operation, work.cost()).hash(&mut hasher);
        if let Command::Dispatch(Dispatch { pipeline, grid, .. }) = command {
            let Grid::Direct(grid) = grid else { return None };
            // A plan's work says most about its launch, but a user's kernel may do anything in another scope.
            (Arc::as_ptr(pipeline), grid, operation.is_empty().then_some(&place.path)).hash(&mut hasher);
        }
        let key = hasher.finish();
        place.path.hash(&mut hasher);
        Some(Self { key, scoped: hasher.finish(), is_steady })
    }
}

/// What is known of one kind's time.
#[derive(Default)]
struct Samples {
    launches: usize,
    taken: usize,
    nanos: [f64; KEPT_SAMPLES],
    /// Their mean without the longest, which may have been held up.
    usual: f64,
    spread: f64,
}

impl Samples {
    fn add(&mut self, nanos: f64) {
        // The second replaces the first, in which a driver may have compiled the kernel.
        self.nanos[self.taken.saturating_sub(1) % KEPT_SAMPLES] = nanos;
        let kept = &self.nanos[..self.taken.clamp(1, KEPT_SAMPLES)];
        let (sum, least, most) = (kept.iter())
            .fold((0.0, nanos, nanos), |(sum, least, most), &nanos| (sum + nanos, nanos.min(least), nanos.max(most)));
        self.usual = if kept.len() > 2 { (sum - most) / (kept.len() - 1) as f64 } else { least };
        (self.spread, self.taken) = (most - least, self.taken + 1);
    }
}

/// The samples of each kind, by its [`Likeness::key`], and again by [`Likeness::scoped`].
#[derive(Default)]
pub(super) struct Sampler(FxHashMap<u64, Samples>);

impl Sampler {
    /// Cuts commands into groups of at most `most`.
    fn group(&mut self, commands: &[Option<Likeness>], most: usize) -> Vec<Range<usize>> {
        if self.0.len() >= MAX_KINDS {
            self.0.clear();
        }
        let (mut groups, mut is_open) = (Vec::<Range<usize>>::new(), false);
        for (i, likeness) in commands.iter().enumerate() {
            let shares = likeness.is_some_and(|likeness| {
                let kind = self.0.entry(likeness.key).or_default();
                kind.launches += 1;
                // An odd period, so that its samples fall on every place in a batch.
                let is_sampled = kind.launches <= FIRST_SAMPLES || kind.launches.is_multiple_of(2 * most + 1);
                !is_sampled && kind.usual < LONG_NANOS * most as f64
            });
            match groups.last_mut() {
                Some(group) if shares && is_open && group.len() < most => group.end += 1,
                _ => groups.push(i..i + 1),
            }
            is_open = shares;
        }
        groups
    }

    /// Adds to `shares` the nanoseconds of each command of a `group` that took `nanos`.
    fn share_out(&mut self, group: &[Option<Likeness>], nanos: f64, shares: &mut Vec<f64>) {
        if let [only] = group {
            let keys = only.iter().flat_map(|only| [only.key, only.scoped]);
            keys.for_each(|key| self.0.entry(key).or_default().add(nanos));
            return shares.push(nanos);
        }
        // Its usual time, and its claim on what the group took more or less than usual.
        let expect = |likeness: &Likeness| {
            let kind = self.0.get(&likeness.scoped).filter(|kind| kind.taken > 1).or(self.0.get(&likeness.key));
            let (usual, spread) = kind.map_or((0.0, 0.0), |kind| (kind.usual, kind.spread));
            (usual.max(1.0), if likeness.is_steady { 0.0 } else { spread + usual / 4.0 + 1.0 })
        };
        let expected = || group.iter().flatten().map(expect);
        let (usual, claims) = expected().fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
        // A little of the difference is the clock's and the marks', and so everyone's.
        let scale = (nanos / usual).clamp(0.95, 1.05);
        let rest = (nanos - usual * scale) / f64::max(claims, 1.0);
        let weights = || expected().map(|(usual, claim)| (usual * scale + claim * rest).max(1.0));
        let total: f64 = weights().sum();
        shares.extend(weights().map(|weight| nanos * weight / total));
    }
}

/// A batch's commands in groups, each of which ends in a mark.
pub(crate) struct Sharing {
    pub groups: Vec<Range<usize>>,
    commands: Vec<Option<Likeness>>,
    /// Keeps the samples.
    recorder: Arc<Recorder>,
}

impl Sharing {
    /// That of a batch, if any profiler records it.
    pub fn of(commands: &[Command], notes: &[(usize, bool, Note)], has_timestamps: bool) -> Option<Self> {
        let recorder = notes.iter().find_map(|(.., note)| note.recorders.first())?.clone();
        let mut likenesses = vec![None; commands.len()];
        notes.iter().for_each(|(index, _, note)| likenesses[*index] = Likeness::of(&commands[*index], note));
        let most = if has_timestamps { GROUP_WITH_TIMESTAMPS } else { GROUP_WITHOUT };
        let groups = lock(&recorder.sampler).group(&likenesses, most);
        Some(Self { groups, commands: likenesses, recorder })
    }

    /// Each command's nanoseconds, from each group's.
    pub(super) fn share_out(&self, nanos: &[f64]) -> Vec<f64> {
        let (mut sampler, mut shares) = (lock(&self.recorder.sampler), Vec::new());
        for (group, &nanos) in self.groups.iter().zip(nanos) {
            sampler.share_out(&self.commands[group.clone()], nanos, &mut shares);
        }
        shares
    }

    /// Whether the command at `index` is timed together with one of another kind or scope.
    pub(super) fn is_mixed(&self, index: usize) -> bool {
        let group = self.groups[self.groups.partition_point(|group| group.end <= index)].clone();
        let key = |likeness: Option<Likeness>| likeness.map(|likeness| likeness.scoped);
        self.commands[group].iter().any(|&other| key(other) != key(self.commands[index]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sharing_saves_marks_and_keeps_each_kinds_total() {
        // `a` and `b` are one steady kernel in two scopes, and the first `a` is compiled. `L` and `M` have loops, and
        // `L`'s is erratic. `x` is long.
        let kinds: Vec<_> = ["aLbM".repeat(3), "x".into()].concat().repeat(400).chars().collect();
        let time = |(i, kind): (usize, &char)| match kind {
            'a' if i > 0 => 10e3,
            'b' => 70e3,
            'L' => 20e3 + (i * i % 157) as f64 * 1e3,
            'M' => 100e3,
            _ => 1e6,
        };
        let exact: Vec<_> = kinds.iter().enumerate().map(time).collect();
        let likeness = |&kind: &char| {
            let key = if kind == 'b' { 'a' } else { kind } as u64;
            Some(Likeness { key, scoped: !(kind as u64), is_steady: kind.is_lowercase() })
        };

        let (mut sampler, mut shares, mut marks) = (Sampler::default(), Vec::new(), 0);
        for (kinds, exact) in kinds.chunks(16).zip(exact.chunks(16)) {
            let commands: Vec<_> = kinds.iter().map(likeness).collect();
            for group in sampler.group(&commands, GROUP_WITH_TIMESTAMPS) {
                sampler.share_out(&commands[group.clone()], exact[group].iter().sum(), &mut shares);
                marks += 1;
            }
        }
        assert!(marks < kinds.len() * 2 / 5, "{marks}");
        for (kind, tolerance) in [('a', 0.02), ('b', 0.02), ('L', 0.05), ('M', 0.05), ('x', 0.0)] {
            let total = |times: &[f64]| kinds.iter().zip(times).filter(|it| *it.0 == kind).map(|it| it.1).sum::<f64>();
            let error = total(&shares) / total(&exact) - 1.0;
            assert!(error.abs() <= tolerance, "{kind}: {error}");
        }
    }
}
