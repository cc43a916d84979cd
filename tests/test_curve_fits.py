import json

import eqsift
import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from eqsift import forms
from eqsift.cli import main
from scipy.optimize import curve_fit

matplotlib.use("agg")


def fit(X, y, **options):
    return eqsift.SymbolicRegressor(random_state=0, **options).fit(X, y)


def noise(count):
    return np.random.default_rng(7).standard_normal(count)


@pytest.mark.filterwarnings("ignore")
def test_a_row_at_zero_under_a_division_counts():
    x = np.repeat([0, 0.5, 1, 2, 5, 10, 40], 2)

    def curve(x, top, half, n):
        return top / (1 + (half / x) ** n)

    y = curve(x, 6, 2.5, 1.6) + 0.05 * noise(14)
    best, covariance = curve_fit(curve, x, y, [6, 2.5, 1.6])
    model = fit({"x": x}, y, template="top/(1 + (half/x)**n)", loss="squared")
    assert list(model.constants_.values()) == pytest.approx(best, rel=1e-5)
    assert model.covariance_ == pytest.approx(covariance, rel=1e-2)


@pytest.mark.parametrize(("start", "span", "degree"), [(1995, 8, 3), (1.6e9, 50_000, 2), (1.6e9, 5, 1)])
def test_a_polynomial_far_from_zero_has_the_fit_and_band_of_one_near_it(start, span, degree):
    t = np.linspace(0, span, 60)
    y = 5 * np.cos(3 * t / span) + noise(60)
    near, far = (
        fit({"t": t + shift}, y, template=forms.polynomial(degree), loss="squared") for shift in (0, start)
    )
    assert far.stop_reason_ == "converged"
    assert far.standard_errors_[f"p{degree}"] == pytest.approx(near.standard_errors_[f"p{degree}"], rel=1e-3)
    ends = np.array(far.predict_interval(t + start, noise=False))
    assert ends == pytest.approx(np.array(near.predict_interval(t, noise=False)), abs=1e-3)


@pytest.mark.parametrize("rate", [0.03, 0.25, -0.25])
def test_growth_in_years(rate):
    t = np.linspace(2000, 2015, 40)
    law = np.exp(rate * (t - 2000))
    model = fit({"t": t}, law + 0.002 * noise(40), template="A*exp(k*t)")
    assert model.constants_["k"] == pytest.approx(rate, abs=4 * model.standard_errors_["k"])
    assert model.stop_reason_ == "converged" and np.std(model.predict(t) - law) < 0.002


@pytest.mark.parametrize(
    ("template", "start"), [("a*exp(k*t)", 60_000), ("a + b*t + c*t**2 + d*t**3", 1.6e9)]
)
def test_what_float64_cannot_hold_is_refused(template, start):
    t = np.linspace(0, 10, 50)
    with pytest.raises(ValueError, match="shift its origin"):
        fit({"t": start + t}, np.exp(-0.3 * t) + 0.003 * noise(50), template=template)


def test_a_second_solution_is_shown_until_a_bound_chooses():
    t = np.linspace(0.2, 12, 30)
    y = 8 * 1.5 / 1.3 * (np.exp(-0.2 * t) - np.exp(-1.5 * t)) + 0.03 * noise(30)
    template = "dose*up/(up - down)*(exp(-down*t) - exp(-up*t))"
    assert "second solution" in " ".join(fit({"t": t}, y, template=template).cautions_)
    ordered = fit({"t": t}, y, template=template, bounds={"up": ("down", None)})
    assert ordered.constants_["dose"] == pytest.approx(8, rel=0.03) and not ordered.cautions_
    started = fit({"t": t}, y, template=template, start={"up": 0.2, "down": 1.5})
    assert started.constants_["dose"] == pytest.approx(60, rel=0.05)


