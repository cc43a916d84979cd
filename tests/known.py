"""What the tests of prior knowledge share."""

import numpy as np
from eqsift import Formula, SymbolicRegressor


def table(rows=300, seed=0, **ranges):
    rng = np.random.default_rng(seed)
    return {name: rng.uniform(low, high, rows) for name, (low, high) in ranges.items()}


def noise(rows=300, seed=1):
    return np.random.default_rng(seed).standard_normal(rows)


def model(evaluations=30e6, **options):
    return SymbolicRegressor(**{"random_state": 0, "max_evaluations": evaluations, **options})


def with_outliers(y, share=0.05):
    rng = np.random.default_rng(2)
    rows = rng.choice(len(y), round(share * len(y)), replace=False)
    spoiled = y.copy()
    spoiled[rows] += rng.choice([-1, 1], len(rows)) * rng.uniform(5, 30, len(rows)) * y.std()
    return spoiled, rows


def as_function(account, X):
    """A formula's predictions as a function of its fitted constants, and their values."""
    form = Formula(account.expanded, [*X, *account.constants])
    names = list(account.standard_errors)
    start = np.array([account.constants[name] for name in names])
    return (
        lambda values: (
            form(X | account.constants | dict(zip(names, values, strict=True))) + 0 * next(iter(X.values()))
        ),
        start,
    )
