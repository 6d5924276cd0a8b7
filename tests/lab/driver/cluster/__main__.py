import shutil
import sys

from . import nodes, srun

PARTS = {
    "nodes": nodes.from_login_node,
    "allocation": nodes.inside_job,
    "srun": srun.remedies,
    "verify": srun.verify,
}

doctor, part = sys.argv[1:]
shutil.copy(doctor, "/run/bin/mpi-doctor")
results = []
for name, problem in PARTS[part]():
    print(f"FAIL {name}: {problem}" if problem else f"ok   {name}", flush=True)
    results.append(not problem)
print(f"{part}: {sum(results)} of {len(results)} hold")
sys.exit(0 if all(results) else 1)
