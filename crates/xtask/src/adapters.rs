//! The adapters that this machine has before any set-up, as `lanework info` reports them.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::{Kind, Programs};

pub struct Adapter {
    pub is_gpu: bool,
    pub is_vulkan: bool,
}

pub fn list(programs: &Programs) -> Result<Vec<Adapter>> {
    let mut info = Command::new(programs.path(Kind::Binary, "lanework")?);
    // Not having an adapter is an answer here, so the complaint about it is shown only if the command breaks.
    let output = info.args(["info", "--json"]).output().context("cannot start `lanework info`")?;
    let none = output.status.code() == Some(3) && output.stdout.is_empty();
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() || none, "`lanework info` failed ({}): {complaint}", output.status);
    String::from_utf8(output.stdout)?.lines().map(parse).collect()
}

fn parse(line: &str) -> Result<Adapter> {
    let adapter: Value = serde_json::from_str(line).with_context(|| format!("`lanework info` printed `{line}`"))?;
    let field = |key: &str| adapter[key].as_str().with_context(|| format!("`lanework info` gave no {key} in `{line}`"));
    Ok(Adapter { is_gpu: field("type")? != "software", is_vulkan: field("backend")?.eq_ignore_ascii_case("vulkan") })
}
