//! The `mpi-doctor` command.

fn main() -> std::process::ExitCode {
    mpi_doctor::main()
}
