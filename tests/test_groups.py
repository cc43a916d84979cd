import json
import pickle

import eqsift
import matplotlib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from eqsift.cli import main
from scipy.optimize import curve_fit

matplotlib.use("agg")
TEMPLATE = "top[site]*x/(half + x)"
TOPS = {"east": 4.0, "north": 7.0, "we st]": 9.5}


def fit(X, y, sigma=None, **options):
    return eqsift.SymbolicRegressor(random_state=0, **options).fit(X, y, sigma=sigma)


def noise(count):
    return np.random.default_rng(5).standard_normal(count)


@pytest.fixture(scope="module")
def rows():
    table = pd.DataFrame({"x": np.tile(np.linspace(0, 12, 15), 3), "site": np.repeat(list(TOPS), 15)})
    return table, table["site"].map(TOPS) * table["x"] / (1.7 + table["x"]) + 0.05 * noise(45)


@pytest.fixture(scope="module")
def model(rows):
    return fit(*rows, template=TEMPLATE, loss="squared")


@pytest.mark.parametrize("sigma", [None, 0.08])
def test_constants_and_covariance_match_scipy(rows, sigma):
    table, y = rows
    level, x = np.repeat([0, 1, 2], 15), table["x"].to_numpy()
    bars = {} if sigma is None else {"sigma": np.full(45, sigma), "absolute_sigma": True}
    best, covariance = curve_fit(lambda _, *p: np.take(p, level) * x / (p[3] + x), x, y, [4, 7, 9, 2], **bars)
    model = fit(table, y, sigma, template=TEMPLATE, loss="squared")
    assert list(model.constants_) == [*(f"top[{site}]" for site in TOPS), "half"]
    assert list(model.constants_.values()) == pytest.approx(best, rel=1e-6)
    assert model.covariance_ == pytest.approx(covariance, rel=1e-3)
    value, error = model.derive("top[north] - top[east]")
    assert value == pytest.approx(best[1] - best[0], rel=1e-6)
    assert error**2 == pytest.approx(covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1], rel=1e-3)
    assert model.derive("2*top")["east"].error == pytest.approx(2 * covariance[0, 0] ** 0.5, rel=1e-3)


def test_two_categories_match_linear_least_squares():
    rng = np.random.default_rng(1)
    X = {"x": rng.normal(size=120), "row": rng.integers(6, size=120), "column": rng.integers(3, size=120)}
    y = X["row"] + (1 + X["column"]) * X["x"] + 0.1 * noise(120)
    design = np.column_stack([np.eye(6)[X["row"]], np.eye(3)[X["column"]] * X["x"][:, None]])
    model = fit(X, y, template="a[row] + b[column]*x", loss="squared")
    assert list(model.constants_.values()) == pytest.approx(np.linalg.lstsq(design, y, rcond=None)[0])


def test_many_groups_each_find_their_own_peak():
    rng = np.random.default_rng(2)
    centres, x = rng.uniform(2, 8, 150), np.tile(np.linspace(0, 10, 30), 150)
    y = 3 * np.exp(-((x - np.repeat(centres, 30)) ** 2)) + 0.02 * noise(4500)
    model = fit(
        {"x": x, "well": np.repeat(np.arange(150), 30)},
        y,
        template="h[well]*exp(-((x - c[well])/w[well])**2)",
    )
    assert [model.constants_[f"c[{well}]"] for well in range(150)] == pytest.approx(centres, abs=0.03)


@pytest.mark.parametrize("loss", ["auto", "huber", "absolute"])
def test_a_blunder_does_not_move_a_group(rows, loss):
    table, y = rows
    model = fit(table, y + 20 * (np.arange(45) == 22), template=TEMPLATE, loss=loss)
    assert model.constants_["top[north]"] == pytest.approx(7, abs=0.2)
    assert model.outliers_.tolist() == [22] * (loss == "auto")


def test_units_hold_for_each_level(rows):
    model = fit(*rows, template=TEMPLATE, units={"x": "m"}, target_unit="s")
    assert (model.constant_units_["top[east]"], model.constant_units_["half"]) == ("s", "m")


