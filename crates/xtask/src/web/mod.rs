//! `cargo xtask web`.

mod check;
mod lint;
mod server;
mod site;
pub mod wasm;

use std::path::PathBuf;

use anyhow::Result;

pub use check::drive;
pub use lint::lint;

use crate::workspace::Workspace;
use server::Server;

#[derive(clap::Args)]
pub struct Options {
    /// The port on 127.0.0.1; 0 takes any free one [default: 8080, or any free one if that is taken]
    #[arg(long, conflicts_with_all = ["out", "check"])]
    port: Option<u16>,
    /// Only write the static site to this folder; files of the same names in it are replaced
    #[arg(long, value_name = "DIR", conflicts_with = "check")]
    out: Option<PathBuf>,
    /// Drive the demo and the minimal program in headless Chromium, and print their sizes
    #[arg(long)]
    check: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    if options.check {
        return check::run(workspace);
    }
    if let Some(dir) = &options.out {
        site::DEMO.write(workspace, dir)?;
        eprintln!("Wrote {}. Any static server will do, over HTTPS or on localhost.", dir.display());
        return Ok(());
    }
    let dir = workspace.scratch("web")?.join("demo");
    site::DEMO.replace(workspace, &dir)?;
    let server = match options.port {
        Some(port) => Server::bind(dir, port)?,
        None => Server::bind(dir.clone(), 8080).or_else(|_| Server::bind(dir, 0))?,
    };
    eprintln!("The demo is at {}. Ctrl+C stops it.", server.url());
    server.serve();
    Ok(())
}
