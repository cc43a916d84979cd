"""Errors that are not alike and Gaussian: outliers, percentage noise, and known error bars."""

import numpy as np
import pytest
from commands import invoke
from known import model, noise, table

X = table(v=(5, 40), area=(1.8, 3), idle=(0, 1))
LAW = 0.19 * X["area"] * X["v"] ** 2
BAD_ROWS = [17, 130, 251]


def spoiled(seed):
    y = LAW * (1 + 0.03 * noise(seed=seed))
    y[BAD_ROWS] += 3000
    return y


@pytest.mark.parametrize("seed", range(6))
def test_outliers_do_not_spoil_the_pick_and_are_named(seed):
    fitted = model().fit(X, spoiled(seed))
    assert fitted.form_ == "c1*v**2*area"
    assert sorted(fitted.account_.outliers) == BAD_ROWS
    assert "rows 17, 130, 251" in fitted.cautions_[0]


def test_outliers_are_named_by_their_rows_although_some_are_held_out():
    outliers = model(loss="huber", validation_fraction=0.1).fit(X, spoiled(0)).account_.outliers
    assert outliers and set(outliers) <= set(BAD_ROWS)


def test_the_command_names_outliers_by_their_lines(tmp_path):
    rows = np.column_stack([*X.values(), spoiled(0)])
    np.savetxt(tmp_path / "drag.csv", rows, delimiter=",", header="v,area,idle,force", comments="")
    printed = invoke("fit", tmp_path / "drag.csv", "--seed", 0, "--evaluations", 3e7).stdout
    assert "lines 19, 132, 253" in " ".join(printed.split())


def test_huber_finds_the_law_under_outliers_and_percentage_noise():
    fitted = model(loss="huber").fit(X, spoiled(0))
    assert fitted.form_ == "c1*v**2*area"
    assert fitted.cautions_ == []


@pytest.mark.parametrize("y", [LAW, LAW + 5 * noise()], ids=["exact", "even noise"])
def test_usual_errors_give_no_caution(y):
    assert model().fit(X, y).cautions_ == []


@pytest.mark.parametrize("loss", ["squared", "huber", "absolute"])
def test_standard_errors_and_intervals_hold_under_percentage_noise(loss):
    x = {"x": np.geomspace(1, 300, 300)}
    law, misses, inside = 2 * x["x"] ** 1.3, [], []
    for seed in range(30):
        fitted = model(template="a*x**b", loss=loss).fit(x, law * (1 + 0.03 * noise(seed=seed)))
        misses.append((fitted.constants_["b"] - 1.3) / fitted.standard_errors_["b"])
        (low, high), new = fitted.predict_interval(x), law * (1 + 0.03 * noise(seed=100 + seed))
        inside.append((low < new) & (new < high))
    assert 0.6 < np.sqrt(np.mean(np.square(misses))) < 1.5
    assert 0.92 < np.mean(inside, axis=0)[-50:].mean() < 0.98
    assert ("times larger" in " ".join(fitted.cautions_)) == (loss == "squared")


def test_the_pick_is_one_that_known_error_bars_accept():
    x = np.linspace(0, 20, 15)
    law = 0.012 + 0.0843 * x - 0.0006 * x**2
    sigma = 0.003 + 0.005 * law
    for seed in range(5):
        fitted = model().fit({"x": x}, law + sigma * noise(15, seed), sigma=sigma)
        assert fitted.chi2_ < 30
    line = model(template="a*x").fit({"x": x}, law, sigma=sigma)
    assert "misses something" in line.cautions_[0]
