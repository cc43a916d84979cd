"""What all experiments share: trial counts, threads, progress and output files."""

import csv
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import track

from eqsift.system.extras import require
from eqsift.system.threads import thread_count

Job = TypeVar("Job", bound=Hashable)
Result = TypeVar("Result")
Row = Mapping[str, Any]

_QUICK_SHARE = 0.02
_QUICK_SHORTENING = 20


@dataclass
class Lab:
    """Runs each distinct trial once, however many figures use it."""

    out: Path
    quick: bool
    share: float
    pool: ThreadPoolExecutor
    label: str = ""
    written: list[Path] = field(default_factory=list)
    _trials: dict[Hashable, Future[Any]] = field(default_factory=dict)

    @classmethod
    @contextmanager
    def open(cls, out: Path, quick: bool, share: float, n_jobs: int | None) -> Iterator["Lab"]:
        """Make every check before any trial runs."""
        if not 0 < share <= 100:
            raise ValueError(f"share must be above 0 and at most 100, not {share}")
        require("matplotlib", "plots")
        pool = ThreadPoolExecutor(thread_count(n_jobs))
        out.mkdir(parents=True, exist_ok=True)
        try:
            yield cls(out, quick, _QUICK_SHARE if quick else share, pool)
        finally:
            pool.shutdown(cancel_futures=True)

    def seeds(self, papers_count: int) -> range:
        """One for each trial, and at least two, so that there is a spread."""
        return range(max(2, math.ceil(papers_count * self.share)))

    def budget(self, full: int) -> int:
        """The length of a trial."""
        return full // _QUICK_SHORTENING if self.quick else full

    def run(self, work: Callable[[Job], Result], jobs: Sequence[Job], what: str = "") -> list[Result]:
        """`work` on each job, on all threads."""
        for job in jobs:
            if (work, job) not in self._trials:
                self._trials[work, job] = self.pool.submit(work, job)
        console = Console(stderr=True)
        shown = track(jobs, f"{self.label} {what}", console=console, disable=not console.is_terminal)
        return [self._trials[work, job].result() for job in shown]

    def save(self, name: str, rows: Sequence[Row]) -> None:
        """Write `name.csv`."""
        with self._path(f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]) if rows else [])
            writer.writeheader()
            writer.writerows(rows)

    @contextmanager
    def plot(self, name: str, title: str, rows: int = 1, columns: int = 1) -> Iterator[Any]:
        """Yield the axes of `name.png`."""
        size = (2.6 + 3.6 * columns if columns < 3 else 3.4 * columns, 1.0 + 2.8 * rows)
        figure = require("matplotlib.figure", "plots").Figure(figsize=size, layout="constrained")
        yield figure.subplots(rows, columns)
        figure.suptitle(f"{title} (quick run)" if self.quick else title)
        for axes in figure.axes:
            axes.grid(alpha=0.25)
        figure.savefig(self._path(f"{name}.png"), dpi=90)

    def _path(self, name: str) -> Path:
        self.written.append(self.out / name)
        return self.written[-1]


def draw_lines(
    axes: Any, rows: Sequence[Row], x: str, y: str, by: str = "", band: tuple[str, str] | None = None
) -> None:
    """One line for each value of the column `by`, with a band between two more columns."""
    for group in dict.fromkeys(row.get(by) for row in rows):
        own = [row for row in rows if row.get(by) == group]
        xs, ys, *edges = ([row[name] for row in own] for name in (x, y, *(band or ())))
        (line,) = axes.plot(xs, ys, label=group, marker="." if len(xs) < 25 else None)
        if edges:
            axes.fill_between(xs, *edges, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xlabel=x.replace("_", " "), ylabel=y.replace("_", " "))
    if by:
        axes.legend(fontsize="small")
