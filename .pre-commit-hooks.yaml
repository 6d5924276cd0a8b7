# The hook runs the mpi-doctor on PATH. Building one would take minutes and a Rust toolchain, which login nodes lack.
- id: mpi-doctor
  name: mpi-doctor lint
  description: Keeps InfiniBand pins out of build recipes, modulefiles and job scripts.
  entry: mpi-doctor lint
  language: system
  types: [text]
  # One run sees all the files, follows one into another, and is parallel itself.
  require_serial: true
