"""Builds the checkout that holds this file."""

from pathlib import Path

from spack.package import Executable, depends_on, join_path, license, run_after, version
from spack_repo.builtin.build_systems.cargo import CargoPackage


class MpiDoctor(CargoPackage):
    """Says whether an MPI build is tied to InfiniBand, and how to relaunch or rebuild it for Ethernet or RoCE."""

    git = f"file://{Path(__file__).resolve().parents[5]}"

    license("MIT OR Apache-2.0")

    version("main", branch="main")

    depends_on("c", type="build")
    depends_on("rust@1.95:", type="build")

    @property
    def build_args(
        self,
    ) -> "list[str]":  # Quoted for the Python 3.6 that Spack may run on.
        return ["--locked"]

    @run_after("install")
    def install_manual(self) -> None:
        install_manual = Executable(
            join_path(self.stage.source_path, "packaging", "install-manual")
        )
        install_manual(join_path(self.prefix.bin, "mpi-doctor"), self.prefix)
