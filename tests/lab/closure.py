#!/usr/bin/env python3
"""Holds the doctor's view of real executables against ldd's: closure.py [DOCTOR]"""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

LAB = Path(os.environ.get("MPI_LAB", Path.home() / ".cache/mpi-lab"))
RELEASE_BUILD = Path(__file__).resolve().parents[2] / "target/release/mpi-doctor"


@dataclass
class Case:
    program: Path
    family: str
    has_libuct_ib: bool


CASES = [
    Case(LAB / "deb-openmpi4/ring", "openmpi", True),
    Case(LAB / "openmpi5/ring", "openmpi", True),
    Case(LAB / "openmpi4/ring", "openmpi", True),
    Case(LAB / "openmpi3/ring", "openmpi", False),
    Case(LAB / "deb-mpich4/ring", "mpich", True),
    Case(LAB / "mpich4/ring", "mpich", True),
    Case(LAB / "mpich3/ring", "mpich", False),
    Case(LAB / "mvapich4/ring", "mvapich", True),
    # Its mlx provider loads Debian's UCX.
    Case(LAB / "impi/ring", "intel-mpi", True),
    Case(Path("/usr/bin/hpcc"), "openmpi", True),
    Case(Path("/usr/bin/lmp"), "openmpi", True),
]


def output(command: list[str], program: Path) -> str:
    """Runs a command under the variables of the program's stack, and no others."""
    settings = program.with_name("env.sh")
    text = settings.read_text() if settings.exists() else ""
    variables = dict(re.findall(r"'(\w+)=([^']*)'", text), PATH=os.defpath)
    result = subprocess.run(
        command, env=variables, capture_output=True, text=True, check=False
    )
    if result.returncode > 1 or not result.stdout:
        raise OSError(f"{' '.join(command)}: {result.stderr.strip()}")
    return result.stdout


def faults(doctor: str, case: Case) -> list[str]:
    listing = output(["ldd", str(case.program)], case.program)
    expected = set(re.findall(r"(/\S+) \(0x", listing)) | set(
        re.findall(r"(\S+) => not found", listing)
    )
    report = output(
        [doctor, "check", str(case.program), "--no-host", "--format", "json"],
        case.program,
    )
    subject = json.loads(report)["subjects"][0]
    libraries = subject["libraries"]
    needed = {
        library["path"] or library["name"]
        for library in libraries
        if library["loaded"] == "needed"
    }
    found = [f"only ldd has {path}" for path in sorted(expected - needed)]
    found += [f"only the doctor has {path}" for path in sorted(needed - expected)]
    if (subject["mpi"] or {}).get("family") != case.family:
        found.append(f"the MPI is given as {subject['mpi']}")
    if (
        any(
            library["path"] and library["name"].startswith("libuct_ib.")
            for library in libraries
        )
        != case.has_libuct_ib
    ):
        found.append(
            "libuct_ib is missed" if case.has_libuct_ib else "libuct_ib is invented"
        )
    print(f"{case.program}: {len(expected)} libraries, {'; '.join(found) or 'right'}")
    return found


def main() -> int:
    doctor = sys.argv[1] if len(sys.argv) > 1 else str(RELEASE_BUILD)
    try:
        wrong = sum(bool(faults(doctor, case)) for case in CASES)
    except OSError as error:
        print(f"cannot run the comparison: {error}", file=sys.stderr)
        return 2
    print(f"{len(CASES) - wrong} of {len(CASES)} right")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
