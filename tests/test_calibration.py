import io

import eqsift
import numpy as np
import pandas as pd
import pytest
from commands import invoke

C = np.linspace(0, 20, 15)
NOISE = np.random.default_rng(0).normal(0, 0.01, 15)


def curve(template, y, x=C, **arguments):
    return eqsift.SymbolicRegressor(template=template, random_state=0).fit({"c (mg/L)": x}, y, **arguments)


def test_one_input_needs_no_table():
    model = curve("a*c", 2 * C)
    assert model.predict([3.0, 12.0]) == pytest.approx([6, 24])
    assert model.predict(3) == pytest.approx([6])
    assert np.ravel(model.predict_inverse(6)) == pytest.approx([3, 3, 3])


@pytest.mark.parametrize("slope", [0.08, -0.08])
def test_the_interval_holds_the_inputs_whose_prediction_interval_holds_the_reading(slope):
    model = curve("a + b*c + d*c**2", slope * (C - C**2 / 100) + NOISE, sigma=0.01)
    readings, bars = model.predict([0, 7, 20]), [0.01, 0.02, 0.005]
    found, lower, upper = model.predict_inverse(readings, 0.9, sigma=bars)
    assert found == pytest.approx([0, 7, 20], abs=1e-9)
    assert model.predict_interval(lower, 0.9, sigma=bars)[int(slope > 0)] == pytest.approx(readings)
    assert model.predict_interval(upper, 0.9, sigma=bars)[int(slope < 0)] == pytest.approx(readings)


def test_a_reading_with_no_one_answer_is_nan():
    assert np.isnan(curve("a*c", C + NOISE).predict_inverse([-5, 25, 1e3, np.nan])).all()
    found = curve("a*(c - 5)**2", (C - 5) ** 2 + NOISE).predict_inverse([4, 100])[0]
    assert found == pytest.approx([np.nan, 15], nan_ok=True, rel=1e-3)


def test_a_reading_on_a_plateau_has_an_open_end():
    x = np.geomspace(0.1, 1000, 15)
    model = curve("a/(1 + (k/c)**n)", 2 / (1 + (25 / x) ** 1.3) + NOISE, x)
    found, lower, upper = model.predict_inverse(model.predict([5, 950]))
    assert found == pytest.approx([5, 950])
    assert (list(lower < found), upper[0] < 6, upper[1]) == ([True, True], True, np.inf)


def test_several_inputs_cannot_be_inverted():
    model = eqsift.SymbolicRegressor(template="a*x*z").fit({"x": C, "z": C + 1}, C * (C + 1))
    with pytest.raises(ValueError, match="one input"):
        model.predict_inverse(3)


def test_the_command_keeps_the_files_columns_and_goes_both_ways(tmp_path):
    model = curve("a + b*c", 0.08 * C + NOISE, sigma=0.01)
    model.save(path := tmp_path / "model.json")
    rows = "id;note;c (mg/L);y;sd\n007;=1+1;2,5;0,4;0,03\n008;a, b;3,5;9,9;0,02\n"

    def written(*options):
        done = invoke("predict", path, "-", "--interval", 0.95, *options, input=rows)
        return pd.read_csv(io.StringIO(done.stdout), dtype={"id": str}), done.stderr

    table, _ = written("--sigma", "sd")
    assert table.iloc[0, :5].tolist() == ["007", "'=1+1", 2.5, 0.4, 0.03]
    assert list(table["upper"]) == pytest.approx(model.predict_interval([2.5, 3.5], sigma=[0.03, 0.02])[1])
    table, notice = written("--inverse", "--sigma", 0.05)
    assert list(table.iloc[0, 5:]) == pytest.approx(np.ravel(model.predict_inverse(0.4, sigma=0.05)))
    assert "1 of 2 rows have no finite prediction" in notice


def test_every_fitted_reading_of_a_long_table_can_be_inverted():
    x = np.random.default_rng(0).lognormal(0, 1.2, 20_000)
    model = curve("a + b*c", 2 * x + 1, x)
    assert model.ranges_ == {"c (mg/L)": [x.min(), x.max()]}
    assert model.predict_inverse(2 * x.max() + 1)[0] == pytest.approx([x.max()])


def test_inverting_without_an_interval_needs_no_built_in_loss(tmp_path):
    model = eqsift.SymbolicRegressor(template="a*c", loss="loss(y, p) = abs(y - p)**1.5", random_state=0)
    model.fit({"c": C}, 2 * C + NOISE).save(path := tmp_path / "model.json")
    written = pd.read_csv(io.StringIO(invoke("predict", path, "-", "--inverse", input="y\n6\n").stdout))
    assert written.to_dict("records") == [{"y": 6, "predicted_c": pytest.approx(3, abs=0.01)}]