def test_a_new_level_gets_the_typical_constants_and_a_wide_interval(rows, caplog):
    model, new = fit(*rows, template=TEMPLATE), {"x": [10.0, 10.0], "site": ["south", "north"]}
    south, north = model.predict(new)
    low, high = model.predict_interval(new)
    assert south == north and "'south'" in caplog.text
    assert low[0] < 3.4 and high[0] > 8.1 and high[1] - low[1] < 0.3


def test_a_refit_takes_new_groups(rows):
    table, y = rows
    model = fit(table[:30], y[:30], template=TEMPLATE).refit(table, y)
    assert model.constants_["top[we st]]"] == pytest.approx(9.5, abs=0.15)


def test_it_is_saved_drawn_and_exported(model, rows, tmp_path):
    table, y = rows
    model.save(tmp_path / "m.json")
    for copy in (eqsift.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert copy.formula_ == model.formula_ and repr(copy.account_) == repr(model.account_)
        assert np.array_equal(copy.predict_interval(table), model.predict_interval(table))
        copy.report(tmp_path / "r.html", table, y)
    assert "top[north]" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert len(eqsift.plots.fit(model).lines) == 3
    exec(model.formula_.to_python(), namespace := {})
    assert namespace["formula"](table["x"], table["site"]).to_numpy() == pytest.approx(model.predict(table))
    assert "formula(double x, int site)" in model.formula_.to_c()
    assert 'EXACT(B2,{"east","north","we st]"})' in model.formula_.to_excel()
    assert "site" in model.formula_.to_latex()
    assert model.formula_.at(site="east")(table[:15]) == pytest.approx(model.predict(table[:15]))


def test_the_score_decides_which_constant_varies_and_by_which_column(caplog):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"x": rng.uniform(0, 5, 120), "batch": rng.integers(6, size=120)})
    table["shift"], table["note"] = rng.choice(["day", "night"], 120), [f"n{row}" for row in range(120)]
    law = 1.37 + rng.uniform(1, 4, 6)[table["batch"]] * table["x"]
    model = fit(table, law + 0.05 * noise(120), max_evaluations=10_000_000)
    assert list(model.account_.varying.values()) == ["batch"] and len(model.constants_) == 7
    assert np.std(model.predict(table) - law) < 0.03
    assert "took 'batch' as a category" in caplog.text and "left out the column 'note'" in caplog.text


def test_a_function_is_found_beside_an_indexed_constant(rows):
    table, _ = rows
    y = table["site"].map(TOPS) + 0.3 * table["x"] ** 2 + 0.01 * noise(45)
    model = fit(table, y, template="a[site] + f(x)", max_evaluations=10_000_000)
    assert np.std(model.predict(table) - y) < 0.02


def test_a_number_can_be_kept_as_a_quantity():
    run = np.tile(np.arange(1.0, 9), 4)
    assert str(fit({"run": run}, 3 * run, categories=[]).formula_) == "3*run"


@pytest.mark.parametrize(
    ("template", "message"),
    [("a*x + site", "is a category"), ("a[site]*x + a", "wherever"), ("a[sight]*x", "no column 'sight'")],
)
def test_slips_are_refused(rows, template, message):
    with pytest.raises(ValueError, match=message):
        fit(*rows, template=template)


def test_the_command_fits_and_predicts(rows, model, tmp_path):
    table, y = rows
    file, saved = str(tmp_path / "t.csv"), str(tmp_path / "m.json")
    table.assign(y=y).to_csv(file, index=False)
    options = ["--input", "x", "--template", TEMPLATE, "--loss", "squared", "--out", saved, "--json"]
    fitted = CliRunner().invoke(main, ["fit", file, *options], catch_exceptions=False)
    assert json.loads(fitted.stdout)["account"]["constants"] == pytest.approx(model.constants_, rel=1e-5)
    predicted = CliRunner().invoke(main, ["predict", saved, file], catch_exceptions=False).stdout
    assert float(predicted.split(",")[-1]) == pytest.approx(model.predict(table)[-1])
    refused = CliRunner().invoke(main, ["fit", file, "--input", "x", "--template", "site*x"])
    assert "'site', which is not an input" in refused.output
