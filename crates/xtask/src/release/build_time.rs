//! What Lanework adds to a clean release build.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::native::readme_project;
use super::project::Folder;
use super::source::Source;
use crate::process::Run;
use crate::summary::Summary;
use crate::workspace::Workspace;

const MAX_RATIO: f64 = 1.4;

/// One build's time can be a tenth off on a shared machine, so the two are built by turns, so many times.
const TURNS: u32 = 3;

/// In seconds.
#[derive(Default)]
struct Times {
    wall: f64,
    cpu: f64,
}

pub fn check(workspace: &Workspace, folder: &Folder, source: &Source, summary: &mut Summary) {
    let mut notes = Vec::new();
    summary.step("clean release builds", || {
        let files = [("main.rs", include_str!("programs/wgpu.rs"))];
        let projects = [
            ("wgpu", folder.project("wgpu alone", &wgpu_alone(workspace)?, &files)?),
            ("lanework", readme_project(workspace, folder, source)?),
        ];
        let mut means: [Times; 2] = Default::default();
        for _ in 0..TURNS {
            for ((name, dir), mean) in projects.iter().zip(&mut means) {
                let Times { wall, cpu } = build(workspace, dir, name)?;
                mean.wall += wall / f64::from(TURNS);
                mean.cpu += cpu / f64::from(TURNS);
            }
        }
        let [alone, ours] = means;
        for (clock, ours, alone) in [("wall", ours.wall, alone.wall), ("CPU", ours.cpu, alone.cpu)] {
            notes.push(format!("{clock} time: {ours:.0} s against wgpu's {alone:.0} s, {:.2} times", ours / alone));
        }
        // Wall time would also count whatever else the machine is doing.
        let ratio = ours.cpu / alone.cpu;
        ensure!(ratio <= MAX_RATIO, "the build takes {ratio:.2} times wgpu's, past the limit of {MAX_RATIO}");
        Ok(())
    });
    notes.iter().for_each(|note| summary.note(note));
}

/// The workspace's versions of wgpu and of what waits for its futures, each with its default features.
fn wgpu_alone(workspace: &Workspace) -> Result<String> {
    let manifest = fs::read_to_string(workspace.root.join("Cargo.toml"))?;
    let requirement = |name: &str| {
        let version = manifest.lines().find_map(|line| line.strip_prefix(&format!("{name} = "))?.split('"').nth(1));
        version.map(|version| format!("{name} = \"{version}\"\n")).with_context(|| format!("Cargo.toml has no {name}"))
    };
    Ok(format!("[dependencies]\n{}{}", requirement("wgpu")?, requirement("pollster")?))
}

/// Times a build from nothing, downloads aside, and keeps Cargo's report as `NAME.html`.
fn build(workspace: &Workspace, dir: &Path, name: &str) -> Result<Times> {
    workspace.cargo("fetch").current_dir(dir).run()?;
    let target = dir.join("clean target");
    let mut build = workspace.cargo("build");
    // A wrapper may be a cache.
    build.current_dir(dir).env("CARGO_TARGET_DIR", &target).env("RUSTC_WRAPPER", "");
    let (start, cpu_before) = (Instant::now(), children_cpu());
    build.args(["--release", "--timings"]).run()?;
    let wall = start.elapsed().as_secs_f64();
    let cpu = children_cpu().zip(cpu_before).map_or(wall, |(after, before)| after - before);

    let report = workspace.scratch("build-time")?.join(format!("{name}.html"));
    fs::copy(target.join("cargo-timings/cargo-timing.html"), report)?;
    fs::remove_dir_all(target)?;
    Ok(Times { wall, cpu })
}

/// The seconds of CPU that this process's finished children have used, and theirs.
#[cfg(unix)]
fn children_cpu() -> Option<f64> {
    let mut usage = std::mem::MaybeUninit::uninit();
    // SAFETY: the pointer is to a `rusage`, which is read only if the call has filled it.
    let usage =
        unsafe { (libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr()) == 0).then(|| usage.assume_init()) }?;
    Some([usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum())
}

/// Wall time stands in for it.
#[cfg(not(unix))]
fn children_cpu() -> Option<f64> {
    None
}
