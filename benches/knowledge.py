"""Candidates tried a second with each kind of prior knowledge, against the plain fit.

One thread and seconds of CPU, for the whole of `fit`. The data are noisy, so that no search stops early.
"""

import sys
import time

import numpy as np
from eqsift import SymbolicRegressor

UNITS = {"units": {"t": "s", "tau": "s", "x": "m", "z": "m"}, "target_unit": "m"}
FEATURES = {
    "plain": {},
    "sample_weight": {"sample_weight": True},
    "sigma": {"sigma": True},
    "absolute": {"loss": "absolute"},
    "huber": {"loss": "huber"},
    "relative": {"loss": "relative"},
    "poisson": {"loss": "poisson"},
    "loss as a formula": {"loss": "loss(y, p) = abs(y - p)**1.5"},
    "loss as a function": {"loss": lambda y, p: np.abs(y - p) ** 1.5},
    "template": {"template": "a*exp(-b*t/tau) + f(x, z)"},
    "guesses": {"guesses": ["x**2/z"]},
    "units": UNITS,
    "structure": {"structure": {"nesting": {"sin": {"sin": 0}}, "costs": {"exp": 4}, "required": ["x"]}},
    "integers": {"structure": {"numbers": "integer"}},
    "named constant": {"constants": {"g": 9.81}},
    "own operator": {"operators": ["gauss(u) = exp(-u**2)"]},
    "validation": {"validation_fraction": 0.2},
}
EVALUATIONS = float(sys.argv[1]) if len(sys.argv) > 1 else 300e6


def rate(rows, sample_weight=False, sigma=False, **options):
    rng = np.random.default_rng(0)
    t, tau, x, z = rng.uniform(1, 4, (4, rows))
    y = (x * np.exp(-t / tau) + x**2 / z) * (1 + 0.05 * rng.standard_normal(rows))
    model = SymbolicRegressor(max_evaluations=EVALUATIONS, random_state=0, n_jobs=1, **options)
    began = time.process_time()
    model.fit(
        {"t": t, "tau": tau, "x": x, "z": z}, y, x if sample_weight else None, sigma=x if sigma else None
    )
    return model.n_candidates_ / (time.process_time() - began)


SymbolicRegressor(max_evaluations=1, **UNITS).fit(
    dict.fromkeys(UNITS["units"], np.ones(3)), np.ones(3)
)  # loads pint
plain = None
print("| Feature | 1,000 rows | 200,000 rows |\n|---|---|---|")
for name, options in FEATURES.items():
    rates = np.array([rate(rows, **options) for rows in (1000, 200_000)])
    cells = [f"{r / 1e6:.2f} M/s" for r in rates] if plain is None else [f"{r:.2f}" for r in rates / plain]
    plain = rates if plain is None else plain
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
