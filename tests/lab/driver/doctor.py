"""Asks the doctor about a job."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .job import Job, Json
from .stacks import RECORDED, LabError, Stack


def diagnose(doctor: Path, job: Job, target: str) -> Json:
    """The first subject of the report on the job's files, its executable and a node listing."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), job, target)
        return check(doctor, Path(folder), job, target)


def write_files(folder: Path, job: Job, target: str) -> None:
    for name, text in {**job.files(), "node.txt": _node_listing(job, target)}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def ask(
    doctor: Path, folder: Path, job: Job, target: str, *command: str
) -> subprocess.CompletedProcess[str]:
    """Runs a subcommand on the files in the folder and on the job's executable."""
    paths = [".", str(Stack.load(job.stack).ring)]
    return subprocess.run(
        [str(doctor), *command, *paths, "--no-host", "--target", target],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def check(doctor: Path, folder: Path, job: Job, target: str) -> Json:
    run = ask(doctor, folder, job, target, "check", "--format", "json")
    return _first_subject(run, job)


def examine(
    doctor: Path,
    paths: Sequence[Path],
    target: str,
    env: Mapping[str, str] | None = None,
) -> Json:
    """The first subject of the report on these paths alone."""
    command = [
        str(doctor),
        "check",
        *map(str, paths),
        "--no-host",
        "--target",
        target,
        "--format",
        "json",
    ]
    run = subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=60, check=False
    )
    return _first_subject(run, paths[0])


def _first_subject(run: subprocess.CompletedProcess[str], job: Job | Path) -> Json:
    if run.returncode not in (0, 1):
        raise LabError(
            f"the doctor exited with {run.returncode} on {job}:\n{run.stderr}"
        )
    subject: Json = json.loads(run.stdout)["subjects"][0]
    return subject


def _node_listing(job: Job, target: str) -> str:
    bridge = "-docker0" if job.lab_setting("LAB_DOCKER0") else ""
    name = "roce" if target == "roce" else f"ethernet{bridge}"
    return (RECORDED / "nodes" / f"{name}.txt").read_text()
