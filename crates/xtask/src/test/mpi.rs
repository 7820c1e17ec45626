//! `cargo xtask test --mpi`.

use anyhow::{Result, ensure};

use super::pass::Pass;
use super::selection::Selection;
use crate::process::Run;
use crate::setup::lavapipe::Lavapipe;
use crate::setup::mpi;
use crate::summary::Summary;
use crate::workspace::{Kind, Workspace};

/// The ways in which `tests/ranks.rs` lets its last rank fail, each with what the job must then say.
const FAILURES: [(&str, &str, &[&str]); 5] = [
    ("gives an error", "error", &["rank 3 failed: its input is missing"]),
    ("panics", "panic", &["its index is out of range", "rank 3 failed: it panicked"]),
    ("returns too soon", "return", &["it waits for rank 3, which has finished"]),
    ("makes another call", "disagree", &["stencil: the ranks disagree"]),
    ("fails between exchanges", "handled", &["rank 3 failed:", "out of range"]),
];

pub fn run(workspace: &Workspace, selection: &Selection, summary: &mut Summary) -> Result<()> {
    mpi::install()?;
    let lavapipe = cfg!(target_os = "linux").then(Lavapipe::install).transpose()?;
    let passes = lavapipe.as_ref().map_or_else(Pass::on_machine, Pass::on_lavapipe);
    // Open MPI's plug-ins would load the system's C++ runtime first, which may be too old for the pinned driver.
    let runtime = lavapipe.and_then(|lavapipe| lavapipe.runtime);
    let programs = workspace.build(&[mpi::FEATURE, "--test=ranks", "--example=heat_mpi"])?;
    let launch = |ranks, kind, name| {
        let mut command = mpi::launch(ranks, if selection.thorough { 3000 } else { 300 }, programs.path(kind, name)?);
        passes[0].configure(workspace, command.envs(selection.variables()))?;
        command.envs(runtime.iter().map(|path| ("LD_PRELOAD", path)));
        anyhow::Ok(command)
    };

    for ranks in [1, 2, 4] {
        summary.step(&format!("MPI: sharded against plain, -n {ranks}"), || launch(ranks, Kind::Test, "ranks")?.run());
    }
    summary.step("MPI: example heat_mpi, -n 4", || launch(4, Kind::Example, "heat_mpi")?.run());
    for (what, argument, words) in FAILURES {
        summary.step(&format!("MPI: a rank that {what} ends the job"), || {
            let output = launch(4, Kind::Test, "ranks")?.arg(argument).output()?;
            let (said, status) = (String::from_utf8_lossy(&output.stderr), output.status);
            // A job that ran out of time has another status.
            ensure!(status.code() == Some(1), "the job ended with {status}, and said:\n{said}");
            ensure!(
                words.iter().all(|word| said.contains(word)),
                "the job should have said {words:?}, and said:\n{said}"
            );
            Ok(())
        });
    }
    Ok(())
}