def test_constants_on_a_bound_are_at_the_best_that_it_allows():
    x, z = np.linspace(0, 1, 30), np.cos(np.arange(30))
    y = 3 * x + z + 0.1 * noise(30)
    model = fit({"x": x, "z": z}, y, template="a*x + b*z", bounds={"a": (None, "b")}, loss="squared")
    assert list(model.constants_.values()) == pytest.approx([(x + z) @ y / ((x + z) @ (x + z))] * 2)
    assert model.account_.on_bounds == ["a", "b"] and model.stop_reason_ == "converged"
    assert (
        "2 ± " in (text := repr(fit({"x": x}, y, template="a*x", bounds={"a": (0, 2)}).account_))
        or "2.0" in text
    )
    assert "on its bound" in text


def test_a_derived_value_has_the_error_of_the_same_constant_fitted():
    t = np.linspace(0, 8, 25)
    y = 4 * np.exp(-0.5 * t) + 0.03 * noise(25)
    direct = fit({"t": t}, y, template="a*2**(-t/half)")
    expected = direct.constants_["half"], direct.standard_errors_["half"]
    assert fit({"t": t}, y, template="a*exp(-k*t)").derive("log(2)/k") == pytest.approx(expected, rel=1e-5)


def test_forms_add_up_and_each_part_is_drawn():
    x = np.linspace(0, 20, 120)
    y = 1 + 0.1 * x + 3 * np.exp(-((x - 6) ** 2) / 2) + 2 * np.exp(-((x - 13) ** 2) / 4.5) + 0.02 * noise(120)
    model = fit({"shift": x}, y, template=forms.linear + 2 * forms.gaussian)
    assert sorted(model.constants_[f"centre_{peak}"] for peak in (1, 2)) == pytest.approx([6, 13], abs=0.05)
    assert [line.get_linestyle() for line in eqsift.plots.fit(model).lines].count("--") == 3


def test_compare_ranks_the_true_form_first(tmp_path):
    x = np.linspace(0.5, 14, 30)
    y = 9 * np.exp(-np.exp(-0.6 * (x - 5))) + 0.04 * noise(30)
    ranking = eqsift.compare(
        {"day": x}, y, {"mine": "a*tanh(day/b)"}, search=False, random_state=0, loss="squared"
    )
    best = ranking.to_dicts()[0]
    assert best["name"] == "gompertz" and "mine" in repr(ranking)
    squares = np.sum((ranking["gompertz"].predict(x) - y) ** 2)
    assert best["aicc"] == pytest.approx(30 * np.log(2 * np.pi * squares / 30) + 30 + 8 + 40 / 25)
    np.savetxt(file := tmp_path / "t.csv", np.c_[x, y], delimiter=",", header="day,mass", comments="")
    done = CliRunner().invoke(main, ["compare", str(file), "--json", "--time", "0.1"], catch_exceptions=False)
    assert {"gompertz", "search"} <= {row["name"] for row in json.loads(done.stdout)}


def test_a_gap_costs_a_row_only_if_the_pick_reads_its_column():
    x, other = np.linspace(1, 5, 40), np.where(np.arange(40) % 4, np.cos(np.arange(40)), np.nan)
    y = 2.37 * x + 0.01 * noise(40)
    y[1], y[7] = np.nan, 90
    with pytest.raises(ValueError, match='missing="drop"'):
        fit({"x": x, "other": other}, y)
    model = fit({"x": x, "other": other}, y, missing="drop", template="a*x")
    assert model.outliers_.tolist() == [7] and model.account_.degrees_of_freedom == 37


def test_a_refit_keeps_the_form_and_the_options():
    t = np.linspace(0, 60, 900)
    y = 1.7 * np.sin(9.1 * t + 0.4) + 0.1 * noise(900)
    model = fit({"t": t[:300]}, y[:300], guesses=["1.7*sin(9.1*t + 0.4)"], max_evaluations=2_000_000)
    form = model.form_
    assert np.std(model.refit({"t": t}, y).predict(t) - y) < 0.11
    assert (model.form_, model.template) == (form, None)


def test_a_constant_at_the_end_of_the_range_prints():
    x, largest = np.linspace(1, 2, 10), np.finfo(float).max
    model = fit({"x": x}, 3 * x, template="a*x + x/b", bounds={"b": (largest, largest)})
    assert model.formula_.digits > 4 and "e308" in model.formula_.rounded().replace("+3", "3")
