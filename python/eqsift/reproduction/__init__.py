"""The experiments of both papers. Each writes plots and the data behind them."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from eqsift import _core
from eqsift.reproduction import age_layers, predictors, published, random_targets, strategies
from eqsift.reproduction.lab import Lab

EXPERIMENTS: dict[str, Callable[[Lab], None]] = {
    "predictor-size": predictors.size,
    "row-histogram": predictors.histogram,
    "effort-ratio": predictors.effort,
    "strategies": strategies.compare,
    "inheritance": strategies.inheritance,
    "generations": strategies.by_generation,
    "published": published.table,
    "layer-chances": age_layers.chances,
    "maturity-age": age_layers.maturity_age,
    "bloat": random_targets.bloat,
    "complexity": random_targets.complexity,
}


def reproduce(
    out: str | os.PathLike[str],
    names: Sequence[str] = (),
    *,
    quick: bool = False,
    share: float = 1.0,
    n_jobs: int | None = None,
) -> list[Path]:
    """Run these `EXPERIMENTS`, or all, and return the files written to the folder `out`.

    `share` scales the papers' trial counts. `quick` runs a few short trials, which only show that all works.
    """
    for name in names:
        if name not in EXPERIMENTS:
            raise ValueError(f"unknown experiment {name!r}; {_core.suggest(name, list(EXPERIMENTS))}")
    with Lab.open(Path(out), quick, share, n_jobs) as lab:
        for name in dict.fromkeys(names or EXPERIMENTS):
            lab.label = name
            EXPERIMENTS[name](lab)
    return lab.written


__all__ = ["EXPERIMENTS", "reproduce"]
