"""How units are spelled, and how a model converts new rows to its own."""

import io
import pickle
from pathlib import Path

import eqsift
import numpy as np
import pandas as pd
import pint
import pytest
from commands import invoke
from eqsift.columns.unit_spelling import read_unit
from eqsift.columns.units import converted

LINE = "t,d\nmin,m\n" + "".join(f"{i},{4 * i}\n" for i in range(1, 15))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("meaning", "spellings"),
    [
        ("meter/second^2", ["m s−2", "m/s2", "m·s⁻²", "m/s/s", "meter / second ** 2", "m.s^-2"]),
        ("kilonewton*meter", ["kNm", "kN-m", "kN m"]),
        ("millipascal*second", ["mPas", "mPa·s"]),
        ("joule/(mole*kelvin)", ["J/mol K", "J/molK", "J/mol·K", "J/(mol*K)", "Jmol-1K-1"]),
        ("nanovolt/hertz^0.5", ["nV/√Hz", "nV/sqrt(Hz)", "nV Hz^(-1/2)"]),
        ("degree_Celsius", ["deg C", "°C", "℃", "ºC", "degrees Celsius"]),
        ("1", ["a.u.", "arb. units", "-", "", "pH"]),
        ("percent", ["%RH", "mol%", "wt.%", "% (v/v)"]),
        ("1000*meter", ["1e3 m", "10^3 m", "×10³ m"]),
        ("kiloohm", ["kOhm", "kΩ", "KOhm"]),
        ("millitorr", ["mTorr"]),
        ("ppb", ["ppb", "ppbv"]),
        ("USD/kilogram", ["$/kg", "USD/Kg"]),
    ],
)
def test_units_as_labs_write_them(meaning, spellings):
    assert {str(read_unit(text)) for text in spellings} == {meaning}


@pytest.mark.parametrize("text", ["W/mK", "mW mK-1", "ms-1", "kg/ms", "J/kg*K", "J/Kmol", "ppt"])
def test_a_unit_with_two_meanings_is_refused(text):
    with pytest.raises(ValueError, match="two meanings"):
        read_unit(text)


@pytest.mark.parametrize(
    ("given", "wanted", "value"),
    [("°C", "K", 303.15), ("°C/min", "K/s", 0.5), ("%", "1", 0.3), ("1e3 g", "kg", 30)],
)
def test_conversions(given, wanted, value):
    assert converted(np.array([30.0]), "x", given, wanted) == pytest.approx([value])


@pytest.mark.parametrize(
    ("name", "given", "wanted"),
    [
        ("x", "kg", "s"),
        ("x", "rpm", "Hz"),
        ("x", "wt%", "mol%"),
        ("x", "€", "$"),
        ("ΔT", "°C", "K"),
        ("x", "left", "m"),
    ],
)
def test_a_doubtful_conversion_is_refused(name, given, wanted):
    with pytest.raises(ValueError, match="but must be in"):
        converted(np.array([1.0]), name, given, wanted)


def test_a_model_remembers_its_units(read):
    model = eqsift.SymbolicRegressor(template="a*t").fit(*read(LINE).split())
    model.save("m.json")
    later = read("t,d\nh,m\n0.5,0\n2,0\n")
    news = [later, later.split()[0], later.to_pandas(), {"t (h)": [0.5, 2]}, {"t": [30, 120]}]
    news.append({"t": pint.Quantity(np.array([0.5, 2]), "hour")})
    for each in (model, eqsift.load("m.json"), pickle.loads(pickle.dumps(model))):
        assert each.column_units_ == {"t": "min", "d": "m"}
        for new in news:
            assert each.predict(new) == pytest.approx([120, 480])


def test_units_in_names_and_in_options_count_too():
    t = np.arange(1.0, 9)
    named = eqsift.SymbolicRegressor(template="a*t").fit({"t (s)": t}, 2 * t)
    told = eqsift.SymbolicRegressor(template="a*t", units={"t": "s"}, target_unit="m").fit({"t": t}, 2 * t)
    assert named.predict({"t (ms)": [500]}) == told.predict({"t [ms]": [500]}) == pytest.approx([1])


def test_held_out_rows_are_converted(read):
    held_out = read("t,d\nh,km\n1,0.24\n2,0.48\n").split()
    model = eqsift.SymbolicRegressor(template="a*t").fit(*read(LINE).split(), validation=held_out)
    assert model.account_.validation_loss < 1e-12


def predicted(content, *options):
    return pd.read_csv(io.StringIO(invoke("predict", "m.json", "-", *options, input=content).stdout)).iloc[
        :, -1
    ]


def test_the_command_converts_or_refuses():
    Path("later.csv").write_text("t (h),d (km)\n1,0.24\n2,0.48\n")
    done = invoke(
        "fit",
        "-",
        "--template",
        "a*t",
        "--validation",
        "later.csv",
        "--out",
        "m.json",
        "--file-units",
        input=LINE,
    )
    assert "read 'min', the unit of 't', as minute" in done.stderr
    assert eqsift.load("m.json").account_.validation_loss < 1e-12
    assert list(predicted("id,t\n,sec\nA,30\n")) == list(predicted("t (s)\n30\n")) == pytest.approx([2])
    assert list(predicted("d (cm)\n800\n", "--inverse")) == pytest.approx([2])
    assert "is in kg, but must be in min" in invoke("predict", "m.json", "-", input="t (kg)\n3\n").stderr


def test_error_bars_are_put_in_the_targets_unit():
    content = "t,d (m),s (mm)\n" + "".join(f"{i},{4 * i + (-1) ** i * 0.002},2\n" for i in range(1, 15))
    invoke("fit", "-", "--template", "a*t", "--sigma", "s", "--out", "m.json", input=content)
    assert eqsift.load("m.json").chi2_ == pytest.approx(14, rel=0.05)


def test_runs_of_a_system_share_the_first_ones_units():
    for name, unit, scale in [("a.csv", "m", 1), ("b.csv", "cm", 100)]:
        Path(name).write_text(f"t (s),x ({unit})\n" + "".join(f"{t},{3 * t * scale}\n" for t in range(30)))
    assert " = 3\n" in invoke("dynamics", "a.csv", "b.csv", "--template", "rate", "--evaluations", 1e6).stdout
