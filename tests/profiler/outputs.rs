//! The table, the trace and the page, read back with a JSON parser of their own.

use lanework::profile::{Kind, Profile};
use lanework::{Bound, Calibration};
use serde_json::Value;

use super::{churn, launch, row};
use crate::harness::open;

const NASTY: &str = "</script><!--<img src=x onerror=alert(1)>\"\\ $DATA $SCRIPT &amp; \u{1b}[31m\n\u{202e}é";

/// The trace's events that have a duration.
pub fn slices(profile: &Profile) -> Vec<Value> {
    let trace: Value = serde_json::from_str(&profile.trace()).unwrap();
    trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X").cloned().collect()
}

/// What a page has between the tags around its data.
fn data_of(page: &str) -> &str {
    page.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0
}

gpu_tests! {
    async fn labels_stay_text() {
        let gpu = open().await?;
        let (blank, profiler) = (gpu.profile().stop().await?, gpu.profile());
        let (kernel, mut x) = (churn().label(NASTY).build(&gpu)?, gpu.zeros::<u32>(1)?);
        let scope = gpu.scope(NASTY);
        (0..50).try_for_each(|_| launch(&kernel, &mut x, 1000))?;
        drop(scope);
        let profile = profiler.stop().await?;
        assert_eq!(profile.findings.len(), 1, "{profile}");

        let table = profile.to_string();
        assert!(!table.contains(['\u{1b}', '\u{202e}']) && table.contains(r"\u{1b}[31m\n\u{202e}é"));
        let is_ours = |slice: &&Value| slice["name"] == NASTY && slice["cat"] == "kernel" && slice["args"]["scope"] == NASTY;
        assert_eq!(slices(&profile).iter().filter(is_ours).count(), 50);
        assert!(profile.trace().contains(r#"alert(1)>\"\\ $DATA $SCRIPT &amp;"#), "Perfetto decodes no escape by number");

        // All that differs from an empty profile's page is data, in which no tag can begin.
        let (page, blank) = (profile.html(), blank.html());
        assert_eq!(page.replace(data_of(&page), ""), blank.replace(data_of(&blank), ""));
        assert!(!data_of(&page).contains('<') && !page.contains("innerHTML") && !blank.contains("http:") && !blank.contains("https:"));
        let data: Value = serde_json::from_str(data_of(&page)).unwrap();
        assert!(data["rows"].as_array().unwrap().iter().any(|row| row["scope"][0] == NASTY));
    }

    async fn a_traces_slices_nest_and_add_up_to_the_table() {
        let gpu = open().await?;
        let (kernel, mut x, profiler) = (churn().build(&gpu)?, gpu.zeros::<u32>(4096)?, gpu.profile());
        // Each scope begins before the last has ended.
        let mut scope = gpu.scope("first");
        for _ in 0..20 {
            scope = gpu.scope("next");
            launch(&kernel, &mut x, 300)?;
            x.write(&[1; 4096])?;
        }
        drop(scope);
        let profile = profiler.stop().await?;

        let nanos = |slice: &Value, key: &str| (slice[key].as_f64().unwrap() * 1e3).round() as u64;
        let slices = slices(&profile);
        let spans: Vec<_> = slices.iter().map(|slice| (&slice["tid"], nanos(slice, "ts"), nanos(slice, "ts") + nanos(slice, "dur"))).collect();
        for &(track, start, end) in &spans {
            assert!(!spans.iter().any(|&(other, from, to)| other == track && start < from && from < end && end < to));
        }
        let traced: u64 = slices.iter().filter(|slice| slice["cat"] == "kernel").map(|slice| nanos(slice, "dur")).sum();
        let tabled: f64 = super::of_kind(&profile, Kind::Kernel).map(|row| row.device_seconds).sum();
        assert!(traced > 0 && (traced as f64 - tabled * 1e9).abs() < 1.0);
        let last = spans.iter().map(|span| span.2).max().unwrap();
        assert!((last as f64 - profile.seconds * 1e9).abs() < 1.0);
    }

    async fn the_table_has_rates_and_their_share_of_the_nearest_ceiling() {
        let gpu = open().await?;
        let (kernel, mut x) = (churn().operations_per_invocation(3000).build(&gpu)?, gpu.zeros::<u32>(4096)?);
        let profiler = gpu.profile();
        launch(&kernel, &mut x, 20_000)?;
        let mut profile = profiler.stop().await?;
        let row = row(&profile, &[], Kind::Kernel, "churn").clone();
        let [bytes, operations] = [4.0 * 4096.0, 3000.0 * 4096.0].map(|amount| amount / row.device_seconds);
        assert_eq!((row.bytes_per_second(), row.operations_per_second()), (Some(bytes), Some(operations)));

        let card = Calibration { upload: 1.0, download: 1.0, stream: 1.0, memory: 8.0 * bytes, arithmetic: 4.0 * operations, launch: 1.0, round_trip: 1.0 };
        assert_eq!(row.share_of(&card), Some((Bound::Arithmetic, 0.25)));
        assert_eq!(row.share_of(&Calibration { memory: 2.0 * bytes, ..card }), Some((Bound::Memory, 0.5)));
        profile.ceilings = Some(card);
        assert!(profile.to_string().lines().any(|line| line.starts_with("churn") && line.ends_with(" 25% arithmetic")), "{profile}");
    }
}
