//! What commands took when they were timed alone, and so what others like them take.

use rustc_hash::FxHashMap;

/// The latest samples that count.
const KEPT_SAMPLES: usize = 8;

/// Past this many kinds, all are sampled afresh.
const MAX_KINDS: usize = 4096;

/// What a command is taken to need until its family's first sample is back.
const GUESSED_NANOS: f64 = 100e3;

/// How a command is told from others.
#[derive(Clone, Copy)]
pub(super) struct Likeness {
    /// Its kinds, ever narrower: its family, which is one pipeline at sizes within a factor of two; that at its very
    /// size; and that in its scope, where its data may be different.
    pub keys: [u64; 3],
    /// What its time is in proportion to, within its family. It is 0 if there is nothing to run.
    pub size: f64,
    pub is_steady: bool,
}

/// What a command should take.
#[derive(Clone, Copy, Default)]
pub(super) struct Forecast {
    pub nanos: f64,
    /// Its claim on what its group took more or less than that.
    pub doubt: f64,
    pub is_guess: bool,
}

/// One kind's nanoseconds for each unit of size.
#[derive(Default)]
struct Kind {
    /// With those that are not back yet.
    asked: usize,
    taken: usize,
    rates: [f64; KEPT_SAMPLES],
    /// Their mean without the extremes: a mark that is late lengthens one sample, and shortens the next.
    usual: f64,
    spread: f64,
}

impl Kind {
    fn add(&mut self, rate: f64) {
        // The second replaces the first, in which a driver may have compiled the kernel.
        self.rates[self.taken.saturating_sub(1) % KEPT_SAMPLES] = rate;
        let kept = &self.rates[..self.taken.clamp(1, KEPT_SAMPLES)];
        let (sum, least, most) = (kept.iter())
            .fold((0.0, rate, rate), |(sum, least, most), &rate| (sum + rate, rate.min(least), rate.max(most)));
        self.usual = if kept.len() > 2 { (sum - most - least) / (kept.len() - 2) as f64 } else { least };
        (self.spread, self.taken) = (most - least, self.taken + 1);
    }
}

#[derive(Default)]
pub(super) struct Samples(FxHashMap<u64, Kind>);

impl Samples {
    /// How often commands of a kind have been chosen to be timed alone.
    pub fn asked(&self, key: u64) -> usize {
        self.0.get(&key).map_or(0, |kind| kind.asked)
    }

    pub fn ask(&mut self, command: &Likeness) {
        if self.0.len() >= MAX_KINDS {
            self.0.clear();
        }
        command.keys.iter().for_each(|&key| self.0.entry(key).or_default().asked += 1);
    }

    /// Learns that `command` took `nanos` together with a `mark`.
    pub fn add(&mut self, command: &Likeness, nanos: f64, mark: f64) {
        for &key in &command.keys {
            let kind = self.0.entry(key).or_default();
            // Another card's marks may be cheaper.
            kind.add((nanos - mark).max(nanos / 4.0) / command.size.max(1.0));
            // A family's first stays out of the narrower kinds, where nothing might replace it.
            if kind.taken == 1 && key == command.keys[0] {
                break;
            }
        }
    }

    pub fn forecasts(&self, commands: &[Option<Likeness>]) -> Vec<Forecast> {
        let alone = Forecast { nanos: 1.0, ..Forecast::default() };
        commands.iter().map(|command| command.as_ref().map_or(alone, |it| self.forecast(it))).collect()
    }

    /// By the narrowest of its kinds that has a sample.
    fn forecast(&self, &Likeness { keys, size, is_steady }: &Likeness) -> Forecast {
        if size == 0.0 {
            return Forecast::default();
        }
        for (width, key) in keys.iter().enumerate().rev() {
            let Some(kind) = self.0.get(key).filter(|kind| kind.taken > 0) else { continue };
            let (nanos, spread) = ((kind.usual * size).max(1.0), kind.spread * size + 1.0);
            let doubt = match (is_steady, width) {
                (false, _) => spread + nanos / 4.0,
                (true, 0) => spread,
                (true, _) => 0.0,
            };
            return Forecast { nanos, doubt, is_guess: false };
        }
        Forecast { nanos: GUESSED_NANOS, doubt: GUESSED_NANOS, is_guess: true }
    }
}

impl Forecast {
    /// That of several commands.
    pub fn sum(all: &[Self]) -> Self {
        all.iter().fold(Self::default(), |sum, one| Self {
            nanos: sum.nanos + one.nanos,
            doubt: sum.doubt + one.doubt,
            is_guess: sum.is_guess || one.is_guess,
        })
    }

    /// Adds to `shares` the nanoseconds of each command of a `group` that took `nanos`.
    pub fn share_out(group: &[Self], nanos: f64, shares: &mut Vec<f64>) {
        let all = Self::sum(group);
        // A little of the difference is the clock's and the marks', and so everyone's.
        let scale = (nanos / all.nanos.max(1.0)).clamp(0.95, 1.05);
        let rest = (nanos - all.nanos * scale) / all.doubt.max(1.0);
        let weight = |one: &Self| (one.nanos * scale + one.doubt * rest).max(one.nanos / 100.0).max(1e-9);
        let total: f64 = group.iter().map(weight).sum();
        shares.extend(group.iter().map(|one| nanos * weight(one) / total));
    }
}
