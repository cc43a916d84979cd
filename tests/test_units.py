import eqsift
import numpy as np
import pint
import pytest
from known import model, noise, table

X = table(m=(1, 5), v=(1, 2), c=(3, 9), h=(1, 4))
m, v, c, h = X.values()
UNITS = {"m": "kg", "v": "m/s", "c": "m/s", "h": "m"}
REGISTRY = pint.UnitRegistry()


def unit_by_pint(account, units):
    """pint does the arithmetic on quantities, and raises where they do not agree."""
    names = ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "pi")
    scope = {name: getattr(np, name) for name in names}
    scope |= {name: REGISTRY.Quantity(X[name][:1], unit) for name, unit in units.items()}
    scope |= {
        name: REGISTRY.Quantity(value, account.units.get(name)) if name in account.units else value
        for name, value in account.constants.items()
    }
    return (REGISTRY.Quantity(1) * eval(account.expanded, scope)).dimensionality


def test_a_law_is_found_with_units():
    fitted = model(units=UNITS, target_unit="J").fit(X, m * c**2 / np.sqrt(1 - v**2 / c**2))
    assert fitted.stop_reason_ == "exact"
    assert set(fitted.formula_.variables) == {"m", "v", "c"}


@pytest.mark.parametrize("free", [False, True])
def test_every_formula_is_sound_even_where_the_data_are_not(free):
    fitted = model(units=UNITS, target_unit="J", dimensional_constants=free)
    fitted.fit(X, m * v * c + np.sin(h) + m + 0.01 * noise())
    assert len(fitted.front_) > 2
    for account in fitted.accounts_:
        assert unit_by_pint(account, UNITS) == REGISTRY.J.dimensionality, account
        assert free or not account.units


def test_units_alone_can_settle_the_form():
    fitted = model(None, units={"m": "kg", "v": "m/s"}, target_unit="J").fit(
        {"m": m, "v": v}, 0.37 * m * v**2 + 0.1 * noise()
    )
    assert (fitted.form_, fitted.stop_reason_) == ("c1*m*v**2", "converged")


def test_a_constant_gets_its_unit_in_the_users_own_symbols():
    options = {"units": {"m": "kg", "h": "km"}, "target_unit": "kJ"}
    with pytest.raises(ValueError, match="dimensional_constants"):
        model(**options).fit({"m": m, "h": h}, 9.81 * m * h)
    fitted = model(**options, dimensional_constants=True).fit({"m": m, "h": h}, 9.81 * m * h)
    assert (fitted.constants_, fitted.constant_units_) == ({"c1": 9.81}, {"c1": "kJ/kg/km"})


def test_a_named_constant_brings_its_unit():
    light = 299792458
    fitted = model(units={"m": "kg", "v": "m/s", "c": "m/s"}, target_unit="kg", constants={"c": light})
    fitted.fit({"m": m, "v": 1e8 * v}, m / np.sqrt(1 - (1e8 * v / light) ** 2))
    assert fitted.stop_reason_ == "exact"
    assert fitted.constants_ == {"c": light}


def test_two_functions_share_out_the_targets_unit():
    fitted = model(units=UNITS, target_unit="J", template="f(m)*g(v, c)").fit(X, m * v * (v + c))
    assert fitted.stop_reason_ == "exact"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": UNITS}, "go together"),
        ({"units": {"mass": "kg"}, "target_unit": "J"}, "'mass' is not a column"),
        ({"units": {"m": "kilogrom"}, "target_unit": "J"}, "cannot read 'kilogrom', the unit of 'm'"),
        ({"units": {"m": "kg**9**9**9"}, "target_unit": "J"}, "not a small number"),
        ({"units": ["kg"], "target_unit": "J"}, "each of 4 columns"),
        ({"units": UNITS, "target_unit": "J", "template": "a*(m + v)"}, "adds unlike quantities"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        model(**options).fit(X, m)


def test_units_from_pint_are_read_and_saved(tmp_path):
    units = {"m": REGISTRY.kg, "v": 1 * REGISTRY.m / REGISTRY.s}
    fitted = model(1e6, units=units, target_unit=REGISTRY.J).fit({"m": m, "v": v}, m * v**2)
    fitted.save(path := tmp_path / "model.json")
    loaded = eqsift.load(path)
    assert (loaded.units, loaded.target_unit) == ({"m": "kilogram", "v": "meter / second"}, "joule")
    assert loaded.fit({"m": m, "v": v}, m * v**2).formula_ == fitted.formula_
