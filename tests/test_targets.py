"""Several targets, classes and time series: one search for each."""

import pickle

import numpy as np
import pandas as pd
import pytest
from eqsift import Dynamics, SymbolicClassifier
from known import model, table
from scipy.integrate import solve_ivp
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

X = table(600, x=(-2, 2), z=(-2, 2))
x, z = X.values()


def test_each_target_gets_its_own_formula():
    y = pd.DataFrame({"area": x * z, "length": x + z})
    fitted = pickle.loads(pickle.dumps(model(units=["m", "m"], target_unit=["m**2", "m"]).fit(X, y)))
    assert [str(formula) for formula in fitted.formulas_] == ["x*z", "x + z"]
    assert [each.target_name_ for each in fitted.estimators_] == ["area", "length"]
    assert fitted.predict(X) == pytest.approx(y.to_numpy())
    with pytest.raises(ValueError, match="several targets"):
        fitted.report("unused.html")
    assert fitted.set_params(units=None, target_unit=None).fit(X, x).predict(X) == pytest.approx(x)
    assert not hasattr(fitted, "formulas_")


def test_the_probabilities_of_two_classes_are_recovered():
    chance = expit(3 * x * z)
    labels = np.where(np.random.default_rng(1).random(len(x)) < chance, "yes", "no")
    fitted = pickle.loads(
        pickle.dumps(SymbolicClassifier(random_state=0, max_evaluations=20e6).fit(X, labels))
    )
    assert fitted.classes_.tolist() == ["no", "yes"]
    assert np.abs(fitted.predict_proba(X)[:, 1] - chance).mean() < 0.03
    assert fitted.formula_.variables == ["x", "z"]


def test_rings_that_no_line_separates_are_told_apart():
    unseen = table(600, seed=1, x=(-2, 2), z=(-2, 2))
    ring = [np.digitize(np.hypot(*rows.values()), [1, 1.7]) for rows in (X, unseen)]
    fitted = SymbolicClassifier(random_state=0, max_evaluations=60e6).fit(X, ring[0])
    assert fitted.score(unseen, ring[1]) > 0.95
    assert fitted.predict_proba(unseen).sum(axis=1) == pytest.approx(1)


@parametrize_with_checks(
    [SymbolicClassifier(random_state=0, max_evaluations=600_000, n_jobs=1)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "a search on repeated rows takes another random path"
    },
)
def test_the_classifier_keeps_scikit_learns_conventions(estimator, check):
    check(estimator)


def predation(start, seed):
    rng = np.random.default_rng(seed)
    t = np.sort(rng.uniform(0, 30, 1000))
    rates = lambda _, s: [1.1 * s[0] - 0.4 * s[0] * s[1], 0.1 * s[0] * s[1] - 0.4 * s[1]]  # noqa: E731
    clean = solve_ivp(rates, t[[0, -1]], start, t_eval=t, rtol=1e-10, atol=1e-10).y
    return (
        t,
        clean.T,
        dict(
            zip(
                ["prey", "hunters"],
                clean + 0.01 * clean.std(1)[:, None] * rng.standard_normal(clean.shape),
                strict=True,
            )
        ),
    )


def test_equations_are_found_in_noisy_uneven_runs_and_simulate_a_new_one():
    times, _, runs = zip(predation([10, 5], 0), predation([4, 1], 1), strict=True)
    fitted = pickle.loads(pickle.dumps(Dynamics(random_state=0, max_evaluations=30e6).fit(times, runs)))
    assert [formula.complexity <= 11 for formula in fitted.formulas_] == [True, True]
    assert str(fitted).startswith("dprey/dt = ")
    t, clean, _ = predation([7, 2], 2)
    assert fitted.simulate({"hunters": 2, "prey": 7}, t) == pytest.approx(clean, rel=0.05)


@pytest.mark.parametrize(
    ("t", "states", "message"),
    [
        (np.arange(5.0), np.ones((5, 2)), "24 rows or more"),
        (np.arange(60.0) // 2, np.ones((60, 2)), "stands twice"),
        (np.arange(60.0), np.full((60, 2), np.nan), "NaN or infinity in row 0"),
        ([np.arange(60.0)] * 2, [{"a": x[:60]}, {"b": x[:60]}], "has the variables a"),
    ],
)
def test_a_mistake_in_a_time_series_is_named(t, states, message):
    with pytest.raises(ValueError, match=message):
        Dynamics().fit(t, states)
