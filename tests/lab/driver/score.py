"""Holds the doctor's verdicts and first remedies against measured runs."""

from dataclasses import dataclass, field
from pathlib import Path

from . import hosts, table
from .doctor import diagnose
from .job import LAB_SETTING, Job
from .table import Result, Row


@dataclass
class Tally:
    what: str
    checks: list[bool] = field(default_factory=list)

    def add(self, passed: bool, complaint: str) -> None:
        self.checks.append(passed)
        if not passed:
            print(complaint, flush=True)

    def reaches(self, percent: float) -> bool:
        print(
            f"{sum(self.checks)} of {len(self.checks)} {self.what} (needs {percent:g}%)"
        )
        return 100 * sum(self.checks) >= percent * len(self.checks)


def is_judged(row: Row, target: str) -> bool:
    """Leaves out RoCE rows that show Soft-RoCE's own habits, or a state that the listing lacks."""
    outranked_by_veth = row.result.path == "tcp" and not row.job.env
    return target == "tcp" or not (
        row.kind == "rxe-quirk"
        or outranked_by_veth
        or any(word.startswith(LAB_SETTING) for word in row.job.env)
        or row.job.stack in ("impi", "deb-openmpi4")
    )


def verdicts(
    doctor: Path, rows: dict[int, Row], target: str
) -> tuple[Tally, dict[int, Job | None]]:
    """Also gives each job that missed the target as its first remedy leaves it, if it got one."""
    tally = Tally("verdicts right")
    remedied: dict[int, Job | None] = {}
    for line, row in rows.items():
        subject = diagnose(doctor, row.job, target)
        verdict = subject["verdicts"].get(target)
        on_target = row.result.is_on(target)
        tally.add(
            verdict == ("ready" if on_target else "relaunch"),
            f"line {line}: {row.job}\n    the verdict is {verdict}, the run: {row.result}",
        )
        # Another launcher is a remedy that words added to the launch line cannot express.
        if not on_target and not row.job.lab_setting("LAB_LAUNCHER"):
            remedy = next(
                (r for r in subject["remedies"] if r["target"] == target), None
            )
            remedied[line] = row.job.after(remedy) if remedy else None
    return tally, remedied


def remedies(
    rows: dict[int, Row],
    remedied: dict[int, Job | None],
    target: str,
    logs: Path | None,
    cache: Path | None,
) -> Tally:
    """Runs each remedied job, unless the table `cache` already holds its result."""
    cached = table.read(cache) if cache and cache.exists() else []
    known: dict[Job, Result] = {row.job: row.result for row in cached}
    lines = {job: line for line, job in remedied.items() if job and job not in known}
    jobs = {f"{line}-remedy": job for job, line in lines.items()}
    for new, result in zip(jobs.values(), hosts.run(jobs, target, logs), strict=True):
        known[new] = result
        if cache:
            table.write(cache, (Row(*entry, "remedy") for entry in known.items()))

    tally = Tally("first remedies ran")
    for line, job in remedied.items():
        why = f"the remedy gives {known[job]}: {job}" if job else "no remedy"
        works = job is not None and known[job].is_on(target)
        tally.add(works, f"line {line}: {rows[line].job}\n    {why}")
    return tally
