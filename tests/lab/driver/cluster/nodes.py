"""`mpi-doctor nodes` through each tool, with node7 odd, node8 hung and node9 off."""

import json
import subprocess
import time

from ..job import Json
from ..stacks import Stack
from .user import Checks, differs, report, shell, submit, write

SECONDS = 20
NODES = f"mpi-doctor nodes --format json --timeout {SECONDS}"
ODD = {
    ("node7", "rdma-devices", "mlx5_1:1", "mlx5_0:1"),
    ("node7", "gid-index", "5", "3"),
    ("node7", "mtu", "1400", "1500"),
    ("node7", "rate", "25 Gb/s", "100 Gb/s"),
    ("node7", "firmware", "16.28.1002", "16.35.3006"),
}
RETRIES = (
    "[node1:77:0:77] ib_mlx5_log.c:179  Transport retry count exceeded on mlx5_0:1/RoCE "
    "(synd 0x15 vend 0x81 hw_synd 0/0)\n"
    "[node1:77:0:77] ib_mlx5_log.c:179  RC QP 0x1a wqe[3]: SEND --e [inl len 10] [rqpn 0x2b "
    "rmac 0c:42:a1:00:00:07 sgix 3 dgid ::ffff:10.78.0.7 tc 106]\n"
)


def from_login_node() -> Checks:
    subprocess.run(["hang"], check=True)
    for tool in ("ssh", "pdsh", "clush"):
        yield tool, _judge(f"{NODES} --via {tool} 'node[1-9]'", ["node8", "node9"], 1)
    through_csh = report(f"{NODES} 'node[1-6]'", "cshell")
    yield "ssh to a csh user", differs(_groups(through_csh), ["node[1-6]"])
    survey = report(f"{NODES} 'node[1-7]'")
    yield from _uses(survey)

    # srun tries a silent node twice, and takes a while to end each time.
    yield (
        "srun from the login node",
        _judge(f"{NODES} --via srun 'node[1-9]'", ["node8", "node9"], 3),
    )
    states = shell("squeue --noheader --states=all --format=%T").split()
    left = [state for state in states if state in ("RUNNING", "PENDING")]
    yield "srun leaves no job behind", differs(left, []) if states else "no job ran"


def inside_job() -> Checks:
    subprocess.run(["hang"], check=True)
    yield "srun inside a job", _judge(f"salloc --nodes=8 {NODES}", ["node8"], 3)


def _groups(survey: Json) -> list[str]:
    return [group["hosts"] for group in survey["groups"]]


def _judge(command: str, silent: list[str], timeouts: int) -> str:
    start = time.monotonic()
    survey = report(command)
    seconds = time.monotonic() - start
    odd = {
        (it["hosts"], it["aspect"], it["found"], it["expected"])
        for it in survey["outliers"]
    }
    # Only a job shows that node7's slurmd has a lower limit.
    usual = f"{shell('ulimit -l').strip()} KiB".replace("unlimited KiB", "unlimited")
    limit = {("node7", "memlock", "64 KiB", usual)}
    in_job = "srun" in command or "salloc" in command
    is_slow = seconds > SECONDS * (timeouts + 1)
    return (
        differs(_groups(survey), ["node[1-6]"])
        or differs(odd, ODD | limit if in_job else ODD)
        or differs(sorted(it["host"] for it in survey["unanswered"]), silent)
        or differs(survey["unanswered"][0]["reason"], f"no answer within {SECONDS} s")
        or (f"took {seconds:.0f} s" if is_slow else "")
    )


def _uses(survey: Json) -> Checks:
    write("nodes.json", json.dumps(survey))
    write("retries.log", RETRIES)
    diagnosis = shell("mpi-doctor check retries.log nodes.json")
    yield "check names the peer", "" if "Suspect node7" in diagnosis else diagnosis

    profile = shell("mpi-doctor site init nodes.json | tee site.toml")
    wanted = ['name = "main"', 'fabric = "roce"', 'ports = ["mlx5_0:1"]']
    lacking = [line for line in wanted if line not in profile]
    shown = shell("mpi-doctor site show site.toml")
    yield "site init", differs(lacking, []) or differs(shown, profile)

    tcp = next(it for it in survey["settings"] if it["fabric"] == "tcp")
    exports = "".join(f"export {it['name']}={it['value']}\n" for it in tcp["env"])
    for stack, interface in (("deb-openmpi4", "pmix"), ("deb-mpich4", "pmi2")):
        launch = f"srun --mpi={interface} {Stack.load(stack).ring}"
        output = submit(f"#!/bin/bash\n{exports}{launch}\n")
        works = exports and "ring ok" in output
        yield f"the common settings, {stack}", "" if works else output
