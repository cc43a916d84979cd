"""Single runs of the first paper's algorithm, and curves through many of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift import _core
from eqsift.columns.inputs import Floats
from eqsift.datasets import LAWS, Law
from eqsift.formula import Formula
from eqsift.reproduction.lab import Lab, Row
from eqsift.reproduction.statistics import mean_with_error

STRATEGIES = ("coevolved", "static", "dynamic", "exact")
EVALUATIONS = 10_000_000
GENERATIONS = 20_000
UNLIMITED = 2**62


@dataclass(frozen=True)
class Trial:
    """Everything that fixes one run on a function of `x`."""

    text: str
    low: float
    high: float
    rows: int = 200
    evenly_spaced: bool = True
    fitness: str = "coevolved"
    settings: str = "{}"
    """As JSON, so that a trial can be hashed."""
    operators: tuple[str, ...] | None = None
    evaluations: int = UNLIMITED
    generations: int = UNLIMITED
    largest_error: float | None = None
    seed: int = 0

    @classmethod
    def on(cls, law: str | Law, settings: dict[str, Any] | None = None, **fields: Any) -> "Trial":
        """A trial on a law, or on one of `LAWS` by name."""
        law = LAWS[law] if isinstance(law, str) else law
        return cls(law.text, *law.ranges["x"], settings=json.dumps(settings or {}), **fields)

    def data(self) -> tuple[Floats, Floats]:
        """The training and the test rows, each as `[x, y]`."""
        first, second = np.random.default_rng(self.seed).uniform(self.low, self.high, (2, self.rows))
        steps = np.linspace(self.low, self.high, self.rows)
        formula = Formula(self.text, ["x"])
        train, test = (
            np.stack([x, formula(x[:, None], n_jobs=1)])
            for x in (steps if self.evenly_spaced else first, second)
        )
        return train, test[:, np.isfinite(test[1])]


@dataclass(frozen=True)
class Record:
    """What was seen of a trial. The arrays follow its top-ranked solution through time."""

    converged: bool
    evaluations: Floats
    generations: Floats
    test_error: Floats
    """Mean absolute error, over the test target's mean distance from its mean."""
    size: Floats
    row_use: NDArray[np.int64]


def run_trial(trial: Trial) -> Record:
    """Run it on one thread, without the GIL."""
    train, test = trial.data()
    request = {
        "fitness": trial.fitness,
        "operators": trial.operators,
        "settings": json.loads(trial.settings),
        "limits": {name: getattr(trial, name) for name in ("evaluations", "generations", "largest_error")},
        "seed": trial.seed,
    }
    converged, trace, row_use = _core.preset_trial(train.tolist(), test.tolist(), json.dumps(request))
    evaluations, generations, error, size = np.transpose(trace)
    with np.errstate(all="ignore"):
        error = error / np.abs(test[1] - test[1].mean()).mean()
    return Record(
        converged, evaluations, generations, np.where(np.isnan(error), np.inf, error), size, np.array(row_use)
    )


def repeat(lab: Lab, trial: Trial, papers_count: int, what: str) -> list[Record]:
    """The same trial from each seed. A seed gives every strategy the same first population."""
    return lab.run(run_trial, [replace(trial, seed=seed) for seed in lab.seeds(papers_count)], what)


def curve(records: Sequence[Record], clock: str, times: Floats) -> list[Row]:
    """The runs at each time, in "evaluations" or "generations". An ended run stands still."""
    rows: list[Row] = []
    for time in np.unique(np.round(times)):
        seen = [(r, np.searchsorted(getattr(r, clock), time, side="right") - 1) for r in records]
        errors = [record.test_error[at] if at >= 0 else np.inf for record, at in seen]
        low, median, high = np.quantile(errors, [0.25, 0.5, 0.75], method="nearest")
        done = [100 * (record.converged and at == len(record.size) - 1) for record, at in seen]
        rows.append(
            {
                clock: int(time),
                "trials": len(records),
                "median_test_error": median,
                "median_test_error_low": low,
                "median_test_error_high": high,
                **mean_with_error("percent_converged", done),
                **mean_with_error("nodes", [record.size[max(at, 0)] for record, at in seen]),
            }
        )
    return rows
