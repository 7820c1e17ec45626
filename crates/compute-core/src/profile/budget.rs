//! Where a batch gets its marks, so that they take a small share of the time whatever its commands are.
//!
//! A mark holds a card up. wgpu resets a timestamp's query right before each write, or before each pass that has one, and
//! a device without timestamps needs a submission for each mark. So time earns credit, and marks spend it.

use std::ops::Range;

use super::samples::{Forecast, Likeness, Samples};

/// The share of the time that samples may take, and that a batch's first and last marks may.
const BUDGET: f64 = 0.02;

/// The part of that which goes to commands that are drawn by lot. Lots fall in step with no loop.
const DRAWN: f64 = 0.015;

/// The most marks that can be saved up, or borrowed for the first samples of new kinds.
const RESERVE: f64 = 16.0;

/// The samples that a kind gets as soon as there is credit.
const FIRST_SAMPLES: usize = 4;

/// Until so many commands have come, lots wait for credit too, so that a short run pays for little but first samples.
const SHORT_RUN: u64 = 100;

/// The most nanoseconds of queued work for which the time to come earns nothing, as a forecast may be far too long.
const MAX_AHEAD: f64 = 1e8;

/// The nanoseconds by which marks hold up an H100.
#[derive(Clone, Copy)]
pub(super) struct Prices {
    pub mark: f64,
    /// Of having any in a batch: its first and last timestamps and their way back, or else a thread that polls.
    pub batch: f64,
    pub are_timestamps: bool,
}

impl Prices {
    pub fn of(are_timestamps: bool) -> Self {
        Self { mark: if are_timestamps { 7e3 } else { 16e3 }, batch: 24e3, are_timestamps }
    }
}

#[derive(Default)]
pub(super) struct Budget {
    /// In nanoseconds of marks.
    credit: f64,
    /// The nanoseconds of queued work, which have earned theirs already.
    ahead: f64,
    draws: u64,
    lot: u64,
}

impl Budget {
    /// Cuts a batch into groups that each end in a mark, unless it is to have no marks. A command with no likeness is
    /// timed alone. `elapsed` nanoseconds have passed since the last batch.
    pub fn cut(
        &mut self,
        commands: &[Option<Likeness>],
        samples: &mut Samples,
        prices: Prices,
        elapsed: f64,
    ) -> Option<Vec<Range<usize>>> {
        let (forecasts, count, reserve) = (samples.forecasts(commands), commands.len() as f64, RESERVE * prices.mark);
        let all = Forecast::sum(&forecasts);
        self.credit = (self.credit + BUDGET * (elapsed - self.ahead).max(0.0)).clamp(-2.0 * reserve, reserve);
        self.ahead = ((self.ahead - elapsed).max(0.0) + all.nanos).min(MAX_AHEAD);

        // Samples of commands that are hardly longer than a mark do not add up to their batch's time.
        let is_fine = count > 4.0 && all.nanos < 3.0 * prices.mark * count;
        let mut is_marked = all.is_guess || is_fine || prices.batch <= BUDGET * all.nanos.max(elapsed);
        let (mut groups, mut is_open) = (Vec::<Range<usize>>::new(), false);
        for (i, (command, forecast)) in commands.iter().zip(&forecasts).enumerate() {
            self.credit += BUDGET * forecast.nanos;
            let opening = if is_marked { 0.0 } else { prices.batch };
            let price = opening + prices.mark * f64::from(u8::from(is_open) + u8::from(i + 1 < commands.len()));
            // A kind that once was quick must still be drawn now and then.
            let odds = DRAWN * forecast.nanos.max(elapsed / count / 2.0) / price;
            let is_empty = command.is_some_and(|command| command.size == 0.0);
            let is_alone = command.is_none_or(|command| {
                let has_credit = price <= self.credit;
                let is_drawn = self.draw(odds) && (has_credit || (self.draws > SHORT_RUN && !forecast.is_guess));
                let is_new = match samples.asked(command.keys[2]) {
                    // Nothing else can tell a new family's time.
                    0 => price <= self.credit + reserve || samples.asked(command.keys[0]) == 0,
                    asked => asked < FIRST_SAMPLES && has_credit,
                };
                !is_empty && (is_drawn || is_new)
            });
            match groups.last_mut() {
                Some(group) if is_empty || (is_open && !is_alone) => group.end += 1,
                last => {
                    self.credit -= last.map_or(0.0, |_| prices.mark);
                    groups.push(i..i + 1);
                    is_open = !is_alone;
                }
            }
            if is_alone {
                command.iter().for_each(|command| samples.ask(command));
                (self.credit, is_marked) = (self.credit - opening, true);
            }
        }
        is_marked.then_some(groups)
    }

    /// True with these `odds`.
    fn draw(&mut self, odds: f64) -> bool {
        self.lot = self.lot.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.draws += 1;
        self.lot as f64 / u64::MAX as f64 <= odds
    }
}
