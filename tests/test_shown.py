"""What is shown of a fit: enough digits, and the error that ranks the front."""

import json
import pickle

import eqsift
import numpy as np
import pytest
from commands import NOISY, X, invoke, write_noisy_table


def model(**options):
    return eqsift.SymbolicRegressor(max_evaluations=2e6, random_state=0, n_jobs=1, **options)


def test_a_formula_is_shown_with_the_digits_that_it_needs(tmp_path):
    t = 1772438400 + 1800.0 * np.arange(100)
    y = 20 + (t - t[0]) / 1e4 + np.random.default_rng(0).normal(0, 0.2, 100)
    fitted = model(template="a + b*t").fit({"t": t}, y)
    fitted.save(tmp_path / "model.json")
    assert np.abs(eqsift.Formula(fitted.formula_.rounded(4))(t) - y).max() > 5
    for copy in (fitted, eqsift.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        text = copy.formula_.rounded()
        np.testing.assert_allclose(eqsift.Formula(text)(t), fitted.predict(t), atol=0.06)
        assert 4 < copy.formula_.digits < 10
        constant = text.split()[0].lstrip("-")
        for shown in (repr(copy.front_), copy.formula_.to_latex(), copy.front_._repr_html_()):
            assert constant in shown


@pytest.mark.parametrize("noise", [0, 0.01])
def test_four_digits_where_they_suffice(noise):
    inputs, y = eqsift.datasets.make("ideal_gas", noise=noise, random_state=0)
    assert model().fit(inputs, y).formula_.digits == 4


@pytest.mark.parametrize(
    ("options", "sigma", "name", "heading"),
    [
        ({"loss": "absolute"}, None, "loss", "loss"),
        ({}, 1.0, "chi2", "χ²"),
        ({"validation_fraction": 0.3}, None, "validation_loss", "held-out loss"),
    ],
)
def test_the_front_shows_the_error_that_ranks_it(options, sigma, name, heading, tmp_path):
    model(**options).fit(X, NOISY, sigma=sigma).save(tmp_path / "model.json")
    front = eqsift.load(tmp_path / "model.json").choose(0).front_
    errors = [row[name] for row in front.to_dicts()]
    assert errors == sorted(errors, reverse=True)
    for table in (repr(front), front._repr_html_()):
        assert heading in table
        assert f"{errors[-1]:.4g}" in table


def test_fit_takes_another_member_as_the_pick(tmp_path):
    arguments = [
        "fit",
        write_noisy_table(tmp_path / "gas.csv"),
        "--evaluations",
        1e6,
        "--out",
        tmp_path / "m.json",
    ]
    assert json.loads(invoke(*arguments, "--member", 0, "--json").stdout)["pick"] == 0
    assert eqsift.load(tmp_path / "m.json").front_.pick == 0
    assert "no member 99" in invoke(*arguments, "--member", 99).stderr
    assert eqsift.load(tmp_path / "m.json").front_.pick > 0
