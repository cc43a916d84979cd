import pickle
import threading
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from eqsift import SymbolicRegressor, datasets
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

X, y = datasets.make("ideal_gas", 200, random_state=0)
NOISY = datasets.make("ideal_gas", 200, noise=0.1, random_state=0)[1]


def quick(**options):
    return SymbolicRegressor(**{"max_evaluations": 2_000_000, "random_state": 0, **options})


def changed(array, place, value):
    copy = array.copy()
    copy[place] = value
    return copy


@parametrize_with_checks(
    [quick(max_evaluations=500_000, n_jobs=1)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "repeating a row changes which rows are drawn"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_finds_a_law_and_stops_early():
    model = SymbolicRegressor(random_state=0).fit(X, y)
    assert model.stop_reason_ == "exact"
    np.testing.assert_allclose(model.predict(10 * X), 10 * y, rtol=1e-9)
    assert model.formula_ == model.front_[model.front_.pick].formula
    assert model.formula_.rounded() in repr(model.front_)


def test_the_front_trades_complexity_for_loss():
    model = quick().fit(X, NOISY)
    assert model.stop_reason_ == "max_evaluations"
    assert len(model.front_) > 1
    assert np.all(np.diff([member.complexity for member in model.front_]) > 0)
    assert np.all(np.diff([member.loss for member in model.front_]) < 0)
    assert model.history_[-1]["evaluations"] <= model.n_evaluations_


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_named_columns_appear_in_the_formula_and_are_matched_by_name(frame):
    columns = {"lambda": X[:, 0], "Temp (°C)": X[:, 1], "V": X[:, 2]}
    model = SymbolicRegressor(random_state=0).fit(frame(columns), y)
    assert model.aliases_ == {"lambda": "lambda_", "Temp (°C)": "Temp_C", "V": "V"}
    assert list(model.feature_names_in_) == list(columns)
    by_text = eval(str(model.formula_), {model.aliases_[name]: values for name, values in columns.items()})
    np.testing.assert_allclose(model.predict(frame(dict(reversed(columns.items())))), by_text, rtol=1e-12)
    np.testing.assert_allclose(by_text, y)


def test_a_seed_and_a_work_budget_give_one_result_on_any_number_of_threads():
    fits = [quick(n_jobs=n_jobs).fit(X, NOISY) for n_jobs in (1, 2, 5)]
    assert all(fit.front_ == fits[0].front_ and fit.n_evaluations_ == fits[0].n_evaluations_ for fit in fits)


def test_a_drawn_seed_repeats_the_search():
    first = quick(random_state=None).fit(X, NOISY)
    assert quick(random_state=first.seed_).fit(X, NOISY).front_ == first.front_


def test_a_time_limit_stops_the_search():
    assert SymbolicRegressor(max_time=0.1).fit(X, NOISY).stop_reason_ == "max_time"


def test_pipeline_grid_search_and_pickle():
    grid = {"symbolicregressor__max_complexity": np.array([2, 30])}
    search = GridSearchCV(make_pipeline(StandardScaler(), quick()), grid, cv=2).fit(X, y)
    assert search.best_params_ == {"symbolicregressor__max_complexity": 30}
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_rows_of_zero_weight_do_not_count():
    weights = changed(np.ones(len(y)), slice(20), 0)
    model = SymbolicRegressor(random_state=0).fit(X, changed(y, slice(20), 0), sample_weight=weights)
    np.testing.assert_allclose(model.predict(X), y, rtol=1e-9)


def test_other_python_threads_run_during_a_search():
    started, ticks = threading.Event(), 0
    model = SymbolicRegressor(max_time=0.5, n_jobs=1, callback=lambda _: started.set())
    search = threading.Thread(target=model.fit, args=(X, NOISY))
    search.start()
    started.wait()
    while search.is_alive():
        ticks += 1
        time.sleep(0.001)
    # With the GIL held, this thread would get one turn between slices of the search.
    assert ticks > 30


RAMP = np.linspace(1, 2, 50)
WIGGLE = np.cos(np.arange(50))


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        pytest.param([RAMP, np.full(50, 7.0), np.zeros(50)], 3 * RAMP**2, id="constant columns"),
        pytest.param([RAMP], np.full(50, 4.2), id="constant target"),
        pytest.param([RAMP], np.zeros(50), id="zero target"),
        pytest.param([np.repeat(RAMP[::10], 10)], np.repeat(RAMP[::10], 10) ** 2, id="duplicate rows"),
        pytest.param([RAMP - 1, WIGGLE], (RAMP - 1) * WIGGLE, id="zeros and negatives"),
        pytest.param([RAMP[::9]], RAMP[::9] ** 1.5, id="six rows"),
        pytest.param([1e30 * RAMP, 1e-30 * (2 + WIGGLE)], 1e30 * RAMP**2 * (2 + WIGGLE), id="large"),
        pytest.param([1e-30 * RAMP], 1e-30 / RAMP, id="small"),
    ],
)
def test_awkward_tables_just_work(columns, target):
    table = np.column_stack(columns)
    model = SymbolicRegressor(random_state=0).fit(table, target)
    np.testing.assert_allclose(model.predict(table), target, rtol=1e-8, atol=1e-12 * np.abs(target).max())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((changed(X, (7, 1), np.nan), y), "'x1'.*NaN.*row 7"),
        (
            (pd.DataFrame(changed(X, (7, 1), np.inf), columns=["n", "T (K)", "V"]), y),
            r"'T \(K\)'.*inf.*row 7",
        ),
        ((X, changed(y, 3, np.nan)), "NaN.*row 3"),
        ((X[:0], y[:0]), "0 sample"),
        ((pd.DataFrame({"a": []}), []), "0 rows"),
        ((X, y[1:]), "200.*199|199.*200"),
        ((pd.DataFrame({"a": y, "site": [*map(str, y[1:]), "low"]}), y), "'site' holds text"),
        ((pl.DataFrame({"a": y, "site": [*map(str, y[1:]), "low"]}), y), "'site' holds text"),
        ((pd.DataFrame({"day": pd.timedelta_range(0, periods=200)}), y), "'day' holds Duration"),
        ((pd.DataFrame(X, columns=["a", "b", "a"]), y), "2 columns are named 'a'"),
        (([[1, "north"], [2, "south"]], [1, 2]), "'x1' holds text"),
        ((X, ["high"] * 200), "y holds text"),
        ((X, y, -np.ones(200)), "weight"),
    ],
)
def test_bad_data_is_refused_by_column_and_row(arguments, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(*arguments)


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("operators", ["+", "sine"], "'sine'.*did you mean 'sin'"),
        ("operators", "sin", "operators"),
        ("max_time", -1, "max_time"),
        ("max_time", float("nan"), "max_time"),
        ("max_time", "long", "max_time"),
        ("max_evaluations", 0, "max_evaluations"),
        ("max_complexity", 0, "max_complexity"),
        ("fitness", "coevolve", "fitness"),
        ("islands", 0, "islands"),
        ("n_jobs", 0, "n_jobs"),
        ("random_state", -1, "random_state"),
        ("callback", 3, "callback"),
        ("checkpoint", True, "checkpoint"),
        ("client", "tcp://scheduler", "client"),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value, message):
    with pytest.raises(ValueError, match=message):
        quick(**{option: value}).fit(X, y)


def test_a_mistyped_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="'max_tme'; did you mean 'max_time'"):
        SymbolicRegressor(max_tme=1)


@pytest.mark.parametrize("order", "CF")
def test_predict_refuses_nan_by_column_and_row(order):
    large = np.asarray(changed(np.ones((150_000, 3)), (140_000, 2), np.nan), order=order)
    with pytest.raises(ValueError, match="'x2' contains NaN in row 140000"):
        quick(n_jobs=2).fit(X, y).predict(large)
