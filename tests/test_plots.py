import eqsift
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from eqsift import plots
from fitted import TARGET, X, Y, fitted

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def every_figure_can_be_drawn():
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


def dots(ax):
    return np.asarray(ax.collections[0].get_offsets()).T


def test_front():
    model = fitted()
    steps, ring = plots.front(model).lines
    assert steps.get_xydata().tolist() == [[member.complexity, member.rmse] for member in model.front_]
    assert ring.get_xydata().tolist() == [steps.get_xydata()[model.front_.pick].tolist()]


def test_fit_of_several_inputs():
    ax = plots.fit(fitted())
    np.testing.assert_array_equal(dots(ax), [fitted().predict(X), Y])
    assert ax.get_ylabel() == TARGET


def test_fit_of_one_input_is_a_curve_on_log_axes():
    a = np.geomspace(0.1, 100, 20)
    ax = plots.fit(eqsift.SymbolicRegressor(max_evaluations=1e6, random_state=0).fit({"a": a}, a**1.5))
    across, up = ax.lines[0].get_data()
    np.testing.assert_allclose(up, across**1.5)
    assert (ax.get_xlabel(), ax.get_xscale(), ax.get_yscale()) == ("a", "log", "log")


def test_residuals_on_other_rows_and_another_member():
    ax = plots.residuals(fitted(), X[:9], Y[:9] + 1, against="lambda", member=1)
    np.testing.assert_allclose(dots(ax), [X["lambda"][:9], Y[:9] + 1 - fitted().choose(1).predict(X[:9])])


def test_an_outlier_stands_at_the_edge_of_the_residuals():
    ax = plots.residuals(fitted(), X, Y + 500 * (X.index == 3))
    assert (dots(ax).shape, len(ax.collections[1].get_offsets())) == ((2, 199), 1)
    assert max(map(abs, ax.get_ylim())) < 10


def test_a_curve_has_error_bars_a_band_and_its_whole_formula():
    x = np.linspace(1, 9, 12)
    model = eqsift.SymbolicRegressor(template="a + b*concentration + c*concentration**2 + d/concentration")
    ax = plots.fit(model.fit({"concentration": x}, x + np.sin(x**2) / 9, sigma=0.1))
    bars, band = ax.collections[1:]
    np.testing.assert_allclose(np.diff(np.array(bars.get_segments())[:, :, 1]), 0.2)
    assert band.get_paths()[0].vertices[:, 1].max() == pytest.approx(
        model.predict_interval(9, noise=False)[1][0]
    )
    assert ax.get_title().replace("\n", "") == f"y = {model.formula_.rounded()}"


def test_progress():
    model = fitted()
    points = plots.progress(model, against="evaluations").lines[1].get_xydata()
    assert points.tolist() == [[step["evaluations"], step["rmse"]] for step in model.history_]


def test_predictor_rows():
    model = fitted()
    bars = plots.predictor_rows(model, X["N"]).patches
    assert sum(bar.get_height() for bar in bars) == sum(model.predictor_rows_.values()) > 0


def test_a_loaded_model_needs_data(tmp_path):
    fitted().save(tmp_path / "model.json")
    loaded = eqsift.load(tmp_path / "model.json")
    with pytest.raises(ValueError, match="pass X and y"):
        plots.fit(loaded)
    assert dots(plots.fit(loaded, X, Y)).shape == (2, 200)
