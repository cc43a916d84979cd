"""Prior knowledge from the command line, and in searches that are resumed or spread out."""

import io
import json

import numpy as np
import pytest
from commands import fit_json, run
from distributed import Client
from known import model, noise, table

X = table(t=(0, 5), x=(1, 3), z=(1, 3))
t, x, z = X.values()
Y = 3.2 * np.exp(-0.7 * t) + x**2 / z + 0.01 * noise()
KNOWN = {
    "template": "a*exp(-b*t) + f(x, z)",
    "units": {"t": "s", "x": "m", "z": "m"},
    "target_unit": "m",
    "loss": "huber",
}


def write(path, columns, units=""):
    header = ",".join(columns) + (f"\n{units}" if units else "")
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=header, comments="")
    return path


def test_the_result_does_not_depend_on_threads_or_workers():
    alone = model(12e6, **KNOWN, n_jobs=1).fit(X, Y)
    assert model(12e6, **KNOWN, n_jobs=3).fit(X, Y).front_ == alone.front_
    with Client(processes=False, n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        assert model(12e6, **KNOWN, client=client).fit(X, Y).front_ == alone.front_


def test_a_resumed_search_ends_as_an_unbroken_one(tmp_path):
    path, whole = tmp_path / "run.ckpt", model(20e6, **KNOWN).fit(X, Y)
    stopped = model(20e6, **KNOWN, checkpoint=path, callback=lambda progress: progress.evaluations > 0)
    assert stopped.fit(X, Y).stop_reason_ == "callback"
    assert model(20e6, **KNOWN, checkpoint=path).fit(X, Y).front_ == whole.front_
    with pytest.raises(ValueError, match="other settings: loss"):
        model(20e6, **{**KNOWN, "loss": "absolute"}, checkpoint=path).fit(X, Y)


def test_the_fit_command_takes_a_form_units_and_error_bars(tmp_path):
    file = write(tmp_path / "run.csv", X | {"y": Y, "dy": 0 * Y + 0.01}, "s,m,m,m,m")
    known = ["--template", KNOWN["template"], "--bound", "b=0:", "--file-units", "--sigma", "dy"]
    done = run("fit", file, *known, "--seed", 0, "--evaluations", 10e6, "--out", tmp_path / "model.json")
    assert "y = a*exp(-b*t) + x**2/z\n  a = 3." in done.stdout, done.stderr
    assert "1/s\n  χ² = " in done.stdout
    predicted = run("predict", tmp_path / "model.json", file, "--interval", 0.95).stdout
    *_, low, high = np.loadtxt(io.StringIO(predicted), delimiter=",", skiprows=1).T
    assert np.mean((low < Y) & (high > Y)) == pytest.approx(0.95, abs=0.04)


def test_the_fit_command_takes_several_targets_rules_and_held_out_rows(tmp_path):
    file = write(tmp_path / "run.csv", X | {"p": np.exp(-(x**2)) * z, "q": 343.2 * t})
    known = [
        "--define",
        "gauss(u) = exp(-u**2)",
        "--constant",
        "v=343.2",
        "--structure",
        '{"costs": {"exp": 9}}',
    ]
    result = fit_json(
        file,
        "--target",
        "p",
        "--target",
        "q",
        *known,
        "--validation",
        file,
        "--loss",
        "absolute",
        "--seed",
        0,
    )
    assert [each["account"]["form"] for each in result["targets"]] == ["z*gauss(x)", "t*v"]


def test_the_classify_command_reads_words(tmp_path):
    rows = "".join(f"{a},{b},{'high' if a > b else 'low'}\n" for a, b in zip(x, z, strict=True))
    (tmp_path / "kinds.csv").write_text(f"x,z,kind\n{rows}")
    done = run(
        "classify", tmp_path / "kinds.csv", "--target", "kind", "--evaluations", 5e6, "--seed", 0, "--json"
    )
    result = json.loads(done.stdout)
    assert result["classes"] == ["high", "low"]
    assert result["accuracy"] > 0.98
