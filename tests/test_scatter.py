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
    assert fitted.predict(X) == pytest.approx(LAW, rel=0.02)
    assert sorted(fitted.account_.outliers) == fitted.outliers_.tolist() == BAD_ROWS
    assert fitted.cautions_ == []


def test_least_squares_keeps_outliers_and_names_them():
    fitted = model(loss="squared", template="a*area*v**2").fit(X, spoiled(0))
    assert sorted(fitted.account_.outliers) == BAD_ROWS
    assert "rows 17, 130, 251" in fitted.cautions_[0]


@pytest.mark.parametrize("loss", ["auto", "huber"])
def test_outliers_are_named_by_their_rows_although_some_are_held_out(loss):
    outliers = model(loss=loss, validation_fraction=0.1).fit(X, spoiled(0)).account_.outliers
    assert outliers and set(outliers) <= set(BAD_ROWS)


def test_the_command_names_outliers_by_their_lines(tmp_path):
    rows = np.column_stack([*X.values(), spoiled(0)])
    np.savetxt(tmp_path / "drag.csv", rows, delimiter=",", header="v,area,idle,force", comments="")
    printed = invoke("fit", tmp_path / "drag.csv", "--seed", 0, "--evaluations", 3e7).stdout
    assert "lines 19, 132, 253" in " ".join(printed.split())


def test_huber_finds_the_law_under_outliers_and_percentage_noise():
    fitted = model(loss="huber").fit(X, spoiled(0))
    assert fitted.predict(X) == pytest.approx(LAW, rel=0.03)
    assert fitted.cautions_ == []


@pytest.mark.parametrize("y", [LAW, LAW + 5 * noise()], ids=["exact", "even noise"])
def test_usual_errors_give_no_caution(y):
    assert model().fit(X, y).cautions_ == []


@pytest.mark.parametrize("loss", ["auto", "log", "squared", "huber", "absolute"])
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


@pytest.mark.parametrize("given", ["sigma", "sample_weight"])
def test_intervals_follow_the_error_bars_of_the_rows_nearby(given):
    x = np.geomspace(0.1, 100, 300)
    sigma = 0.05 * 3 * x
    y, new = (3 * x + sigma * noise(seed=seed) for seed in (0, 1))
    fitted = model(template="a*x").fit({"x": x}, y, **{given: sigma if given == "sigma" else sigma**-2})
    low, high = fitted.predict_interval({"x": x})
    inside = (low < new) & (new < high)
    assert 0.9 < inside[:150].mean() < 0.99 and 0.9 < inside[150:].mean() < 0.99


@pytest.mark.parametrize(("rows", "seed"), [(1500, 0), (1500, 1), (1500, 2), (200_000, 0), (200_000, 1)])
def test_one_wild_value_is_named_and_gets_no_pole(rows, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 5, rows)
    y = 2.3 * x + 1.4 + random.normal(0, 0.01, rows)
    y[777] = 9999
    fitted = model(max_evaluations=5e6).fit({"x": x}, y)
    assert fitted.outliers_.tolist() == [777]
    assert fitted.formula_.complexity <= 7
