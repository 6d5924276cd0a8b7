"""Acts as an ordinary user on the cluster's login node."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..job import Json

HOME = Path("/run/home/ada")
PATIENCE = 600

# Each check's name, and what went wrong or else nothing.
Checks = Iterator[tuple[str, str]]


def shell(command: str, user: str = "ada") -> str:
    """The command's standard output. Its errors go to errors.txt."""
    home = HOME.with_name(user)
    login = ["setpriv", f"--reuid={user}", "--regid=lab", "--clear-groups", "env", "-i"]
    login += [f"HOME={home}", f"USER={user}", "PATH=/run/bin:/usr/bin:/bin"]
    return subprocess.run(
        [*login, "bash", "-c", f"exec 2>errors.txt; {command}"],
        cwd=home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        timeout=PATIENCE,
        check=False,
    ).stdout


def report(command: str, user: str = "ada") -> Json:
    output = shell(command, user)
    if not output:
        errors = HOME.with_name(user).joinpath("errors.txt").read_text()
        raise RuntimeError(f"{command} printed only:\n{errors}")
    parsed: Json = json.loads(output)
    return parsed


def write(name: str, text: str) -> None:
    (HOME / name).unlink(missing_ok=True)
    subprocess.run(
        ["install", "-o", "ada", "-m", "644", "/dev/stdin", str(HOME / name)],
        input=text,
        text=True,
        check=True,
    )


def submit(script: str, options: str = "", before: str = ":") -> str:
    """Runs job.sh on node1 and node2, and gives job.out."""
    write("job.sh", script)
    place = "--nodelist='node[1-2]' --ntasks=2 --ntasks-per-node=1 --time=5"
    sbatch = f"sbatch --quiet --wait {place} --output=job.out {options} job.sh"
    return shell(f"{before}; rm -f job.out; {sbatch}; cat job.out")


def differs(found: object, expected: object) -> str:
    return "" if found == expected else f"found {found!r}, expected {expected!r}"
