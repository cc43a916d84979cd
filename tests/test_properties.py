"""What holds for the result of any fit, tried on seeded random tables and options."""

import json

import numpy as np
import pytest
from eqsift import Formula, SymbolicRegressor, _core, datasets

OPERATORS = [row["name"] for row in json.loads(_core.operators()) if row["name"] != "neg"]


@pytest.mark.parametrize("seed", range(40))
def test_every_member_of_a_front_keeps_the_rules_and_reports_its_true_error(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([1, 2, 6, 40, 500, 40_000], p=[0.05, 0.05, 0.2, 0.3, 0.3, 0.1])
    X, y = datasets.make(rng.choice(list(datasets.LAWS)), rows, rng.choice([0, 0.01, 1]), seed)
    X = (X - rng.choice([0, 1]) * X[0]) * 10.0 ** rng.choice([-20, 0, 0, 20], X.shape[1])
    y = y * 10.0 ** rng.choice([-20, 0, 0, 20])
    weights = rng.uniform(0.1, 10, rows) if seed % 3 == 0 else None
    operators = rng.choice(OPERATORS, rng.integers(1, len(OPERATORS)), replace=False)
    max_complexity = rng.integers(2, 40)
    model = SymbolicRegressor(
        max_evaluations=2_000_000,
        operators=operators,
        max_complexity=max_complexity,
        fitness=rng.choice(["coevolved", "exact", "static", "dynamic", "inherited"]),
        random_state=seed,
        n_jobs=1,
    ).fit(X, y, weights)

    assert np.array_equal(model.predict(X), model.formula_(X))
    counted = np.ones(rows) if weights is None else weights.copy()
    counted[model.outliers_] = 0
    for member in model.front_:
        values = member.formula(X)
        rmse = np.sqrt(np.average((values - y) ** 2, weights=counted))
        assert np.isfinite(values).all(), member
        assert member.rmse == pytest.approx(rmse, rel=1e-9, abs=1e-14 * np.abs(y).max()), member
        assert member.complexity == member.formula.complexity <= max_complexity
        used = {node.op for node in member.formula.nodes()} - {"input", "constant", "parameter", "neg"}
        assert used <= set(operators), member
        reread = Formula(str(member.formula), member.formula.names)
        assert reread == member.formula
        assert np.array_equal(reread(X), values), member
