//! Running other programs, with errors that name the command.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// Ways to run a command to its end. Its standard error always reaches the user.
pub trait Run {
    /// Fails unless the command succeeds.
    fn run(&mut self) -> Result<()>;
    /// Like `run`, but ends the command and fails once `limit` has passed.
    fn run_within(&mut self, limit: Duration) -> Result<()>;
    /// Like `run`, and returns the standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        check(self, status)
    }

    fn run_within(&mut self, limit: Duration) -> Result<()> {
        let mut child = self.spawn().with_context(|| cannot_start(self))?;
        let start = Instant::now();
        while start.elapsed() < limit {
            if let Some(status) = child.try_wait()? {
                return check(self, status);
            }
            thread::sleep(Duration::from_millis(100));
        }
        child.kill()?;
        child.wait()?;
        bail!("`{}` did not finish in {} s", describe(self), limit.as_secs())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output().with_context(|| cannot_start(self))?;
        check(self, output.status)?;
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// The first of `programs` that is on the `PATH`.
pub fn find(programs: &[&str]) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    programs.iter().find_map(|program| {
        let file = format!("{program}{}", env::consts::EXE_SUFFIX);
        env::split_paths(&path).map(|dir| dir.join(&file)).find(|candidate| candidate.is_file())
    })
}

/// The value of the search path `variable` with `dir` in front.
pub fn prepend(dir: &Path, variable: &str) -> Result<OsString> {
    let rest = env::var_os(variable).filter(|value| !value.is_empty());
    let dirs = [dir.to_owned()].into_iter().chain(rest.iter().flat_map(env::split_paths));
    env::join_paths(dirs).with_context(|| format!("cannot put {} on {variable}", dir.display()))
}

/// The program's name and its arguments, for messages.
fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    program.into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", describe(command))
}

fn check(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "`{}` failed ({status})", describe(command));
    Ok(())
}
