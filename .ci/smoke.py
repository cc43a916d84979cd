"""Fit a law with whichever eqsift is installed, to show that a wheel works."""

import numpy as np
from eqsift import SymbolicRegressor, datasets

X, y = datasets.make("projectile", random_state=0)
model = SymbolicRegressor(random_state=0).fit(X, y)
print(model.formula_)
np.testing.assert_allclose(model.predict(X), y, rtol=1e-9)
