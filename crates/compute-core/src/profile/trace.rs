//! A profile in the Trace Event Format.

use std::collections::BinaryHeap;

use super::Profile;
use super::json::{object, string};
use super::tally::Event;

/// Events of one lane that nest in each other. Those of a thread's tasks may not, and then it has several tracks.
pub(super) struct Track {
    lane: u32,
    /// The ends of the events that are open, the innermost last.
    open: Vec<u64>,
}

impl Track {
    pub fn name(&self) -> String {
        if self.lane == 0 { "GPU".into() } else { format!("host thread {}", self.lane) }
    }
}

impl Profile {
    /// The tracks, and each event in order of time with the number of its track and its depth there.
    pub(super) fn lay_out(&self) -> (Vec<Track>, Vec<(Event, usize, usize)>) {
        // A heap sorts with a fraction of the code of `sort`, and every browser program carries this.
        let key =
            |(i, event): (usize, &Event)| [event.lane.into(), event.start, !event.end, event.row.into(), i as u64];
        let order = self.events.iter().enumerate().map(key).collect::<BinaryHeap<_>>().into_sorted_vec();
        let mut tracks = Vec::<Track>::new();
        let mut place = |event: Event| {
            let takes = |track: &mut Track| {
                track.open.truncate(track.open.partition_point(|&end| end > event.start));
                track.open.last().is_none_or(|&end| end >= event.end)
            };
            let first = tracks.partition_point(|track| track.lane < event.lane);
            let number = tracks[first..].iter_mut().position(takes).map_or(tracks.len(), |own| first + own);
            if number == tracks.len() {
                tracks.push(Track { lane: event.lane, open: Vec::new() });
            }
            tracks[number].open.push(event.end);
            (event, number, tracks[number].open.len() - 1)
        };
        let placed = order.iter().map(|&[.., i]| place(self.events[i as usize])).collect();
        (tracks, placed)
    }

    /// The events as JSON that [Perfetto](https://ui.perfetto.dev) and `chrome://tracing` open.
    pub fn trace(&self) -> String {
        let (tracks, events) = self.lay_out();
        let name = |what: &str, track: usize, name: &str| {
            format!(r#"{{"ph":"M","name":"{what}_name","pid":1,"tid":{track},"args":{{"name":{}}}}}"#, string(name))
        };
        let mut lines = vec![name("process", 1, &self.device)];
        lines.extend(tracks.iter().zip(1..).map(|(track, number)| name("thread", number, &track.name())));

        let micros = |nanos: u64| format!("{}.{:03}", nanos / 1000, nanos % 1000);
        for (Event { row, start, end, work, .. }, track, _) in events {
            let row = &self.rows[row as usize];
            let args = [
                ("scope", string(&row.scope.join(" / "))),
                ("bytes", work.bytes.to_string()),
                ("operations", work.operations.to_string()),
            ];
            lines.push(object(&[
                ("ph", string("X")),
                ("name", string(&row.label)),
                ("cat", string(row.kind.name())),
                ("pid", 1.to_string()),
                ("tid", (track + 1).to_string()),
                ("ts", micros(start)),
                ("dur", micros(end - start)),
                ("args", object(&args)),
            ]));
        }
        format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", lines.join(",\n"))
    }
}
