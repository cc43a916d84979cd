"""The speed of the preset, and the effort to solve multiplexers. Times are processor time."""

import time

import numpy as np
from eqsift import SymbolicRegressor, datasets, evolve
from eqsift.rules import RuleProblem

ELEVEN = {"population": 2, "brood": 8, "subset_size": 64, "layers": {"certainty": 32}}
TWENTY = {
    "population": 2,
    "subset_size": 256,
    "layers": {"certainty": 32, "tie_samples": 1024},
    "epoch_evaluations": 200_000,
}


def timed(work, *arguments, **options):
    began = time.process_time()
    return work(*arguments, **options), time.process_time() - began


def preset():
    for name in ("f1", "f2", "f3"):
        X, y = datasets.make(name, 200, random_state=0)
        # With an epsilon of zero, no run ends early.
        options = {"preset": "schmidt-lipson", "preset_settings": {"epsilon": 0}, "max_evaluations": 10**7}
        runs = [
            timed(SymbolicRegressor(**options, n_jobs=1, random_state=seed).fit, X, y) for seed in range(5)
        ]
        seconds = [spent * 10**7 / model.n_evaluations_ for model, spent in runs]
        print(f"preset on {name}: {np.mean(seconds):.2f} s for 10 million (at most {max(seconds):.2f})")


def multiplexer(address_bits, label, seeds, **options):
    problem, (X, y) = RuleProblem.multiplexer(address_bits), datasets.multiplexer(address_bits)
    X = np.asfortranarray(X, dtype=np.float64)
    results, seconds = zip(
        *(timed(evolve, problem, random_state=seed, **options) for seed in range(seeds)), strict=True
    )
    millions = [result.n_evaluations / 1e6 for result in results]
    solved = sum((result.best.predict(X) == y).all() for result in results)
    print(
        f"{X.shape[1]}-multiplexer, {label}: {solved}/{seeds} right on all rows;"
        f" {np.mean(millions):.2f} ± {np.std(millions, ddof=1) / seeds**0.5:.2f} million evaluations;"
        f" {np.mean(seconds):.3f} s (at most {max(seconds):.3f})"
    )


preset()
multiplexer(2, "defaults", 30)
multiplexer(3, "defaults", 30)
multiplexer(3, "best setting", 30, settings=ELEVEN)
multiplexer(3, "the same on all rows", 30, fitness="exact", settings={"population": 2, "brood": 8})
multiplexer(4, "best setting", 10, settings=TWENTY, max_time=60)
