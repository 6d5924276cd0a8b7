"""The checks that take a whole cluster. They run as `__main__`, inside cluster/hosts.sh."""

import subprocess
import sys
from pathlib import Path

from ..stacks import LAB, LabError, Stack

PARTS = ("nodes", "allocation", "srun", "verify")
STACKS = ("deb-openmpi4", "openmpi5", "deb-mpich4", "mpich4")


def holds(doctor: Path, parts: list[str]) -> bool:
    if unknown := set(parts) - set(PARTS):
        raise LabError(f"no such part: {', '.join(sorted(unknown))}")
    for name in STACKS:
        Stack.load(name)
    outcomes = [_on_fresh_cluster(doctor, part) for part in parts]
    return all(outcomes)


def _on_fresh_cluster(doctor: Path, part: str) -> bool:
    """Slurm takes minutes to get over a hung node, and a new cluster takes seconds."""
    inside = [sys.executable, "-B", "-m", __name__, str(doctor), part]
    command = [str(LAB / "cluster/hosts.sh"), *inside]
    status = subprocess.run(command, cwd=LAB, check=False).returncode
    if status not in (0, 1):
        raise LabError("the cluster did not start, or did not finish its work")
    return status == 0
