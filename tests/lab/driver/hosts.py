"""Runs jobs for real: on two network namespaces, or in the Soft-RoCE guest."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .job import Job
from .stacks import LAB, LabError
from .table import Result

AT_ONCE = 2
# A busy machine can look like a hang, so a hang is tried again with more patience.
TIMEOUTS = (6, 15)
GUEST_SECONDS_PER_JOB = 150


def run(jobs: Mapping[str, Job], target: str, logs: Path | None) -> Iterator[Result]:
    """Results in the jobs' order. Each job's output is kept in `logs`, under the job's key."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = (logs or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{name}.txt" for name in jobs]
        if target == "roce":
            yield from _in_guest(dict(zip(paths, jobs.values(), strict=True)), folder)
            return
        pool = ThreadPoolExecutor(AT_ONCE)
        try:
            yield from pool.map(_on_namespaces, jobs.values(), paths)
        finally:
            pool.shutdown(cancel_futures=True)


def _shell_line(job: Job, log: Path) -> str:
    command = shlex.join(
        [str(LAB / "two-hosts.sh"), job.stack, *job.env, "--", *job.args]
    )
    heading = shlex.quote(f"# {job}")
    return f"{{ echo {heading}; {command} || true; }} </dev/null >{shlex.quote(str(log))} 2>&1\n"


def _on_namespaces(job: Job, log: Path) -> Result:
    for seconds in TIMEOUTS:
        env = {**os.environ, "LAB_TIMEOUT": str(seconds)}
        subprocess.run(["bash", "-c", _shell_line(job, log)], env=env, check=True)
        result = _result(log)
        if result.outcome != "hang":
            break
    return result


def _in_guest(jobs: Mapping[Path, Job], folder: Path) -> list[Result]:
    """All jobs in one boot, since booting takes longer than most of them."""
    if not jobs:
        return []
    seconds = GUEST_SECONDS_PER_JOB * (len(jobs) + 1)
    env = {**os.environ, "LAB_OUT": str(folder), "LAB_VM_TIMEOUT": str(seconds)}
    with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".sh") as script:
        script.writelines(_shell_line(job, log) for log, job in jobs.items())
        script.flush()
        command = [str(LAB / "roce-vm.sh"), "bash", script.name]
        if subprocess.run(command, env=env, check=False).returncode != 0:
            raise LabError("the Soft-RoCE guest did not finish its work")
    return [_result(log) for log in jobs]


def _result(log: Path) -> Result:
    output = log.read_text(errors="replace")
    closing = re.search(r"two-hosts: (ok|fail|hang) (\S+) \(exit ", output)
    if not closing:
        raise LabError(f"the lab could not run this job:\n{output}")
    return Result(closing[1], closing[2])
