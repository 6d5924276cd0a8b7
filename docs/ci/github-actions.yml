# Save as .github/workflows/mpi-doctor.yml. Set the repository variables MPI_DOCTOR_GIT and MPI_DOCTOR_REV
# to the address of mpi-doctor's repository and the commit to use.
name: mpi-doctor
on:
  push:
  pull_request:
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # only for code scanning
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/mpi-doctor
          key: mpi-doctor-${{ vars.MPI_DOCTOR_REV }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$GIT" --rev "$REV" mpi-doctor
        env:
          GIT: ${{ vars.MPI_DOCTOR_GIT }}
          REV: ${{ vars.MPI_DOCTOR_REV }}
      # These two steps are only for code scanning.
      - run: mpi-doctor lint . --format sarif --fail-on never > "$RUNNER_TEMP/mpi-doctor.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/mpi-doctor.sarif
      - run: mpi-doctor lint . --format github
