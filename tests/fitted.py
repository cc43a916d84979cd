"""A quick fit with awkward column names, for the tests of what comes after a fit."""

from functools import cache

import numpy as np
import pandas as pd
from eqsift import SymbolicRegressor

TARGET = "</title><b>yield</b> $%$"
_random = np.random.default_rng(0)
X = pd.DataFrame(_random.uniform(1, 3, (200, 4)), columns=["lambda", "Temp (°C)", "</script><i>", "N"])
Y = (X.iloc[:, 0] * X.iloc[:, 1] ** 2 + 5.3 / X.iloc[:, 2] + _random.normal(0, 0.1, 200)).rename(TARGET)


@cache
def _fit():
    return SymbolicRegressor(max_evaluations=5_000_000, random_state=0, n_jobs=1).fit(X, Y)


def fitted():
    model = SymbolicRegressor()
    vars(model).update(vars(_fit()))
    return model
