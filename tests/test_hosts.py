"""Fits inside the programs that people run them from: threads, forks and joblib, on arrays of every kind."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from eqsift import SymbolicRegressor

# Whole numbers, so that every type of array holds the same values.
rng = np.random.default_rng(0)
X = rng.integers(1, 100, (300, 3)).astype(float)
y = X[:, 0] * X[:, 1] + rng.integers(0, 500, 300)


def front(seed, X=X, y=y):
    return SymbolicRegressor(max_evaluations=1_000_000, random_state=seed, n_jobs=2).fit(X, y).front_


@pytest.fixture(scope="module")
def expected():
    return [front(seed) for seed in range(3)]


def test_several_threads_at_once(expected):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(front, range(3))) == expected


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_after_a_fork_of_a_process_that_has_fitted(expected):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(front, range(3)).get(timeout=120) == expected


def test_under_joblib_on_memory_maps(expected):
    jobs = (joblib.delayed(front)(seed, X, y) for seed in range(3))
    assert joblib.Parallel(n_jobs=2, max_nbytes=1)(jobs) == expected


@pytest.mark.parametrize(
    "view",
    [
        pytest.param(lambda a: np.frombuffer(a.tobytes()).reshape(a.shape), id="read-only"),
        pytest.param(lambda a: np.repeat(a, 2, axis=0)[::2], id="strided"),
        pytest.param(lambda a: a[::-1].copy()[::-1], id="backwards"),
        pytest.param(np.asfortranarray, id="column-major"),
        pytest.param(lambda a: a.astype(np.int64), id="int64"),
        pytest.param(lambda a: a.astype(np.uint16), id="uint16"),
        pytest.param(lambda a: a.astype(np.float32), id="float32"),
    ],
)
def test_every_kind_of_array_gives_one_result_and_is_left_unchanged(view, expected):
    inputs, target = view(X), view(y)
    assert front(0, inputs, target) == expected[0]
    assert np.array_equal(inputs, X)
    assert np.array_equal(target, y)


def test_a_fit_leaves_the_floating_point_mode_alone():
    SymbolicRegressor(max_evaluations=100_000, n_jobs=1).fit(X, y)
    assert (np.array([1e-308]) / 4).view(np.uint64)[0] != 0
