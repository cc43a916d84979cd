import datetime as dt
import io
import pickle
from pathlib import Path

import eqsift
import numpy as np
import pandas as pd
import polars as pl
import pytest
from commands import invoke
from eqsift.columns.stamps import Clock, counted

START = dt.datetime(2026, 3, 12, 8)
HOURS = np.arange(0, 39, 1.5)
STAMPS = [START + dt.timedelta(hours=hours) for hours in HOURS]
NAME = "when (h since 2026-03-12 08:00:00)"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(X, **arguments):
    return eqsift.SymbolicRegressor(template="a + b*when", random_state=0).fit(X, 3 + 2 * HOURS, **arguments)


def write(form, rows=slice(None), extra=""):
    lines = [
        f"{stamp:{form}},{extra and hours % 4}{extra and ','}{3 + 2 * hours}"
        for stamp, hours in zip(STAMPS, HOURS, strict=True)
    ]
    Path("log.csv").write_text("\n".join([f"when,{extra}y", *lines[rows]]))
    return "log.csv"


@pytest.mark.parametrize(
    "X",
    [
        {"when": STAMPS},
        {"when": np.array(STAMPS, "M8[ns]")},
        {"when": list(map(str, STAMPS))},
        pd.DataFrame({"when": STAMPS}).astype("M8[ns]"),
        pl.DataFrame({"when": STAMPS}),
    ],
)
def test_stamps_are_time_since_the_first(X):
    model = fit(X)
    assert (model.aliases_, model.constants_) == ({NAME: "when_h"}, pytest.approx({"a": 3, "b": 2}))
    model.save("model.json")
    for copy in (model, eqsift.load("model.json"), pickle.loads(pickle.dumps(model))):
        assert copy.predict({"when": ["2026-03-14 08:00"]}) == pytest.approx([99])
        assert copy.predict(np.array(["2026-03-14"], "M8[D]")) == pytest.approx([83])
        assert copy.predict({"when_h": [48]}) == pytest.approx([99])
    with pytest.raises(ValueError, match="as a date"):
        model.predict({"when": [1773302400]})


@pytest.mark.parametrize(
    "form",
    [
        "%F %T",
        "%FT%T.%f",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y %R",
        "%-m/%-d/%Y %-H:%M",
        "%-m/%-d/%y %-I:%M %p",
        "%-d-%b-%Y %R",
    ],
)
def test_a_file_of_stamps_and_one_column_is_a_time_series(form):
    assert fit(eqsift.read_table(write(form)).split()[0]).constants_ == pytest.approx({"a": 3, "b": 2})


def test_later_rows_are_counted_from_the_fitted_origin():
    invoke("fit", write("%F %T"), "--template", "a + b*when", "--out", "model.json")
    X, y = eqsift.read_table(write("%F %T", slice(10, None))).split()
    assert eqsift.load("model.json").predict(X) == pytest.approx(y)
    predicted = pd.read_csv(io.StringIO(invoke("predict", "model.json", "log.csv").stdout))
    assert list(predicted["predicted_y"]) == pytest.approx(y)
    assert fit({"when": STAMPS}, validation=(X, y)).account_.validation_loss < 1e-12


def test_a_forecast_needs_only_the_dates():
    fit({"when": STAMPS}).save("model.json")
    done = invoke("predict", "model.json", "-", input="when\n2026-03-14 08:00\n2026-03-15\n")
    assert list(pd.read_csv(io.StringIO(done.stdout))["predicted_y"]) == pytest.approx([99, 131])
    assert "2 row(s) extrapolate" in done.stderr


def test_days_that_repeat_are_not_taken_for_the_times():
    Path("log.csv").write_text("day,time,y\n" + "".join(f"2026-03-01,1{i}:00,{i}\n" for i in range(5)))
    assert "to use the dates in 'day'" in invoke("fit", "log.csv").stderr


def test_time_zones_are_honoured_and_not_mixed_with_none():
    model = fit(pd.DataFrame({"when": pd.to_datetime(STAMPS).tz_localize("Europe/Berlin")}))
    assert model.predict(["2026-03-12T09:00:00Z", "2026-03-12T09:00:00+02:00"]) == pytest.approx([7, 3])
    with pytest.raises(ValueError, match="no time zone"):
        model.predict(STAMPS)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["04/05/2026", "05/05/2026"], "the day or the month first"),
        (["04/05/2026 9:00 AM", "05/05/2026 9:00 AM"], "the day or the month first"),
        (["26/05/04", "26/05/05"], "the year first or last"),
        (["2026-02-28", "2026-02-30"], "cannot read '2026-02-30'"),
        (["2026-02-28 10:00", "2026-02-28 11:00Z"], "only some of the times have a zone"),
    ],
)
def test_doubtful_dates_get_a_message(dates, message):
    with pytest.raises(ValueError, match=message):
        counted("when", [dates])


