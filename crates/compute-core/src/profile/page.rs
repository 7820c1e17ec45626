//! A profile as one page. Its data goes in as JSON, and the page's script shows every label as text.

use super::findings::total;
use super::json::{array, number, object, string, strings};
use super::table::{HEADINGS, time};
use super::{Kind, Profile, Row};

const PAGE: &str = include_str!("site/report.html");
const STYLE: &str = include_str!("site/report.css");
const SCRIPTS: [&str; 3] =
    [include_str!("site/report.js"), include_str!("site/timeline.js"), include_str!("site/roofline.js")];

impl Profile {
    /// A page with the findings, a timeline, a roofline plot and the table. It loads nothing from anywhere.
    pub fn html(&self) -> String {
        let describe = |row: &Row| {
            object(&[
                ("cells", strings(&self.cells(row))),
                ("scope", strings(&row.scope)),
                ("seconds", number(Some(row.seconds()))),
                ("byteRate", number(row.bytes_per_second())),
                ("operationRate", number(row.operations_per_second())),
                ("share", number(self.ceilings.and_then(|ceilings| Some(row.share_of(&ceilings)?.1)))),
            ])
        };
        let spent = |kinds: &[Kind]| total(&self.rows, kinds, Row::seconds);
        let totals = [
            ("In all", self.seconds),
            ("GPU busy", self.busy_seconds()),
            ("Kernels", spent(&[Kind::Kernel])),
            ("Transfers", spent(&Kind::LINK)),
            ("Compiling", spent(&[Kind::Compile])),
            ("Host waiting", spent(&[Kind::Wait])),
        ];
        let (tracks, events) = self.lay_out();
        let events = events.iter().map(|(event, track, depth)| {
            format!("[{},{track},{depth},{},{},{}]", event.row, event.start, event.end - event.start, event.work.bytes)
        });
        let data = object(&[
            ("device", string(&self.device)),
            ("totals", array(totals.map(|(name, seconds)| strings(&[name, &time(seconds)])))),
            ("findings", array(self.findings.iter().map(|finding| strings(&[finding.title, &finding.detail])))),
            ("remarks", strings(&self.remarks())),
            ("memory", number(self.ceilings.map(|ceilings| ceilings.memory))),
            ("arithmetic", number(self.ceilings.map(|ceilings| ceilings.arithmetic))),
            ("headings", strings(&HEADINGS)),
            ("rows", array(self.rows.iter().map(describe))),
            ("tracks", array(tracks.iter().map(|track| string(&track.name())))),
            ("events", array(events)),
        ]);
        // No tag may begin inside the `<script>` that holds it.
        let data = data.replace('<', r"\u003c");
        // The data goes in last, so nothing in it is taken for a placeholder.
        PAGE.replace("$STYLE", STYLE).replace("$SCRIPT", &SCRIPTS.concat()).replace("$DATA", &data)
    }
}
