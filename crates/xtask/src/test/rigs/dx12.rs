//! The Windows build of the suite, on DirectX 12 with FXC, under Wine.

use anyhow::{Context, Result};

use crate::process::Run;
use crate::setup::rust;
use crate::setup::wine::{TARGET, Wine};
use crate::test::selection::Selection;
use crate::workspace::{PACKAGES, Workspace};

const VARIABLES: [(&str, &str); 4] = [
    ("WGPU_BACKEND", "dx12"),
    ("WGPU_DX12_COMPILER", "fxc"),
    // A debug build would tell FXC to skip its optimiser, which is the slow part and what users run.
    ("WGPU_DEBUG", "0"),
    // Wine has no debug layer.
    ("WGPU_VALIDATION", "0"),
];

pub fn suite(workspace: &Workspace, selection: &Selection) -> Result<()> {
    let variables: Vec<_> = VARIABLES.into_iter().chain(selection.variables()).collect();
    let runner = Wine::install(workspace)?.runner(&variables)?;
    let words: Option<Vec<_>> = runner.iter().map(|word| word.to_str()).collect();
    // A JSON array of strings is also TOML, and unlike the runner's variable it can hold a path with spaces.
    let runner = serde_json::to_string(&words.context("the path to Wine is not UTF-8")?)?;
    rust::cargo_for(workspace, TARGET, "test")?
        .arg(format!("--config=target.{TARGET}.runner={runner}"))
        .args(PACKAGES)
        .args(["--test=suite", "--"])
        .args(&selection.filter)
        .run()
}

pub fn time_fxc(workspace: &Workspace) -> Result<()> {
    let filter = ["--ignored", "--nocapture", "translation::compile_time::"].map(String::from).into();
    suite(workspace, &Selection { thorough: false, filter })
}
