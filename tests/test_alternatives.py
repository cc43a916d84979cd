"""The doubt about the form: alternatives, the intervals that cover them, and extrapolation."""

import json
import pickle

import eqsift
import numpy as np
import pytest
from known import model, noise

x = np.linspace(1, 3, 20)
X, Y = {"x": x}, 3.2 * np.exp(-0.37 * x) + 0.03 * noise(20)


@pytest.fixture
def torn(tmp_path):
    """Makes a model whose alternatives are two forms that fit alike, with a given weight on the second."""
    forms = [model(template=form).fit(X, Y) for form in ("a*exp(-b*x)", "a + b*x + c*x**2")]

    def make(weight):
        document = forms[0]._document()
        first, second = (form._document()["alternatives"][0] for form in forms)
        document["alternatives"] = [first | {"weight": 1 - weight}, second | {"weight": weight}]
        (tmp_path / "torn.json").write_text(json.dumps(document))
        return eqsift.load(tmp_path / "torn.json"), *forms

    return make


@pytest.mark.parametrize("has_noise", [True, False])
def test_an_interval_spans_the_alternatives_that_have_weight(torn, has_noise):
    both, first, second = (np.array(each.predict_interval([2, 9], noise=has_noise)) for each in torn(0.3))
    assert both == pytest.approx(np.array([np.minimum(first, second)[0], np.maximum(first, second)[1]]))
    assert np.ptp(both[:, 1]) > 3 * np.ptp(first[:, 1])
    assert np.array(torn(0.01)[0].predict_interval([2, 9], noise=has_noise)) == pytest.approx(first)


def test_an_inverse_interval_ends_where_the_prediction_interval_meets_the_reading(torn):
    both = torn(0.3)[0]
    _, lower, upper = both.predict_inverse(1.5)
    assert [both.predict_interval(lower)[0][0], both.predict_interval(upper)[1][0]] == pytest.approx(
        [1.5, 1.5]
    )


def test_alternatives_start_with_the_pick_and_are_stored(tmp_path):
    fitted = model(1e7).fit(X, Y)
    found, pick = fitted.alternatives_, fitted.front_.pick
    assert found[0].formula == fitted.formula_ and len(found) > 1
    assert sum(each.weight for each in found) == pytest.approx(1)
    assert len(repr(found).splitlines()) == len(found) + 1
    fitted.save(tmp_path / "model.json")
    for copy in (eqsift.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert copy.alternatives_ == found
        assert np.array_equal(copy.predict_interval(X), fitted.predict_interval(X))
    [alone] = fitted.choose(0).alternatives_
    assert (alone.formula, alone.weight) == (fitted.front_[0].formula, 1)
    assert np.ptp(fitted.predict_interval(X)[1]) == 0
    assert fitted.choose(pick).alternatives_ == found


def test_a_snapped_number_has_an_error_and_widens_the_band():
    t = np.linspace(0, 10, 100)
    y = 4 * t + 0.1 * noise(100)
    fitted, free = model(3e6).fit({"t": t}, y), model(template="a*t + b").fit({"t": t}, y)
    [(value, error)] = fitted.account_.snapped
    assert (value, error) == (4, pytest.approx(0.1 / np.linalg.norm(t), rel=0.25))
    assert f"± {error:.2g}" in repr(fitted.account_) and not fitted.constants_
    ours, theirs = (np.ptp(each.predict_interval(t, noise=False), axis=0) for each in (fitted, free))
    assert (ours > 0.95 * theirs).all()


def test_the_band_holds_the_true_curve():
    law, held = 1.7 * x**1.9 + 0.2, []
    for seed in range(12):
        low, high = model(1e7).fit(X, law + 0.2 * noise(20, seed)).predict_interval(X, noise=False)
        held.append((low <= law) & (law <= high))
    assert np.mean(held) > 0.85


def test_errors_and_the_band_allow_for_errors_that_drift():
    t, misses, held = np.arange(400.0), [], []
    for seed in range(40):
        errors = np.convolve(noise(500, seed), 0.8 ** np.arange(101), "valid")
        fitted = model(template="a*t + b", n_jobs=1).fit({"t": t}, 0.1 * t + errors)
        misses.append((fitted.constants_["a"] - 0.1) / fitted.standard_errors_["a"])
        low, high = fitted.predict_interval(t, noise=False)
        held.append((low <= 0.1 * t) & (0.1 * t <= high))
    assert 0.7 < np.std(misses) < 1.4 and np.mean(held) > 0.85


def test_the_band_covers_a_shape_that_the_formula_misses():
    t = np.linspace(0, 10, 300)
    law = 2.3 * t + 0.5 * np.sin(3 * t)
    fitted = model(1e6, operators=["+", "*"], max_complexity=7).fit({"t": t}, law + 0.2 * noise())
    low, high = fitted.predict_interval(t, noise=False)
    assert np.mean((low <= law) & (law <= high)) > 0.9


def test_an_interval_for_scatter_by_a_factor_is_multiplicative():
    size = np.geomspace(1, 1e4, 200)
    fitted = model(template="a*x**b", loss="log").fit({"x": size}, 3 * size**0.7 * 2 ** noise(200))
    (low, high), centre = fitted.predict_interval(size), fitted.predict(size)
    assert low * high == pytest.approx(centre**2)
    assert high / centre == pytest.approx(2**1.96, rel=0.25)


@pytest.mark.parametrize(
    "as_table", [lambda x: {"x": x}, lambda x: np.array(x)[:, None]], ids=["dict", "array"]
)
def test_predict_says_once_that_it_extrapolates(as_table, caplog):
    fitted = model(template="a*x + b").fit(X, Y)
    fitted.predict(as_table([0.9, 3.1]))
    assert not caplog.messages
    for _ in range(3):
        fitted.predict(as_table([2.0, 4.0]))
    assert caplog.messages == ["1 row(s) extrapolate: 'x' was fitted from 1 to 3"]
