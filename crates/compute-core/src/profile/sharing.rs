//! Which commands of a batch are timed together, and how they share that time.
//!
//! Short commands are timed in groups, as far as the [`Budget`] has no marks for them. Some are timed alone, and these
//! [`Samples`] divide the groups' times.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustc_hash::FxHasher;

use super::budget::{Budget, Prices};
use super::samples::{Forecast, Likeness, Samples};
use super::{Kind, Note, Purpose};
use crate::Instant;
use crate::platform::lock;
use crate::queue::{Command, Dispatch, Grid, Staged};

/// A transfer of this many bytes can afford a mark of its own.
const LONG_TRANSFER_BYTES: u64 = 1 << 20;

/// That of `command`, unless it is always timed alone.
fn likeness(command: &Command, Note { recorders, place, .. }: &Note, has_timestamps: bool) -> Option<Likeness> {
    let Purpose { kind, operation, work, mut is_steady } = Purpose::of(command);
    let is_long = Kind::LINK.contains(&kind) && work.bytes >= LONG_TRANSFER_BYTES;
    if is_long || recorders.iter().any(|recorder| recorder.times_all.load(Relaxed)) {
        return None;
    }
    let (mut size, mut kernel, mut groups) = (work.cost().max(1), std::ptr::null(), [0; 3]);
    match command {
        Command::Dispatch(Dispatch { pipeline, grid, .. }) => {
            kernel = Arc::as_ptr(pipeline);
            match grid {
                Grid::Direct(grid) => groups = *grid,
                Grid::Indirect(_) => is_steady = false,
            }
            // The work of a user's kernel counts what is bound, however little of that a launch covers.
            if operation.is_empty() {
                size = groups.map(u64::from).iter().product::<u64>().max(1);
            }
        }
        Command::Verify { .. } => size = 0,
        // The host's clock cannot see so short a copy, and would need a submission more to tell it from its kernel.
        Command::Read { to: Staged::Shared(_), .. } if !has_timestamps => size = 0,
        _ => {}
    }
    let mut hasher = FxHasher::default();
    (operation, kernel, groups[0] == 0, size.leading_zeros()).hash(&mut hasher);
    let family = hasher.finish();
    (work.cost(), groups).hash(&mut hasher);
    let sized = hasher.finish();
    place.path.hash(&mut hasher);
    Some(Likeness { keys: [family, sized, hasher.finish()], size: size as f64, is_steady })
}

/// What a profiler carries from batch to batch.
#[derive(Default)]
pub(super) struct Sampler {
    samples: Samples,
    budget: Budget,
    last_batch: Option<Instant>,
}

/// A batch's commands in groups.
pub(crate) struct Sharing {
    pub groups: Vec<Range<usize>>,
    /// Whether each group ends in a mark. If not, there is one group. With no timestamps, a batch's end is a mark.
    pub is_marked: bool,
    commands: Vec<Option<Likeness>>,
    prices: Prices,
    sampler: Arc<Mutex<Sampler>>,
}

impl Sharing {
    /// That of a batch, if any profiler records it.
    pub fn of(commands: &[Command], notes: &[(usize, bool, Note)], has_timestamps: bool) -> Option<Self> {
        let recorder = notes.iter().find_map(|(.., note)| note.recorders.first())?;
        let mut likenesses = vec![None; commands.len()];
        notes
            .iter()
            .for_each(|(index, _, note)| likenesses[*index] = likeness(&commands[*index], note, has_timestamps));
        Some(Self::new(likenesses, recorder.sampler.clone(), Prices::of(has_timestamps), Instant::now()))
    }

    fn new(commands: Vec<Option<Likeness>>, sampler: Arc<Mutex<Sampler>>, prices: Prices, now: Instant) -> Self {
        let groups = {
            let Sampler { samples, budget, last_batch } = &mut *lock(&sampler);
            let elapsed = last_batch.replace(now).map_or(0.0, |last| (now - last).as_nanos() as f64);
            budget.cut(&commands, samples, prices, elapsed)
        };
        let (is_marked, whole) = (groups.is_some() || !prices.are_timestamps, 0..commands.len());
        Self { groups: groups.unwrap_or_else(|| vec![whole]), is_marked, commands, prices, sampler }
    }

    /// If it has no marks, what they would have shown by the samples, and whether its commands keep to those.
    pub fn forecast(&self) -> Option<(Duration, bool)> {
        let all = (!self.is_marked).then(|| Forecast::sum(&lock(&self.sampler).samples.forecasts(&self.commands)))?;
        Some((Duration::from_nanos((all.nanos + self.prices.mark) as u64), all.doubt == 0.0))
    }

