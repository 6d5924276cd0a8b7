//! `mpi-doctor completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Failure, Status, print_bytes};

/// Print the script that lets a shell complete the doctor's arguments
#[derive(Args)]
#[command(after_help = "For this bash session: source <(mpi-doctor completions bash)")]
pub(super) struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Status, Failure> {
        // The generator panics on a failed write, so it gets a buffer and not standard output.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
        print_bytes(&script)?;
        Ok(Status::Clean)
    }
}
