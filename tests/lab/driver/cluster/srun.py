"""Jobs that fail under Slurm, and must work once the doctor's first remedy is applied."""

import json
import shlex

from ..job import Json
from ..stacks import INSTALLED, Stack
from .user import Checks, differs, report, shell, submit, write

# Stack, the script's lines, srun's options, and whether the doctor sees the job's output.
FAILING = [
    ("deb-openmpi4", "", "", True),
    ("deb-openmpi4", "", "--mpi=pmi2", True),
    ("openmpi5", "", "--mpi=pmi2", False),
    ("deb-mpich4", "", "", True),
    ("deb-mpich4", "", "--mpi=pmix", False),
    ("mpich4", "", "--mpi=none", False),
    ("mpich4", "", "--mpi=pmix", True),
    ("deb-mpich4", "", "--mpi=pmi2 --export=UCX_TLS=rc", False),
    (
        "deb-openmpi4",
        "",
        "--mpi=pmix --export=OMPI_MCA_btl=self,OMPI_MCA_pml=ob1",
        False,
    ),
    # The caller's value beats the one in the list.
    ("deb-mpich4", "export UCX_TLS=rc", "--mpi=pmi2 --export=ALL,UCX_TLS=tcp", False),
]
# Each runs as it is, but its setting does not reach the ranks.
DROPPING = [("", "--export=NONE"), ("#SBATCH --export=NONE", ""), ("", "--export=HOME")]
INTERFACES = {"deb-openmpi4": "pmix", "deb-mpich4": "pmi2"}


def remedies() -> Checks:
    for stack, lines, options, with_log in FAILING:
        name = f"{stack}: {lines}; srun {options}".replace(": ;", ":")
        yield name, _mends(stack, lines, options, with_log)
    for stack, interface in INTERFACES.items():
        for directive, option in DROPPING:
            problem = _exports(stack, directive, f"--mpi={interface} {option}")
            yield f"{stack}: {directive or f'srun {option}'}", problem
        yield from _memlock(stack, f"--mpi={interface}")


def _script(lines: str, options: str, program: object) -> str:
    return f"#!/bin/bash\n#SBATCH --nodes=2\n{lines}\nsrun {options} {program}\n"


def _diagnose(*paths: object, target: str = "tcp") -> Json:
    words = " ".join(map(str, paths))
    command = f"mpi-doctor check {words} --no-host --target {target} --format json"
    subject: Json = report(command)["subjects"][0]
    return subject


def _applied(remedy: Json, lines: str, options: str) -> tuple[str, str]:
    for words in remedy["remove_args"]:
        options = options.replace(words, "")
    added = [f"unset {name}" for name in remedy["unset"]]
    added += [f"export {name}={shlex.quote(it)}" for name, it in remedy["env"].items()]
    arguments = shlex.join(remedy["launcher_args"])
    return "\n".join([lines, *added]), f"{arguments} {options}"


def _mends(stack: str, lines: str, options: str, with_log: bool) -> str:
    ring = Stack.load(stack).ring
    if "ring ok" in submit(_script(lines, options, ring)):
        return "it runs without a remedy"
    subject = _diagnose("job.sh", ring, "job.out" if with_log else "")
    if not subject["remedies"]:
        return "no remedy"
    remedy = subject["remedies"][0]
    output = submit(_script(*_applied(remedy, lines, options), ring))
    return "" if "ring ok" in output else f"{remedy['summary']}\n{output[:600]}"


def _reporting(stack: str) -> str:
    """A program that runs ring, after printing what its rank was given."""
    said = "echo rank has UCX_TLS=$UCX_TLS memlock=$(ulimit -l) stack=$(ulimit -s)"
    write("rank.sh", f"#!/bin/sh\n{said}\nexec {Stack.load(stack).ring}\n")
    shell("chmod +x rank.sh")
    return "./rank.sh"


def _exports(stack: str, directive: str, options: str) -> str:
    lines, program = f"{directive}\nexport UCX_TLS=tcp,self", _reporting(stack)
    if "UCX_TLS=tcp" in submit(_script(lines, options, program)):
        return "the setting arrives without a remedy"
    write("job.sh", _script(lines, options, Stack.load(stack).ring))
    offered = _diagnose("job.sh", Stack.load(stack).ring)["remedies"]
    if not offered:
        return "no remedy"
    output = submit(_script(*_applied(offered[0], lines, options), program))
    return differs((output.count("UCX_TLS=tcp,self"), "ring ok" in output), (2, True))


def _memlock(stack: str, options: str) -> Checks:
    """The login shell has a low soft limit, which Slurm copies into the job."""
    low, program = "ulimit -S -l 64 -s 9000", _reporting(stack)
    ample = f"memlock={shell('ulimit -H -l').strip()} stack=9000"
    survey = "mpi-doctor nodes --format json --timeout 120 >nodes.json"
    output = submit(_script(survey, options, program), before=low)
    yield f"{stack}: the login limit travels", differs(output.count("memlock=64 "), 2)
    write("job.sh", _script("", options, Stack.load(stack).ring))
    subject = _diagnose("job.sh", "nodes.json", Stack.load(stack).ring, target="roce")
    remedy = next((it for it in subject["remedies"] if "ulimit" in str(it)), None)
    if subject["cause"] != "memlock" or not remedy:
        yield f"{stack}: memlock", f"the doctor says {subject['answer']}"
        return
    commands = "\n".join(remedy["commands"])
    option = next(word for word in remedy["summary"].split() if "--propagate" in word)
    for name, lines, sbatch in (("ulimit", commands, ""), (option, "", option)):
        output = submit(_script(lines, options, program), sbatch, before=low)
        outcome = (output.count(ample), "ring ok" in output)
        yield f"{stack}: {name}", differs(outcome, (2, True))


def verify() -> Checks:
    for stack, interface in INTERFACES.items():
        pin = "export UCX_TLS=rc OMPI_MCA_pml=ucx"
        for lines, options, expected in (
            ("", f"--mpi={interface}", "works"),
            (pin, f"--mpi={interface}", "needs-remedy"),
            ("", "--mpi=none", "needs-remedy"),
        ):
            model = _script(lines, options, INSTALLED / stack / "ring")
            name = f"verify, {stack}: {lines}; srun {options}".replace(": ;", ":")
            yield name, _verified(stack, model, expected)


def _verified(stack: str, model: str, expected: str) -> str:
    write("model.sh", model)
    wrapper = "mpicc.openmpi" if "openmpi" in stack else "mpicc.mpich"
    command = f"mpi-doctor verify model.sh --cc {wrapper} --target tcp --timeout 120"
    output = submit(f"#!/bin/bash\n{command} --format json 2>verify.err\n")
    if not output:
        return shell("cat verify.err")
    verification = json.loads(output)
    problem = differs(verification["result"], expected)
    return problem and f"{problem}\n{json.dumps(verification['attempts'])[:1500]}"