    /// Each command's nanoseconds, from each group's, and whether it was measured apart from other kinds and scopes.
    pub(super) fn share_out(&self, nanos: &[f64]) -> (Vec<f64>, Vec<bool>) {
        let (samples, mut shares, mut are_measured) = (&mut lock(&self.sampler).samples, Vec::new(), Vec::new());
        for (group, &nanos) in self.groups.iter().zip(nanos) {
            let commands = &self.commands[group.clone()];
            let mut running = commands.iter().flatten().filter(|command| command.size > 0.0);
            let first = running.next();
            if let Some(only) = first.filter(|_| self.is_marked && running.clone().next().is_none()) {
                samples.add(only, nanos, self.prices.mark);
            }
            let is_alike = running.all(|other| first.is_some_and(|first| first.keys == other.keys));
            are_measured.resize(group.end, self.is_marked && is_alike);
            Forecast::share_out(&samples.forecasts(commands), nanos, &mut shares);
        }
        (shares, are_measured)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A launch of `kernel` at a `size` in a `scope`, and the nanoseconds that it takes. Capitals have loops.
    fn launch(kernel: char, size: u64, scope: u64, nanos: f64) -> (char, Likeness, f64) {
        let family = (kernel as u64) << 56 | u64::from(size.leading_zeros()) << 48;
        let keys = [family, family | size << 20 | 1, family | size << 20 | (scope + 2)];
        (kernel, Likeness { keys, size: size as f64, is_steady: kernel.is_lowercase() }, nanos)
    }

    /// Runs the launches on a card whose marks cost their prices. Checks what that adds, and each kernel's total.
    fn check(name: &str, count: u64, batch: usize, nth: impl Fn(u64) -> (char, Likeness, f64)) {
        let launches: Vec<_> = (0..count).map(nth).collect();
        for has_timestamps in [true, false] {
            let (sampler, prices, start) = (Arc::default(), Prices::of(has_timestamps), Instant::now());
            let (mut clock, mut shares) = (0.0, Vec::new());
            for batch in launches.chunks(batch) {
                let commands = batch.iter().map(|launch| Some(launch.1)).collect();
                let now = start + Duration::from_nanos(clock as u64);
                let sharing = Sharing::new(commands, Arc::clone(&sampler), prices, now);
                let time = |group: &Range<usize>| batch[group.clone()].iter().map(|it| it.2).sum::<f64>() + prices.mark;
                let mut nanos: Vec<_> = sharing.groups.iter().map(time).collect();
                clock += nanos.iter().sum::<f64>() - prices.mark;
                match sharing.forecast() {
                    Some((forecast, _)) => nanos[0] = forecast.as_nanos() as f64,
                    None if has_timestamps || nanos.len() > 1 => clock += prices.batch,
                    None => {}
                }
                let (own, are_measured) = sharing.share_out(&nanos);
                assert!((own.iter().sum::<f64>() - nanos.iter().sum::<f64>()).abs() < 1.0);
                for ((launch, share), is_measured) in batch.iter().zip(&own).zip(are_measured) {
                    let is_right = (share - launch.2).abs() <= prices.mark + 1.0 || !launch.1.is_steady;
                    assert!(!is_measured || (sharing.is_marked && is_right), "{name}");
                }
                shares.extend(own);
            }
            let exact: Vec<_> = launches.iter().map(|launch| launch.2).collect();
            let cost = clock / exact.iter().sum::<f64>() - 1.0;
            assert!(cost < if count < 100 { 0.05 } else { 0.04 }, "{name}, {has_timestamps}: costs {cost}");
            for &(kernel, ..) in launches[..12].iter().filter(|launch| launch.2 > 0.0) {
                let own = |times: &[f64]| {
                    Vec::from_iter(launches.iter().zip(times).filter(|it| it.0.0 == kernel).map(|it| *it.1))
                };
                let [said, exact] =
                    [&shares, &exact].map(|times| own(times).iter().sum::<f64>() / own(times).len() as f64);
                // The marks are in the times, and a batch has at least one.
                let slack = prices.mark / batch.min(3) as f64;
                assert!(
                    (0.95 * exact..1.05 * exact + slack).contains(&said),
                    "{name}, {has_timestamps}: {kernel} {said}"
                );
            }
        }
    }

    #[test]
    fn marks_keep_to_the_budget_and_each_kernel_keeps_its_total() {
        let by_turns = |i: u64, size: u64, scope| {
            launch(['A', 'b', 'C'][i as usize % 3], size, scope, (50 * (i % 3 + 1) * size) as f64 / 100.0)
        };
        for batch in [1, 2, 5, 16, 256] {
            check("by turns", 6000, batch, |i| by_turns(i, 100_000, 0));
            check("new sizes", 6000, batch, |i| by_turns(i, 50_000 + i * 7919 % 100_000, 0));
            check("new scopes", 6000, batch, |i| by_turns(i, 100_000, i));
        }
        // `a` takes another time in its second scope, and its first launch is compiled. `L` is erratic, and `x` long.
        check("mixed", 5200, 16, |i| match (i % 13, i % 13 % 4) {
            (12, _) => launch('x', 1, 0, 1e6),
            (_, 0) => launch('a', 1, 0, if i == 0 { 1e6 } else { 30e3 }),
            (_, 1) => launch('L', 1, 0, 20e3 + (i * i % 157) as f64 * 1e3),
            (_, 2) => ('b', launch('a', 1, 1, 0.0).1, 70e3),
            _ => launch('M', 1, 0, 100e3),
        });
        // An indirect launch is a short kernel, a check that runs nothing, and a kernel of any length.
        check("indirect", 6000, 48, |i| match i % 3 {
            0 => launch('p', 1, 0, 6e3),
            1 => launch('v', 0, 0, 0.0),
            _ => launch(['I', 'J'][i as usize % 2], 1, 0, (50 + 50 * (i % 2) + i * i % 53) as f64 * 1e3),
        });
        check("short", 50, 50, |i| launch((b'a' + i as u8 % 12) as char, 1, 0, 45e3 + (i % 12) as f64 * 10e3));
    }
}
