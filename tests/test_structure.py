import ast

import numpy as np
import pytest
from eqsift import Formula
from known import model, noise, table

X = table(x=(1, 4), z=(1, 4), w=(1, 2))
x, z, w = X.values()


def parts(formula, kind):
    return [node for node in ast.walk(ast.parse(str(formula))) if isinstance(node, kind)]


def test_nesting_is_limited():
    y = np.sin(3 * np.sin(x)) + z
    assert "sin(3*sin(x))" in str(model().fit(X, y).formula_)
    for member in model(10e6, structure={"nesting": {"sin": {"sin": 0}}}).fit(X, y).front_:
        calls = [call for call in parts(member.formula, ast.Call) if call.func.id == "sin"]
        assert not any("sin(" in ast.unparse(call.args[0]).replace("asin", "") for call in calls)


def test_an_exponent_can_be_held_to_a_number():
    fitted = model(10e6, structure={"argument_size": {"pow": [None, 0]}}).fit(X, x**z + w**2.7)
    powers = [p for m in fitted.front_ for p in parts(m.formula, ast.BinOp) if isinstance(p.op, ast.Pow)]
    assert powers
    assert not any(Formula(ast.unparse(power.right), list(X)).variables for power in powers)


def test_costs_set_the_complexity_and_the_size_limit():
    y = np.sin(x) + z
    assert model(structure={"costs": {"sin": 7}}).fit(X, y).front_[-1].complexity == 10
    limited = model(5e6, structure={"costs": {"sin": 7}}, max_complexity=9).fit(X, y)
    assert all(member.complexity <= 9 for member in limited.front_)
    assert limited.stop_reason_ != "exact"


def test_a_required_input_is_in_every_formula():
    named = {"x": x, "z": z, "w (m)": w}
    fitted = model(10e6, structure={"required": ["w (m)"]}).fit(named, x * z + 0.01 * noise())
    assert all("w (m)" in member.formula.variables for member in fitted.front_)
    assert fitted.score(named, x * z) > 0.9999


def test_numbers_can_be_held_to_integers():
    fitted = model(structure={"numbers": "integer"}).fit(X, 37 * x * z - 14 * w + 0.3 * noise())
    assert str(fitted.formula_) == "37*x*z - 14*w"
    assert all(n.value == int(n.value) for m in fitted.front_ for n in parts(m.formula, ast.Constant))


def test_numbers_can_be_banned():
    fitted = model(structure={"numbers": "none"}).fit(X, x * z - np.sin(w) + 0.01 * noise())
    assert str(fitted.formula_) == "x*z - sin(w)"
    assert not any(n.op in ("constant", "parameter") for m in fitted.front_ for n in m.formula.nodes())


@pytest.mark.parametrize("numbers", ["real", "none"])
def test_a_named_constant_stands_in_the_form_and_its_value_in_the_formula(numbers):
    light = 299792458
    fitted = model(constants={"c": light}, structure={"numbers": numbers}).fit(X, x * light**2)
    assert (fitted.form_, fitted.constants_) == ("x*c**2", {"c": light})
    assert fitted.predict(X) == pytest.approx(x * light**2, rel=1e-14)


def test_an_operator_can_be_written_as_a_formula():
    operators = ["+", "-", "*", "hill(u) = u**3/(1 + u**3)", "mean(u, v) = sqrt(u*v)"]
    y = 2.7 * (0.63 * x) ** 3 / (1 + (0.63 * x) ** 3) + np.sqrt(z * w)
    fitted = model(100e6, operators=operators).fit(X, y)
    assert "hill(c2*x)" in fitted.form_
    assert "mean(" in fitted.form_
    assert Formula(str(fitted.formula_), list(X))(X) == pytest.approx(y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": {"nest": {}}}, "unknown field `nest`"),
        ({"structure": {"costs": {"sine": 2}}}, "did you mean 'sin'"),
        ({"structure": {"costs": {"sin": 0}}}, "from 1 to"),
        ({"structure": {"argument_size": {"pow": [1]}}}, "takes 2 arguments"),
        ({"structure": {"required": ["q"]}}, "'q' is not a column"),
        ({"structure": {"required": ["x", "z", "w"]}, "max_complexity": 3}, "no formula keeps to"),
        ({"constants": {"x": 1}}, "'x' is taken"),
        ({"operators": ["sin(u) = u"]}, "that name is taken"),
        ({"operators": ["g(u) = u + v"]}, "unknown name 'v'"),
        ({"operators": ["g = 2"]}, "write it as in"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        model(**options).fit(X, x)
