import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import commands
import numpy as np
import pytest
from commands import run, start, write_noisy_table
from eqsift import Formula


@pytest.fixture
def planets(tmp_path):
    path = tmp_path / "planets.csv"
    rows = (f"planet {a},{365.25 * a**1.5!r},{a},{a % 3 + 1}" for a in range(1, 12))
    path.write_text("\n".join(["name,period,axis (AU),moons", *rows]))
    return str(path)


def invoke(*arguments):
    return commands.invoke("fit", *arguments)


def test_help_imports_no_heavy_library():
    code = "import sys, eqsift.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "sklearn", "rich"} & set(loaded.split())


def test_fit_prints_the_front_and_the_pick(planets):
    output = invoke(planets, "--target", "PERIOD", "--seed", "1").stdout
    assert "period = 365.2*axis_AU**1.5\nwhere axis_AU is 'axis (AU)'" in output.replace("365.3", "365.2")
    assert "complexity" in output
    assert "stopped: exact; seed 1" in output


def test_json_holds_formulas_at_full_precision(planets):
    options = ["--input", "axis (AU)", "--weights", "moons", "--evaluations", "1e7", "--jobs", "1", "--json"]
    result = json.loads(invoke(planets, "--target", "period", *options).stdout)
    assert result["aliases"] == {"axis (AU)": "axis_AU"}
    assert result["formula"] == result["front"][result["pick"]]["formula"]
    np.testing.assert_allclose(Formula(result["formula"])({"axis_AU": 100}), 365250, rtol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "perod"], "did you mean 'period'"),
        (["--target", "name"], "'name' holds text"),
        (["--input", "name"], "'name' holds text"),
        (["--operators", "+,sine"], "unknown operator 'sine'"),
        (["--time", "-1"], "max_time"),
        (["--tme", "1"], "--time"),
    ],
)
def test_an_error_is_one_line(planets, arguments, message):
    result = invoke(planets, *arguments)
    assert result.exit_code != 0
    assert result.stdout == ""
    assert message in result.stderr.splitlines()[-1]
    assert "Usage" not in result.stderr


def test_a_missing_extra_names_the_install_command(planets, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[dask]"' in invoke(planets, "--scheduler", "unused").stderr


def test_a_pipe_gets_no_progress(tmp_path):
    done = run("fit", write_noisy_table(tmp_path / "gas.csv"), "--time", 0.3)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\x1b" not in done.stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_progress_and_ctrl_c_prints_the_best_so_far(tmp_path):
    screen, terminal = os.openpty()
    arguments = ["fit", write_noisy_table(tmp_path / "gas.csv"), "--time", 200, "--json"]
    with start(*arguments, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while b"candidates" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError), os.fdopen(screen, "rb") as rest:
            rest.read()
        result = json.load(process.stdout)
    assert (process.returncode, result["stop_reason"]) == (130, "interrupted")
    assert result["front"][result["pick"]]["r2"] > 0


def test_the_command_fits_and_predicts_without_slow_or_optional_imports(tmp_path):
    file, saved = write_noisy_table(tmp_path / "gas.csv"), tmp_path / "model.json"
    for arguments in [("fit", file, "--evaluations", 1e5, "--out", saved), ("predict", saved, file)]:
        done = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
        assert done.returncode == 0 and "numpy" in imported
        assert not imported & {"sklearn", "scipy", "sympy", "matplotlib", "pint", "jinja2", "distributed"}
