//! The tunings under which each area's results are checked.

use lanework::tune::Algorithm;
use lanework::wgpu::DeviceType;
use lanework::{Error, Gpu, Tuning};

use super::{builder, effort};

/// A device on which jobs count as large, and so are tuned, at a size that the host checks quickly.
pub async fn open_tunable() -> Result<Gpu, Error> {
    builder().device_type(DeviceType::Cpu).open().await
}

/// Handles to `gpu` for the knobs whose names start with `job`. One has the `quick` choices, whose names leave that start
/// out. In a thorough run, there is also one for each candidate, and some that turn all the knobs at random.
pub fn tuned(gpu: &Gpu, job: &str, quick: &[(&str, &str)]) -> impl Iterator<Item = Gpu> + use<> {
    let all = Algorithm::ALL.iter().flat_map(|algorithm| algorithm.knobs());
    let (knobs, mut rng): (Vec<_>, _) =
        (all.filter(|knob| knob.name.starts_with(job)).collect(), fastrand::Rng::with_seed(1));
    let mut tunings =
        vec![quick.iter().fold(Tuning::default(), |tuning, (knob, to)| tuning.with(format!("{job}.{knob}"), *to))];
    lanework::tune::check(&tunings[0]).unwrap();
    if effort(false, true) {
        let singles =
            knobs.iter().flat_map(|knob| knob.candidates.iter().map(|to| Tuning::default().with(knob.name, *to)));
        tunings.extend(singles);
        for _ in 0..4 * (knobs.len() - 1) {
            let turn = |tuning: Tuning, knob: &lanework::tune::Knob| {
                tuning.with(knob.name, *rng.choice(&knob.candidates).unwrap())
            };
            tunings.push(knobs.iter().fold(Tuning::default(), turn));
        }
    }
    // A failure shows which one it was under.
    let gpu = gpu.clone();
    tunings.into_iter().inspect(|tuning| println!("{tuning:?}")).map(move |tuning| gpu.with_tuning(tuning))
}