@pytest.mark.parametrize(
    ("dates", "origin", "elapsed"),
    [
        (
            ["6/7/26 11:00 PM", "6/8/26 12:30 AM", "6/8/26 12:00 PM"],
            "2026-06-07 23:00:00, month first",
            [0, 1.5, 13],
        ),
        (
            ["6/7/2026 20:00", "6/7/2026 23:00", "6/8/2026 2:00"],
            "2026-06-07 20:00:00, month first",
            [0, 3, 6],
        ),
        (["30-Jun-2026", "July 9, 2026"], "2026-06-30 00:00:00", [0, 9]),
        ([dt.date(1650, 1, 1), dt.datetime(1650, 1, 1, 7)], "1650-01-01 00:00:00", [0, 7]),
        (np.array([0, 250], "M8[ns]"), "1970-01-01 00:00:00", [0, 2.5e-7]),
        (pd.Series(np.array([0, 250], "M8[ns]")), "1970-01-01 00:00:00", [0, 2.5e-7]),
    ],
)
def test_dates_of_every_kind_and_size(dates, origin, elapsed):
    name, [times] = counted("when", [dates])
    assert name.endswith(f" since {origin})")
    assert times.tolist() == elapsed


def test_within_one_day_the_order_can_stay_open():
    clock = Clock.named(counted("when", [["06/07/2026 08:00", "06/07/2026 18:00"]])[0])
    assert clock.elapsed(["06/07/2026 20:00"]).tolist() == [12]
    assert clock.elapsed(["13/07/2026 08:00"]).tolist() == [7 * 24]
    with pytest.raises(ValueError, match="the day or the month first"):
        clock.elapsed(["2026-07-07 08:00"])


@pytest.mark.parametrize(
    ("form", "order", "later", "others"),
    [
        ("%d/%m/%Y %R", "day", "01/04/2026 8:00", ["03/14/2026"]),
        ("%d.%m.%Y %R", "day", "1/4/2026 8:00", ["03/14/2026"]),
        ("%m/%d/%Y %R", "month", "04/01/2026 8:00", ["14/03/2026", "04.01.2026"]),
    ],
)
def test_later_dates_are_read_in_the_fitted_order(form, order, later, others):
    fit({"when": [f"{stamp:{form}}" for stamp in STAMPS]}).save("model.json")
    model = eqsift.load("model.json")
    assert model.predict([later]) == model.predict(["2026-04-01 08:00"]) == pytest.approx([963])
    done = invoke("predict", "model.json", "-", input=f"when\n{later}\n")
    assert list(pd.read_csv(io.StringIO(done.stdout))["predicted_y"]) == pytest.approx([963])
    for other in others:
        with pytest.raises(ValueError, match=f"with the {order} first"):
            model.predict([other])


def test_a_fraction_of_a_second_before_a_time_zone():
    model = fit({"when": [f"{stamp}Z" for stamp in STAMPS]})
    west, utc = (model.predict([time]) for time in ("2026-03-12T08:00:00.5-05:00", "2026-03-12T13:00:00.5Z"))
    assert west == utc == pytest.approx([13 + 1 / 3600])


def test_a_log_of_dates_is_an_input_only_if_asked_for():
    assert eqsift.read_table(write("%F %T", extra="x,")).split()[0].column_names == ["x"]
    assert f"when_h is {NAME!r}" in invoke("fit", "log.csv", "--input", "when", "--evaluations", 1e6).stdout


def test_a_row_without_its_stamp_is_dropped():
    Path("log.csv").write_text("when,y\n2026-03-01,1\n,2\n2026-03-09,3\n")
    assert list(eqsift.read_table("log.csv")["y"]) == [1, 3]


def test_dynamics_takes_its_times_from_the_dates():
    options = ["--template", "rate", "--evaluations", 1e6]
    assert "dy/dt = 2\n" in invoke("dynamics", write("%F %T"), *options).stdout
    assert "dy/dt = 2\n" in invoke("dynamics", write("%F %T", extra="x,"), *options).stdout


def test_a_model_of_dynamics_keeps_its_clock():
    invoke("dynamics", write("%F %T"), "--template", "rate", "--evaluations", 1e6, "--out", "model.json")
    model = eqsift.Dynamics(
        template="rate", max_evaluations=1e6, units={"y": "m"}, dimensional_constants=True
    )
    times, states = pd.Series(STAMPS, name="when"), {"y": 3 + 2 * HOURS}
    for each in (eqsift.load("model.json"), model.fit(times, states)):
        assert str(each).endswith(f"where t is {NAME!r}")
        assert each.simulate([0], ["2026-03-14", "2026-03-15"])[-1] == pytest.approx([48])
    assert model.estimators_[0].constant_units_ == {"rate": "m/h"}
    assert model.fit(HOURS, states, time_unit="min").time_name_ == "t (min)"
    with pytest.raises(ValueError, match="counted in 'h'"):
        model.fit(times, states, time_unit="s")
