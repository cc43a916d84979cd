"""Columns that are not inputs, and names that hold a unit."""

import json
import sys

import eqsift
import numpy as np
import pandas as pd
import pytest
from commands import invoke

random = np.random.default_rng(0)
SPEED, AREA = random.uniform(1, 3, (2, 40))
TRUE = 0.7 * AREA * SPEED**2
FORCE = TRUE * (1 + 0.01 * random.normal(size=40))
X = {"Speed (m/s)": SPEED, "Area [m2]": AREA, "SD (N)": 0.01 * TRUE}


@pytest.fixture
def drag(tmp_path):
    pd.DataFrame({**X, "Force (N)": FORCE, "Notes": "ok"}).to_csv(tmp_path / "drag.csv", index=False)
    return tmp_path / "drag.csv"


def model(**options):
    return eqsift.SymbolicRegressor(max_evaluations=2e6, random_state=0, n_jobs=1, **options)


@pytest.mark.parametrize(
    ("argument", "column"), [("sigma", "SD (N)"), ("sample_weight", "SD"), ("sigma", list(X["SD (N)"]))]
)
def test_the_column_of_error_bars_or_weights_is_no_input(argument, column):
    fitted = model().fit(pd.DataFrame(X), FORCE, **{argument: column})
    assert list(fitted.aliases_) == ["Speed (m/s)", "Area [m2]"]
    assert fitted.predict(X) == pytest.approx(TRUE, rel=0.03)


def test_weights_that_equal_an_input_leave_it_in():
    assert model().fit({"v": SPEED, "A": AREA}, FORCE, sample_weight=SPEED).formula_.variables == ["v", "A"]


def test_a_named_sigma_is_no_input_with_several_targets():
    assert "SD (N)" not in model().fit(X, {"a": FORCE, "b": -FORCE}, sigma="SD").aliases_


def test_a_named_sigma_holds_for_the_held_out_rows():
    named = model().fit(X, FORCE, sigma="SD", validation=(X, FORCE))
    given = model().fit(X, FORCE, sigma="SD", validation=(X, FORCE, X["SD (N)"]))
    assert named.account_.validation_loss == given.account_.validation_loss


def test_one_error_bar_for_all_and_the_default_target(drag):
    options = ["--input", "speed", "--input", "Area", "--sigma", 0.5, "--template", "a*Area*Speed**2"]
    result = json.loads(invoke("fit", drag, *options, "--json").stdout)
    fitted = result["account"]["constants"]["a"] * AREA * SPEED**2
    assert result["target"] == "Force (N)"
    assert result["account"]["chi2"] == pytest.approx((((FORCE - fitted) / 0.5) ** 2).sum())


def test_units_in_names_are_read(drag):
    assert eqsift.read_table(drag).units == {
        "Speed (m/s)": "m/s",
        "Area [m2]": "m2",
        "SD (N)": "N",
        "Force (N)": "N",
    }
    options = [
        "--target",
        "Force",
        "--sigma",
        "SD",
        "--template",
        "a*Area*Speed**2",
        "--file-units",
        "--json",
    ]
    result = json.loads(invoke("fit", drag, *options, "--unit", "Force=kg*m/s**2").stdout)
    assert result["account"]["units"] == {"a": "kg/m**3"}


def test_a_template_reads_a_name_without_its_unit():
    assert list(model(template="a*Speed_m_s**2*Area").fit(X, FORCE).constants_) == ["a"]
    assert list(model(template="Area*Area_m2*Speed**2").fit(X, FORCE).constants_) == ["Area"]
    with pytest.raises(ValueError, match="did you mean 'Area_m2'"):
        model(template="a*Speed**2*area").fit(X, FORCE)
    with pytest.raises(ValueError, match="'T_in' or 'T_out'"):
        model(template="a*T").fit({"T (in)": SPEED, "T (out)": AREA}, FORCE)


def test_a_cell_is_given_by_any_spelling():
    formula = eqsift.Formula("Speed_m_s*Area_m2", list(X))
    assert formula.to_excel({"Speed_m_s": "B2", "Area": "C2"}) == "=B2*C2"


def test_a_missing_pandas_is_named(drag, monkeypatch):
    table = eqsift.read_table(drag)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ModuleNotFoundError, match="pip install pandas"):
        table.to_pandas()
