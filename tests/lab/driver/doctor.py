"""Asks the doctor about a job."""

import json
import subprocess
import tempfile
from pathlib import Path

from .job import Job, Json
from .stacks import RECORDED, LabError, Stack


def diagnose(doctor: Path, job: Job, target: str) -> Json:
    """The first subject of the report on the job's files, its executable and a node listing."""
    files = {**job.files(), "node.txt": _node_listing(job, target)}
    command = [str(doctor), "check", *files, str(Stack.load(job.stack).ring)]
    command += ["--no-host", "--target", target, "--format", "json"]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        run = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=60, check=False
        )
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
