"""Several targets and classes: one search for each."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from eqsift import SymbolicClassifier
from known import model, table
from scipy.special import expit
from sklearn.base import clone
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


Y = pd.DataFrame({"p": x * z, "p 2": x + z})
BARS = pd.DataFrame({"p": np.full(len(x), 0.1), "p 2": 3.0})


def half_widths(fitted, **options):
    low, high = fitted.predict_interval(X, 0.6827, **options)
    return np.mean(high - low, axis=0) / 2


@pytest.mark.parametrize(
    "sigma",
    [
        BARS.iloc[:, ::-1],
        BARS.iloc[:, ::-1].add_suffix("_error"),
        BARS.set_axis(["first", "second"], axis=1),
        BARS.to_numpy(),
        {"p 2": 3.0, "p": 0.1},
    ],
    ids=["named", "suffixed", "other names", "array", "numbers"],
)
def test_error_bars_go_to_their_target(sigma):
    fitted = model(max_evaluations=1e6).fit(X, Y, sigma=sigma)
    assert half_widths(fitted) == pytest.approx([0.1, 3], rel=0.05)
    assert half_widths(fitted, sigma=sigma) == pytest.approx([0.1, 3], rel=0.05)


def test_held_out_targets_match_by_name():
    fitted = model(max_evaluations=2e6).fit(X, Y, sigma=BARS, validation=(X, Y.iloc[:, ::-1], BARS))
    assert [part.account_.validation_loss for part in fitted.estimators_] == pytest.approx([0, 0], abs=1e-9)
    with pytest.raises(ValueError, match="do not match the targets"):
        fitted.fit(X, Y, validation=(X, Y.set_axis(["q", "p"], axis=1)))


@pytest.mark.parametrize("budget", [np.int64(600_000), np.float32(600_000), np.array(600_000)], ids=repr)
def test_targets_share_a_budget_of_any_numeric_type(budget):
    fitted = model(max_evaluations=budget, max_time=budget).fit(X, Y)
    assert [part.max_evaluations for part in fitted.estimators_] == [300_000] * 2
    assert fitted.estimators_[0].max_time <= 300_000


def test_a_clone_keeps_metadata_routing_and_shares_the_callback():
    seen = []
    with sklearn.config_context(enable_metadata_routing=True):
        original = model(callback=seen.append, operators=["+"]).set_fit_request(sigma="bars")
        copy = clone(original)
        assert copy.get_metadata_routing().fit.requests["sigma"] == "bars"
    assert copy.callback is original.callback
    assert copy.operators == ["+"] and copy.operators is not original.operators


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
