//! The `mpi-doctor` command.

fn main() {}
