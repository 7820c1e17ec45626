//! The suite as wasm, in a headless browser.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::selection::Selection;
use crate::process::Run;
use crate::setup::lavapipe::Lavapipe;
use crate::setup::{bindgen, browser, rust};
use crate::summary::Summary;
use crate::workspace::Workspace;

/// For a whole pass. A panic outside a test's own future leaves the test waiting, and only this ends it.
const TIMEOUT_SECONDS: u32 = 1800;

/// These take long on a software adapter, and other tests compile the same templates. Only a thorough run has them.
const LONG: [&str; 13] = [
    "a_hundred_thousand_frames",
    "a_loop_that_never_reads",
    "the_pipeline_cache_is_bounded",
    "the_longest_lengths",
    "a_large_sort",
    "narrow_keys_and_pairs",
    "pairs_are_stable_around",
    "within_their_key_bits",
    "one_line_is_right_around",
    "long_float_sums",
    "shard::memory::",
    "shard::results_equal",
    "shard::every_reduction",
];

/// WebGPU on SwiftShader, and no traffic of the browser's own.
const CHROMIUM_FLAGS: [&str; 7] = [
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

#[derive(Clone, Copy)]
pub enum Browser {
    Chromium,
    Firefox,
}

/// One run of the suite.
struct Pass {
    name: &'static str,
    /// The variable that makes the runner choose the thread.
    mode: &'static str,
    /// What the harness is told. A page has no environment, so this goes in the user agent.
    settings: &'static str,
    /// The only test modules that run, unless there is a filter. `None` is all of them.
    modules: Option<&'static [&'static str]>,
}

const PASSES: [Pass; 2] = [
    Pass {
        name: "main thread, all features",
        mode: "WASM_BINDGEN_USE_BROWSER",
        settings: "LANEWORK_TEST_THREAD=main",
        modules: None,
    },
    Pass {
        name: "worker, WebGPU's defaults",
        mode: "WASM_BINDGEN_USE_DEDICATED_WORKER",
        settings: "LANEWORK_TEST_THREAD=worker LANEWORK_TEST_DEVICE=defaults",
        // A thread changes how the runtime opens, submits and waits, and nothing in an algorithm.
        modules: Some(&["browser", "devices", "faults", "guest", "streams", "transfers"]),
    },
];

impl Pass {
    /// The tests to leave out of each of the `runs` that make up the pass. The runner takes one filter, but any number
    /// of these.
    fn skipped(&self, workspace: &Workspace, selection: &Selection, runs: usize) -> Result<Vec<Vec<String>>> {
        let suite = fs::read_to_string(workspace.root.join("tests/main.rs"))?;
        let modules = suite.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
        let of_run = |run| {
            let is_wanted = |i, module| self.modules.map_or(i % runs == run, |wanted| wanted.contains(&module));
            let others = modules.clone().enumerate().filter(|&(i, module)| !is_wanted(i, module));
            let long = LONG.into_iter().filter(|_| !selection.thorough).map(String::from);
            others.map(|(_, module)| format!("{module}::")).chain(long).collect()
        };
        let is_whole = self.modules.is_none() && selection.filter.is_empty();
        Ok((0..if is_whole { runs } else { 1 }).map(of_run).collect())
    }
}

impl Browser {
    /// Sets the browser up, and runs the selected tests in each pass.
    pub fn test(self, workspace: &Workspace, selection: &Selection, summary: &mut Summary) -> Result<()> {
        for pass in &PASSES {
            for skipped in pass.skipped(workspace, selection, self.runs())? {
                let name = format!("suite: {}, {}", self.name(), pass.name);
                summary.step(&name, || self.run(workspace, pass, selection, &skipped));
            }
        }
        Ok(())
    }

    /// How often it is started for the whole suite. Firefox runs out of memory on some hundreds of tests, probably as it
    /// keeps devices and pipelines until it collects garbage.
    fn runs(self) -> usize {
        match self {
            Self::Chromium => 1,
            Self::Firefox => 3,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Chromium => "Chromium",
            Self::Firefox => "Firefox",
        }
    }

    fn run(self, workspace: &Workspace, pass: &Pass, selection: &Selection, skipped: &[String]) -> Result<()> {
        let mut cargo = rust::cargo_for(workspace, rust::WASM, "test")?;
        let settings =
            selection.variables().fold(pass.settings.into(), |all, (name, value)| format!("{all} {name}={value}"));
        self.select(workspace, &settings, &mut cargo)?;
        let runner = bindgen::install(workspace)?.join("wasm-bindgen-test-runner");
        cargo
            .args(["--package=lanework", "--test=suite"])
            // No browser reads DWARF here, and it is half of what the runner has to parse.
            .args(["--config", "profile.dev.package.lanework.strip='debuginfo'"])
            // The limits on a kernel's depth go by the size of an optimised naga's frames on wasm's small stack.
            .args(["--config", "profile.dev.lto=false"])
            .arg("--config")
            // As a list, since Cargo splits a plain string at its blanks.
            .arg(format!("target.{}.runner={}", rust::WASM, json!([runner])))
            .arg("--")
            .args(selection.arguments(skipped))
            .env(pass.mode, "1")
            .env("WASM_BINDGEN_TEST_TIMEOUT", TIMEOUT_SECONDS.to_string())
            .env("WASM_BINDGEN_TEST_DRIVER_TIMEOUT", "60")
            .run()
    }

    /// Makes the runner under `command` start this browser, with `settings` for the harness.
    fn select(self, workspace: &Workspace, settings: &str, command: &mut Command) -> Result<()> {
        // The runner takes the first driver that it is told of.
        command.env_remove("GECKODRIVER").env_remove("CHROMEDRIVER");
        let capabilities = match self {
            Self::Chromium => {
                let agent = format!("--user-agent={settings} LANEWORK_TEST_UNIFORMITY=1");
                let args = [&CHROMIUM_FLAGS[..], &[&agent]].concat();
                command.env("CHROMEDRIVER", browser::chromedriver()?);
                // The driver gives up on a main thread that is busy for longer than a script may take.
                json!({
                    "goog:chromeOptions": { "binary": browser::chromium()?, "args": args },
                    "timeouts": { "script": TIMEOUT_SECONDS * 1000 },
                })
            }
            Self::Firefox => {
                if cfg!(target_os = "linux") {
                    Lavapipe::install()?.select(command);
                }
                command.env("GECKODRIVER", browser::geckodriver(workspace)?);
                let prefs = json!({
                    "dom.webgpu.enabled": true,
                    "gfx.webgpu.ignore-blocklist": true,
                    "general.useragent.override": settings,
                });
                json!({
                    "moz:firefoxOptions": { "binary": browser::firefox()?, "prefs": prefs },
                    "timeouts": { "script": TIMEOUT_SECONDS * 1000 },
                })
            }
        };
        let file = workspace.scratch("webdriver")?.join(format!("{}.json", self.name()));
        fs::write(&file, capabilities.to_string())?;
        command.env("WASM_BINDGEN_TEST_WEBDRIVER_JSON", file);
        Ok(())
    }
}
