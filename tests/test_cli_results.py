"""A command's result survives Ctrl-C, a closed pipe and any console."""

import json
import os
import signal
from pathlib import Path

import eqsift
import numpy as np
import pytest
from commands import invoke, run, write_noisy_table
from eqsift.search.run import Search

QUICK = ("--evaluations", 1e6, "--out", "m.json")
JOBS = [("classify", "--target", "c"), ("dynamics",), ("fit", "--target", "a", "--target", "b")]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job[0])
def test_ctrl_c_in_the_first_search_keeps_a_formula_for_each(job, monkeypatch):
    walks = np.random.default_rng(0).normal(size=(60, 2)).cumsum(axis=0)
    Path("t.csv").write_text(
        "t,a,b,c\n" + "".join(f"{i},{a},{b},{'uvw'[i % 3]}\n" for i, (a, b) in enumerate(walks))
    )
    search, signals = Search.run, iter([signal.SIGINT])

    def interrupted(*arguments, **options):
        for number in signals:
            signal.raise_signal(number)
        return search(*arguments, **options)

    monkeypatch.setattr(Search, "run", interrupted)
    done = invoke(job[0], "t.csv", *job[1:], "--time", 600, "--out", "m.json", "--json")
    count = 3 if job[0] == "classify" else 2
    assert done.exit_code == 130
    assert len(eqsift.load("m.json").formulas_) == len(json.loads(done.stdout)["targets"]) == count


def test_a_closed_pipe_costs_no_model():
    reader, writer = os.pipe()
    os.close(reader)
    done = run("fit", write_noisy_table("t.csv"), *QUICK, stdout=writer)
    os.close(writer)
    assert (eqsift.load("m.json").target_name_, done.stderr) == ("p", "")


def test_a_console_without_greek_letters_gets_the_result_and_valid_code():
    Path("t.csv").write_text("θ,y\n" + "".join(f"{i},{3 * i}\n" for i in range(9)), "utf-8")
    narrow = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    assert "y = 3*\\u03b8" in run("fit", "t.csv", "--sigma", 0.1, *QUICK, encoding="cp1252", **narrow).stdout
    exec(run("export", "m.json", "--to", "python", **narrow).stdout, scope := {})
    assert scope["formula"](2) == 6


@pytest.mark.parametrize("amount", ["20%", "0.2", "2"])
@pytest.mark.parametrize("step", [1, -1])
def test_the_latest_of_the_chosen_rows_are_held_out(amount, step):
    rows = [f"2026-03-{day + 10},{5 + day + 3 * (day > 8) if day else 99}\n" for day in range(11)][::step]
    options = ["--where", "day > 2026-03-10", "--hold-out-last", amount, "--template", "a + b*day", "--json"]
    account = json.loads(invoke("fit", "-", *options, input="day,y\n" + "".join(rows)).stdout)["account"]
    assert account["constants"] == pytest.approx({"a": 6, "b": 1})
    assert account["validation_loss"] == pytest.approx(9)
