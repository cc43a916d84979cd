import csv

import pytest
from commands import run
from eqsift.reproduction import EXPERIMENTS
from eqsift.reproduction.statistics import chi_square_p, expected_effort
from scipy.stats import chi2_contingency


def test_a_quick_run_draws_every_figure_with_its_data(tmp_path):
    done = run("reproduce", "--quick", "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    for name in EXPERIMENTS:
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))


def test_help_names_every_experiment_and_a_wrong_name_is_refused(tmp_path):
    text = run("reproduce", "--help").stdout
    assert all(name in text for name in EXPERIMENTS)
    assert "did you mean 'bloat'" in run("reproduce", "blot", "--out", tmp_path / "out").stderr
    assert not (tmp_path / "out").exists()


def test_statistics():
    assert chi_square_p(30, 18, 50) == pytest.approx(chi2_contingency([[30, 20], [18, 32]], False).pvalue)
    assert chi_square_p(50, 50, 50) == 1
    assert expected_effort([10, 20, 90], [True, True, False])["expected_evaluations"] == 60
