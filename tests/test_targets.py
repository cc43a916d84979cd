"""Several targets and classes: one search for each."""

import pickle

import numpy as np
import pandas as pd
import pytest
from eqsift import SymbolicClassifier
from known import model, table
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
