"""Tables of measured runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .job import Job
from .stacks import LabError

HEADER = ["stack", "env", "launcher args", "outcome", "path", "kind"]


@dataclass(frozen=True)
class Result:
    outcome: str  # ok, fail or hang
    path: str  # what the counters saw: tcp, rdma or -

    def __str__(self) -> str:
        return (
            f"{self.outcome} over {self.path}" if self.outcome == "ok" else self.outcome
        )

    def is_on(self, target: str) -> bool:
        return self.path == {"tcp": "tcp", "roce": "rdma"}[target]


@dataclass(frozen=True)
class Row:
    job: Job
    result: Result
    kind: str  # why the row was tried


def read(path: Path) -> list[Row]:
    lines = [line.split("\t") for line in path.read_text().splitlines()]
    if lines[:1] != [HEADER] or any(len(cells) != len(HEADER) for cells in lines):
        raise LabError(
            f"{path} must have these tab-separated columns: {', '.join(HEADER)}"
        )
    return [
        Row(Job.from_cells(*cells[:3]), Result(*cells[3:5]), cells[5])
        for cells in lines[1:]
    ]


def write(path: Path, rows: Iterable[Row]) -> None:
    lines = [
        [*row.job.cells(), row.result.outcome, row.result.path, row.kind]
        for row in rows
    ]
    path.write_text("".join("\t".join(cells) + "\n" for cells in [HEADER, *lines]))
