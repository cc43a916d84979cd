import pickle

import numpy as np
import pytest
from known import model, noise, table, with_outliers
from scipy.optimize import curve_fit

X = table(t=(0, 5), x=(1, 3), z=(1, 3))
t, x, z = X.values()


def test_constants_are_fitted_and_the_function_is_found():
    fitted = model(template="a*exp(-b*t) + f(x, z)").fit(X, 3.2 * np.exp(-0.7 * t) + x / z)
    assert fitted.form_ == "a*exp(-b*t) + x/z"
    assert fitted.constants_ == pytest.approx({"a": 3.2, "b": 0.7})
    assert fitted.stop_reason_ == "exact"
    again = pickle.loads(pickle.dumps(fitted))
    assert (again.predict(X) == fitted.predict(X)).all()
    assert again.constants_ == fitted.constants_


@pytest.mark.parametrize(
    ("template", "y", "form"),
    [
        ("a*f(x, z)", 2.7 * x**2 / z, "a*(x**2/z)"),
        ("a*exp(-t*f(x, z))", 2.7 * np.exp(-t * x / z), "a*exp(-t*(x/z))"),
        ("a*exp(-b*t) + f(t)", 3.2 * np.exp(-0.7 * t) + np.sin(t), "a*exp(-b*t) + sin(t)"),
        ("t*f(x) + g(z)", t * np.log(x) + z**2, "t*log(x) + z**2"),
        ("f(x, z)/(t + f(x, z))", x * z / (t + x * z), "x*z/(t + x*z)"),
    ],
    ids=["factor", "inside", "overlap", "two", "twice"],
)
def test_a_function_is_found_wherever_it_stands(template, y, form):
    assert model(100e6, template=template).fit(X, y).form_ == form


def test_a_function_reads_only_its_arguments():
    fitted = model(10e6, template="a*t + f(x)").fit(X, t + x * z)
    assert all("z" not in member.formula.variables for member in fitted.front_)
    assert all(account.form.startswith("a*t + ") for account in fitted.accounts_)


def test_a_curve_fit_needs_no_start_and_agrees_with_scipy():
    def peak(t, height, centre, width, floor):
        return height * np.exp(-((t - centre) ** 2) / width**2) + floor

    times, true = 400 + 20 * t, (3e-4, 462.0, 3.0, 1e-5)
    y = peak(times, *true) + 5e-6 * noise()
    fitted = model(None, template="height*exp(-(t - centre)**2/width**2) + floor").fit({"t": times}, y)
    values, covariance = curve_fit(peak, times, y, true)
    assert list(fitted.constants_.values()) == pytest.approx(values, rel=1e-5)
    assert list(fitted.standard_errors_.values()) == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)
    assert (fitted.stop_reason_, len(fitted.front_)) == ("converged", 1)


def test_a_constant_that_stands_twice_has_one_value():
    fitted = model(template="a*sin(w*t) + b*cos(w*t)").fit(X, 2 * np.sin(7.3 * t) - np.cos(7.3 * t))
    assert fitted.constants_ == pytest.approx({"a": 2, "w": 7.3, "b": -1})


def test_constants_are_not_snapped_and_written_numbers_are_not_fitted():
    y = 2 * t + 1.234 * x + 0.1 * noise()
    fitted = model(template="a*t + 1.2*x").fit(X, y)
    assert fitted.constants_ == pytest.approx({"a": t @ (y - 1.2 * x) / (t @ t)}, rel=1e-10)


def test_a_bound_holds_and_the_other_constants_adjust():
    y = 3 * t - 1
    fitted = model(template="a*t + b", bounds={"b": (0, np.inf)}).fit(X, y)
    assert fitted.constants_ == pytest.approx({"a": t @ y / (t @ t), "b": 0})


def test_pi_and_numpys_functions_keep_their_meaning():
    y = 1.7 * np.arctan(t) / np.pi + np.sinh(x) * np.log10(z)
    fitted = model(template="a*arctan(t)/pi + np.sinh(x)*log10(z)").fit(X, y)
    assert fitted.constants_ == pytest.approx({"a": 1.7})
    assert fitted.predict(X) == pytest.approx(y)


def test_template_units_loss_weights_and_rules_work_together():
    y, _ = with_outliers(3.2 * np.exp(-0.7 * t) + x**2 / z)
    fitted = model(
        100e6,
        template="a*exp(-b*t) + f(x, z)",
        units={"t": "s", "x": "m", "z": "m"},
        target_unit="m",
        loss="absolute",
        structure={"nesting": {"sin": {"sin": 0}}, "required": ["z"]},
    ).fit(X, y, sample_weight=1 + x)
    assert fitted.form_ == "a*exp(-b*t) + x**2/z"
    assert fitted.constants_ == pytest.approx({"a": 3.2, "b": 0.7}, rel=1e-6)
    assert fitted.constant_units_ == {"a": "m", "b": "1/s"}


def test_a_guess_is_refitted_and_improved_on():
    y = np.sin(2.3 * x * z + t) / (1 + x * t**2)
    assert model(1000, guesses=["sin(2.25*x*z + t)/(1 + x*t**2)"]).fit(X, y).front_[-1].rmse < 1e-9
    built_on = model(300e6, guesses=["sin(2.25*x*z + t)/(1 + x*t**2)"]).fit(X, y + z)
    assert built_on.stop_reason_ == "exact"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "a*exp(-b*T)"}, "'T' looks like a mistyped column: did you mean 't'"),
        ({"template": "a*mas + t"}, "did you mean 'mass'"),
        ({"template": "a*sqr(t)"}, "mistyped 'sqrt'"),
        ({"template": "a*ceil(t)"}, "cannot hold NumPy's 'ceil'"),
        ({"template": "f(t, q)"}, "'q' in f"),
        ({"template": "f(t + 1)"}, "takes only columns"),
        ({"template": "f(t) + f(mass)"}, "give each its own name"),
        ({"template": "a*u + b"}, "reads no column"),
        ({"template": "a*log(-t)"}, "finite on every row"),
        ({"template": "a*t", "bounds": {"b": (0, 1)}}, "'b' is not a constant"),
        ({"template": "a*t", "bounds": {"a": (1, 0)}}, "wrong order"),
        ({"template": "a*t", "bounds": {"a": 1}}, "lowest, highest"),
        ({"bounds": {"a": (0, 1)}}, "constants of a template"),
        ({"guesses": ["t + masss"]}, "did you mean 'mass'"),
        ({"template": "a*t", "guesses": ["t"]}, "exactly one"),
        ({"template": "a*t", "preset": "schmidt-lipson"}, "template cannot be used with the preset"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        model(**options).fit({"t": t, "mass": x}, z)
