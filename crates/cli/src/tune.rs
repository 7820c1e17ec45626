//! `lanework tune`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lanework::tune::{self, Algorithm, Report, Search, Trial, Tuner, Verdict};
use lanework::{Gpu, Tuning, TuningFile};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    /// Where the winners go. The other cards in it stay, and the search starts from what it has for this one [default:
    /// LANEWORK_TUNING, or else lanework-tuning.json]
    file: Option<PathBuf>,
    /// End within about so many seconds
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    budget: Duration,
    /// Tune only these, of reduce, fft, sort, matmul and stencil
    #[arg(long, value_name = "ALGORITHMS", value_delimiter = ',')]
    only: Vec<Algorithm>,
    /// Start from these choices. With --budget 0 they are saved as they are
    #[arg(long, value_name = "KNOB=CANDIDATE", value_delimiter = ',', value_parser = choice)]
    set: Vec<(String, String)>,
    /// Only list the knobs and their candidates. Needs no GPU
    #[arg(long, conflicts_with_all = ["file", "budget", "set", "show"])]
    list: bool,
    /// Only validate the file, and print what it has for this card
    #[arg(long, conflicts_with_all = ["budget", "only", "set"])]
    show: bool,
    /// Print one JSON object, with every trial
    #[arg(long)]
    json: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn choice(text: &str) -> Result<(String, String)> {
    let (knob, candidate) = text.split_once('=').context("it has no `=`")?;
    tune::check(&Tuning::default().with(knob, candidate))?;
    Ok((knob.into(), candidate.into()))
}

pub fn run(options: &Options) -> Result<()> {
    let algorithms = if options.only.is_empty() { Algorithm::ALL } else { &options.only };
    if options.list {
        return list(algorithms, options.json);
    }
    let path =
        options.file.clone().or_else(TuningFile::of_environment).unwrap_or_else(|| "lanework-tuning.json".into());
    let file = if options.show { TuningFile::read(&path)? } else { TuningFile::read_or_new(&path)? };
    let gpu = Gpu::builder().untuned().open().wait()?;
    let (tuning, searches) = if options.show {
        let tuning = file.get(gpu.info())?;
        tune::check(&tuning).map(|()| (tuning, Vec::new()))?
    } else {
        // A file that cannot be written is found out before the time is spent.
        TuningFile::update(&path, |_| ())?;
        let saved = file.get(gpu.info()).unwrap_or_default();
        let known =
            saved.iter().filter(|&(knob, candidate)| tune::check(&Tuning::default().with(knob, candidate)).is_ok());
        let old = known.fold(Tuning::default(), |tuning, (knob, candidate)| tuning.with(knob, candidate));
        let start = options.set.iter().fold(old, |tuning, (knob, candidate)| tuning.with(knob, candidate));
        let Report { tuning, searches, .. } = search(&gpu.with_tuning(start), algorithms, options.budget)?;
        TuningFile::update(&path, |file| file.insert(gpu.info(), tuning.clone()))?;
        (tuning, searches)
    };

    let (info, mut out) = (gpu.info(), io::stdout());
    if options.json {
        let (choices, jobs): (Value, Value) = (tuning.iter().collect(), searches.iter().map(describe).collect());
        let (backend, file) = (info.backend.to_str(), path.to_string_lossy());
        writeln!(
            out,
            "{}",
            json!({"device": info.name, "backend": backend, "file": file, "choices": choices, "jobs": jobs})
        )?;
    } else {
        writeln!(out, "{} ({})", info.name, info.backend)?;
        print(&mut out, if options.budget.is_zero() { &[] } else { &searches }, &tuning)?;
        writeln!(out, "\nA program loads this with LANEWORK_TUNING={}", std::path::absolute(&path)?.display())?;
    }
    let faults: Vec<_> = searches.iter().flat_map(faults).collect();
    ensure!(faults.is_empty(), "the winners are saved, but:\n{}", faults.join("\n"));
    Ok(())
}

fn list(algorithms: &[Algorithm], json: bool) -> Result<()> {
    let (mut knobs, mut out) = (algorithms.iter().flat_map(|algorithm| algorithm.knobs()), io::stdout());
    if json {
        return Ok(writeln!(out, "{}", knobs.map(|knob| (knob.name, knob.candidates)).collect::<Value>())?);
    }
    Ok(knobs.try_for_each(|knob| writeln!(out, "{:24}{}", knob.name, knob.candidates.join(" ")))?)
}

fn search(gpu: &Gpu, algorithms: &[Algorithm], budget: Duration) -> Result<Report> {
    let bar = crate::progress(100);
    let tuner = Tuner::new(gpu).only(algorithms.iter().copied()).budget(budget).on_progress(|progress| {
        bar.set_message(progress.job);
        bar.set_position((100.0 * progress.done) as u64);
    });
    let report = tuner.run().wait();
    bar.finish_and_clear();
    Ok(report?)
}

/// What a user should report.
fn faults(search: &Search) -> impl Iterator<Item = String> {
    let wrong = search.trials.iter().filter(|trial| trial.verdict == Verdict::Wrong).map(|trial| {
        format!("{}={} gave a wrong result", trial.knob.unwrap_or(search.job), trial.candidate.unwrap_or("default"))
    });
    search.error.iter().map(|error| format!("{} could not be tuned: {error}", search.job)).chain(wrong)
}

fn describe(search: &Search) -> Value {
    let trial = |Trial { knob, candidate, verdict, .. }: &Trial| {
        let (verdict, speed_up, error) = match verdict {
            Verdict::Won(speed_up) => ("won", Some(speed_up), None),
            Verdict::Lost(speed_up) => ("lost", Some(speed_up), None),
            Verdict::Same => ("same", None, None),
            Verdict::Failed(error) => ("failed", None, Some(error.to_string())),
            _ => ("wrong", None, None),
        };
        json!({"knob": knob, "candidate": candidate, "verdict": verdict, "speed_up": speed_up, "error": error})
    };
    json!({
        "job": search.job,
        "seconds_before": search.seconds.map(|[before, _]| before),
        "seconds_after": search.seconds.map(|[_, after]| after),
        "complete": search.is_complete,
        "error": search.error.as_ref().map(ToString::to_string),
        "trials": search.trials.iter().map(trial).collect::<Value>(),
    })
}

fn print(out: &mut impl Write, searches: &[Search], tuning: &Tuning) -> io::Result<()> {
    if !searches.is_empty() {
        writeln!(out, "{:16}{:>14}{:>14}{:>8}{:>8}", "job", "before", "after", "gain", "trials")?;
    }
    for Search { job, seconds, trials, is_complete, error, .. } in searches {
        let times = seconds.map_or(String::new(), |[before, after]| {
            format!("{:11.3} ms{:11.3} ms{:7.2}×", before * 1e3, after * 1e3, before / after)
        });
        let note = match (error, is_complete) {
            (Some(_), _) => "  failed",
            (None, false) => "  out of time",
            (None, true) => "",
        };
        writeln!(out, "{job:16}{times:36}{:8}{note}", trials.len())?;
    }
    writeln!(out)?;
    if *tuning == Tuning::default() {
        writeln!(out, "Every knob has its default.")?;
    }
    tuning.iter().try_for_each(|(knob, candidate)| {
        writeln!(out, "{:24}{}", knob.escape_debug().to_string(), candidate.escape_debug())
    })
}
