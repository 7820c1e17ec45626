//! Open MPI, and what the `mpi` crate needs to build.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::debian;
use crate::process;

/// Turns the package `lanework-mpi` on, in a command that selects the whole workspace.
pub const FEATURE: &str = "--features=lanework-mpi/mpi";

/// Only this machine takes part: ranks talk through shared memory, and to their launcher over the loopback interface.
const LOCAL_ONLY: [(&str, &str); 8] = [
    ("OMPI_MCA_plm", "isolated"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_osc", "sm"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_MCA_oob_tcp_disable_ipv6_family", "1"),
    ("PMIX_MCA_ptl_tcp_if_include", "lo"),
    // A container may not let one process read another's memory.
    ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
];

/// Installs Debian's packages. Any other system must have its own.
pub fn install() -> Result<()> {
    if debian::has_apt() {
        return debian::install(&["libopenmpi-dev", "openmpi-bin", "libclang-dev"]);
    }
    ensure!(process::find(&["mpicc"]).is_some(), "no `mpicc` on the PATH: install Open MPI and libclang");
    Ok(())
}

/// A command that runs `program` on so many `ranks`, however few cores there are, and ends it after `seconds`.
pub fn launch(ranks: u32, seconds: u32, program: &Path) -> Command {
    let mut command = Command::new("mpirun");
    command.envs(LOCAL_ONLY).args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
    command.args(["--timeout", &seconds.to_string(), "-n", &ranks.to_string()]).arg(program);
    command
}
