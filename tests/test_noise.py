"""What a fit says of its noise and of the rows that it set aside, wherever the user looks."""

import json
import pickle
import re

import eqsift
import matplotlib.pyplot as plt
import numpy as np
import pytest
from commands import invoke
from eqsift import plots
from known import model, noise

x = np.linspace(1, 100, 300)
X, LINE = {"x": x}, 3.17 * x + 2.43


def drift(seed):
    errors = noise(seed=seed)
    for row in range(1, len(errors)):
        errors[row] += 0.8 * errors[row - 1]
    return errors


def spoiled(wild=1e37):
    y = LINE + 0.5 * noise()
    y[[7, 200]] = -999, wild
    return y


def line(**options):
    return model(template="a*x + b", **options)


@pytest.mark.parametrize(
    ("y", "options", "pattern", "size"),
    [
        (LINE + 0.5 * noise(), {}, r"±(\S+), of one size throughout", 0.5),
        (LINE * (1 + 0.03 * noise()), {}, r"(\S+)% of each value.*", 3),
        (np.random.default_rng(0).poisson(LINE), {"loss": "poisson"}, r"(\S+) times the square root.*", 1),
        (LINE * 2 ** noise(), {}, r"a factor of (\S+) either way", 2),
        (LINE * 2 ** noise(), {"loss": "log"}, r"a factor of (\S+) either way", 2),
        (LINE.round(), {}, r"only the rounding of the values, ±([\d.]+).*", 12**-0.5),
        (LINE + drift(0), {}, r".*correlation of (\S+) between neighbouring rows", 0.8),
        (spoiled(), {}, r"±(\S+), of one size throughout, and 2 blunders set aside", 0.5),
    ],
    ids=["even", "growing", "counts", "factor", "log", "rounding", "drift", "blunders"],
)
def test_the_noise_is_named_with_its_size(y, options, pattern, size):
    said = line(**options).fit(X, y).noise_
    assert (match := re.fullmatch(pattern, said)), said
    assert float(match[1]) == pytest.approx(size, rel=0.2)


def test_exact_data_known_error_bars_and_a_loss_without_a_noise():
    assert "exact" in line().fit(X, LINE).noise_
    assert "error bars" in line().fit(X, LINE + noise(), sigma=1).noise_
    assert line(loss="loss(y, p) = (y - p)**4").fit(X, LINE + noise()).noise_ == "not estimated"


def test_outliers_are_named_and_stored(tmp_path):
    fitted = line().fit(X, spoiled())
    assert (fitted.outliers_.tolist(), fitted.account_.outliers, fitted.cautions_) == ([7, 200], [200, 7], [])
    assert fitted.account_.outlier_share == pytest.approx(1)
    fitted.save(tmp_path / "model.json")
    for copy in (eqsift.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert (copy.outliers_.tolist(), copy.noise_) == ([7, 200], fitted.noise_)
        assert copy.accounts_ == fitted.accounts_
    assert not len(fitted.fit(X, LINE + noise()).outliers_)
    assert not len(line(loss="squared").fit(X, spoiled(999)).outliers_)


def test_each_target_has_its_own_noise_and_outliers():
    fitted = line().fit(X, {"p": LINE + noise(), "q": spoiled()})
    assert [rows.tolist() for rows in fitted.outliers_] == [[], [7, 200]]
    assert ["blunders" in said for said in fitted.noise_] == [False, True]
    assert [each[0].formula for each in fitted.alternatives_] == fitted.formulas_


def test_a_wild_input_is_outside_the_range_and_costs_no_digits():
    fitted = line().fit({"x": np.where(np.arange(300) == 7, 1e37, x)}, LINE + 0.5 * noise())
    assert (fitted.outliers_.tolist(), fitted.ranges_, fitted.formula_.digits) == ([7], {"x": [1, 100]}, 4)


def test_the_command_names_the_noise_and_the_lines(tmp_path):
    path = tmp_path / "table.csv"
    np.savetxt(path, np.column_stack([x, spoiled()]), delimiter=",", header="x,y", comments="")
    arguments = "fit", path, "--template", "a*x + b", "--seed", 0
    assert "2 blunders set aside: lines 9, 202." in " ".join(invoke(*arguments).stdout.split())
    result = json.loads(invoke(*arguments, "--json").stdout)
    assert (result["outliers"], result["outlier_lines"]) == ([7, 200], [9, 202])
    assert "2 blunders" in result["noise"] and result["alternatives"][0]["formula"] == result["formula"]


@pytest.mark.parametrize("rows", [(), (X, spoiled())], ids=["kept", "given"])
@pytest.mark.parametrize("draw", [plots.fit, plots.residuals])
def test_outliers_are_marked_and_flatten_no_plot(draw, rows):
    plt.switch_backend("agg")
    ax = draw(line().fit(X, spoiled()), *rows)
    assert (ax.collections[-1].get_label(), len(ax.collections[-1].get_offsets())) == ("2 set aside", 2)
    assert np.ptp(ax.get_ylim()) < 400
    plt.close(ax.figure)


def test_the_report_names_the_noise_and_holds_the_outliers(tmp_path):
    line().fit(X, spoiled()).report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "set aside: rows 7, 200." in page and '"aside":' in page and "All 300 rows" in page


def test_a_target_that_nothing_explains_is_called_so():
    assert "No formula" in model(3e6).fit(X, noise()).cautions_[0]
    assert "little better" in line().fit(X, noise()).cautions_[0]
    assert model(3e6).fit(X, 0 * x + 4.2).cautions_ == []
    assert model(3e6).fit(X, LINE + noise()).choose(0).cautions_ == []


def test_the_front_shows_the_loss_only_under_uneven_noise():
    assert not line().fit(X, LINE + noise()).front_.figures
    assert "loss" in line().fit(X, LINE * (1 + 0.03 * noise())).front_.figures


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_summary_follows_the_scale_of_the_target(scale):
    usual, scaled = (line().fit(X, factor * spoiled(999)) for factor in (1, scale))
    assert scaled.outliers_.tolist() == [7, 200]
    assert scaled.standard_errors_["a"] / scale == pytest.approx(usual.standard_errors_["a"], rel=1e-3)
    assert np.divide(scaled.predict_interval(X), scale) == pytest.approx(
        np.array(usual.predict_interval(X)), rel=1e-3
    )
