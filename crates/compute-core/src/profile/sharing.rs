//! Which commands of a batch share a timestamp.
//!
//! A timestamp holds a card up for some microseconds. So up to three launches in a row share one, where their totals do
//! not suffer: if they are all alike, or if each takes a steady time that this batch has already measured.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHasher;

use super::Note;
use crate::queue::{Command, Dispatch, Grid};

const MOST_SHARING: usize = 3;

/// A number that launches have in common if they are alike, and whether their time is steady.
type Likeness = Option<(u64, bool)>;

/// Commands in groups, each of which ends in a timestamp.
pub(crate) struct Sharing {
    pub ranges: Vec<Range<usize>>,
    /// For each command, two earlier ones that are like it and were timed alone, if its group needs them. The quicker
    /// counts, as one may have been held up, or compiled by the driver.
    models: Vec<Option<[usize; 2]>>,
}

fn likeness(command: &Command, Note { place, .. }: &Note) -> Likeness {
    let Command::Dispatch(Dispatch { pipeline, grid: Grid::Direct(grid), purpose, .. }) = command else { return None };
    let mut hasher = FxHasher::default();
    (Arc::as_ptr(pipeline), grid, purpose.operation, purpose.work.cost(), &place.path, place.hidden).hash(&mut hasher);
    Some((hasher.finish(), purpose.is_steady))
}

impl Sharing {
    pub fn of(commands: &[Command], notes: &[(usize, bool, Note)]) -> Self {
        let mut keys = vec![None; commands.len()];
        notes.iter().for_each(|(index, _, note)| keys[*index] = likeness(&commands[*index], note));
        Self::group(&keys)
    }

    fn group(keys: &[Likeness]) -> Self {
        // For each kind of steady launch, the first and the last that were timed alone.
        let mut alone = Vec::<(Likeness, [usize; 2])>::new();
        let mut sharing = Self { ranges: Vec::new(), models: Vec::new() };
        while let Some(&key) = keys.get(sharing.models.len()) {
            let start = sharing.models.len();
            let next = || keys[start..].iter().take(MOST_SHARING);
            let models = |key: &Likeness| {
                alone.iter().find(|(its, [first, last])| its == key && first != last).map(|seen| seen.1)
            };
            let alike = next().take_while(|other| key.is_some() && **other == key).count().max(1);
            if next().map_while(models).count() > alike {
                sharing.models.extend(next().map_while(models).map(Some));
            } else {
                sharing.models.resize(start + alike, None);
                if let (Some((_, true)), 1) = (key, alike) {
                    match alone.iter_mut().find(|(its, _)| *its == key) {
                        Some((_, [_, last])) => *last = start,
                        None => alone.push((key, [start; 2])),
                    }
                }
            }
            sharing.ranges.push(start..sharing.models.len());
        }
        sharing
    }

    /// Each command's time, from each group's.
    pub fn share_out(&self, times: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut shares = Vec::<f64>::with_capacity(self.models.len());
        for (range, time) in self.ranges.iter().zip(times) {
            let weight = |models: &Option<[usize; 2]>| models.map_or(1.0, |[a, b]| shares[a].min(shares[b]).max(1.0));
            let weights: Vec<_> = self.models[range.clone()].iter().map(weight).collect();
            shares.extend(weights.iter().map(|weight| time * weight / weights.iter().sum::<f64>()));
        }
        shares
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sharing_saves_timestamps_and_keeps_each_kinds_total() {
        // `a` and `b` are steady, and the first `a` is compiled. `L` has a loop, and `.` is a copy.
        let kinds = "abababababLaLLLL..aaab";
        let key = |kind: char| (kind != '.').then_some((kind as u64, kind != 'L'));
        let sharing = Sharing::group(&kinds.chars().map(key).collect::<Vec<_>>());
        let groups: Vec<_> = sharing.ranges.iter().map(|range| &kinds[range.clone()]).collect();
        assert_eq!(groups.join(" "), "a b a b aba bab L a LLL L . . aaa b");

        let time = |(i, kind): (usize, char)| match kind {
            'a' if i > 0 => 10.0,
            'b' => 70.0,
            _ => 1000.0 + 3.0 * i as f64,
        };
        let exact: Vec<_> = kinds.chars().enumerate().map(time).collect();
        let shares = sharing.share_out(sharing.ranges.iter().map(|range| exact[range.clone()].iter().sum()));
        for kind in "abL.".chars() {
            let total = |times: &[f64]| kinds.match_indices(kind).map(|(i, _)| times[i]).sum::<f64>();
            assert_eq!(total(&shares), total(&exact), "{kind}");
        }
    }
}
