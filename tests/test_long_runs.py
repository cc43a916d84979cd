"""Callbacks, Ctrl-C, warm starts and checkpoints."""

import os
import pickle
import random
import signal
import threading
import time

import numpy as np
import pytest
from commands import NOISY, X, fit_json, start, wait_until, write_noisy_table
from eqsift import Dynamics, Formula, SymbolicClassifier, SymbolicRegressor, load

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def model(**options):
    return SymbolicRegressor(**{"max_evaluations": 5_000_000, "random_state": 0, **options})


def result(fitted):
    return fitted.front_, fitted.n_evaluations_, fitted.stop_reason_


@pytest.fixture(scope="module")
def uninterrupted():
    return result(model().fit(X, NOISY))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.ckpt"


def test_a_callback_sees_each_improvement_and_changes_nothing(uninterrupted):
    seen = []
    fitted = model(callback=seen.append).fit(X, NOISY)
    assert result(fitted) == uninterrupted
    # The first step of the history is the constant that a search starts from.
    assert [step.formula for step in seen] == [step["formula"] for step in fitted.history_[1:]]


def test_a_callback_may_stop_the_search():
    fitted = model(max_evaluations=10**15, callback=lambda step: step.loss < NOISY.var() / 2).fit(X, NOISY)
    assert fitted.stop_reason_ == "callback"
    assert fitted.score(X, NOISY) > 0.5


def test_an_exception_in_a_callback_comes_back_and_loses_nothing():
    fitted = model(callback=lambda step: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fitted.fit(X, NOISY)
    assert fitted.stop_reason_ == "interrupted"
    assert fitted.score(X, NOISY) > 0


@posix
def test_ctrl_c_leaves_the_best_so_far_and_a_checkpoint_that_resumes_exactly(path):
    budget = {"max_evaluations": 60_000_000, "n_jobs": 1}
    press = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT))
    fitted = model(checkpoint=path, callback=lambda _: press.ident is None and press.start(), **budget)
    with pytest.raises(KeyboardInterrupt):
        fitted.fit(X, NOISY)
    assert fitted.stop_reason_ == "interrupted"
    assert fitted.score(X, NOISY) > 0
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    resumed = model(checkpoint=path, **budget).fit(X, NOISY)
    assert result(resumed) == result(model(**budget).fit(X, NOISY))


def test_warm_start_spends_one_more_budget_even_after_pickling():
    first = model(warm_start=True).fit(X, NOISY)
    copy, spent, history = pickle.loads(pickle.dumps(first)), first.n_evaluations_, first.history_
    assert result(first.fit(X, NOISY)) == result(copy.fit(X, NOISY))
    assert first.n_evaluations_ >= spent + 5_000_000
    assert first.history_[: len(history)] == history


def test_warm_start_can_be_turned_on_later_and_refuses_other_data():
    fitted = model(random_state=None, max_evaluations=None, max_time=0.1).fit(X, NOISY)
    spent, seed = fitted.n_evaluations_, fitted.seed_
    fitted.set_params(warm_start=True).fit(X, NOISY)
    assert fitted.n_evaluations_ > spent
    assert fitted.seed_ == seed
    front = fitted.front_
    with pytest.raises(ValueError, match=r"warm_start.*other data"):
        fitted.fit(X, 2 * NOISY)
    assert fitted.front_ is front


@pytest.mark.parametrize("options", [{}, {"loss": "absolute"}], ids=str)
def test_warm_start_builds_on_the_front_of_a_stored_model(tmp_path, options):
    law = Formula("sin(7.3*a*b + 2/c)*exp(-a/b) + cos(5.1*c**2 - a)")  # far beyond a brief search
    rows = dict(zip("abc", np.random.default_rng(0).uniform(1, 3, (3, 200)), strict=True))
    first = model(guesses=[law], max_evaluations=1e6, **options).fit(rows, y := law(rows))
    first.save(tmp_path / "model.json")
    assert model(max_evaluations=1e5).fit(rows, y).score(rows, y) < 0.9
    for stored in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(first))):
        stored.set_params(warm_start=True, guesses=None, loss=None, max_evaluations=1e5)
        for _ in range(2):
            assert stored.fit(dict(reversed(rows.items())), y).score(rows, y) > 0.9999
            assert stored.loss_ == first.loss_


def test_warm_start_says_what_a_stored_model_lacks(tmp_path):
    model(max_evaluations=1e5, loss=lambda y, p: abs(y - p)).fit({"a": NOISY}, NOISY).save(
        tmp_path / "m.json"
    )
    loaded = load(tmp_path / "m.json").set_params(warm_start=True)
    for data, message in [
        (({"b": NOISY}, NOISY), "no column 'a'"),
        (({"a": NOISY}, NOISY), "set it as loss again"),
        (({"a": NOISY}, {"p": NOISY, "q": NOISY}), "1 search.* as 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            loaded.fit(*data)


def press_ctrl_c(_):
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("callback", "raised"), [(press_ctrl_c, KeyboardInterrupt), (lambda _: 1 / 0, ZeroDivisionError)]
)
@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier, Dynamics])
def test_an_interrupted_fit_of_several_formulas_is_whole(kind, callback, raised, tmp_path):
    t = np.linspace(0, 6, len(X))
    waves = np.column_stack([np.sin(t), np.cos(t), np.exp(-t)]) + np.random.default_rng(0).normal(
        0, 0.01, (len(t), 3)
    )
    data = {
        SymbolicRegressor: (X, np.column_stack([NOISY, -NOISY, X[:, 0] + X[:, 1]])),
        SymbolicClassifier: (X, np.digitize(NOISY, np.quantile(NOISY, [0.3, 0.7]))),
        Dynamics: (t, waves),
    }[kind]
    fitted = kind(max_evaluations=10**15, callback=callback)
    with pytest.raises(raised):
        fitted.fit(*data)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert fitted.estimators_[0].stop_reason_ == "interrupted"
    assert [part.n_evaluations_ > 0 for part in fitted.estimators_] == [True] * 3
    fitted.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").formulas_ == fitted.formulas_


def test_the_same_call_resumes_on_any_number_of_threads(path, uninterrupted):
    assert model(checkpoint=path, callback=lambda _: True).fit(X, NOISY).stop_reason_ == "callback"
    assert result(model(checkpoint=path, n_jobs=3, random_state=None).fit(X, NOISY)) == uninterrupted
    assert result(model(checkpoint=path).fit(X, NOISY)) == uninterrupted
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_time_spent_before_a_resume_counts(path):
    options = {"checkpoint": path, "max_evaluations": None, "max_time": 0.2}
    spent = model(**options).fit(X, NOISY).n_evaluations_
    assert model(**{**options, "max_time": 0.1}).fit(X, NOISY).n_evaluations_ == spent


@posix
def test_kills_at_any_moment_change_nothing(path):
    arguments = [
        write_noisy_table(path.with_name("gas.csv")),
        "--seed",
        3,
        "--evaluations",
        150e6,
        "--jobs",
        1,
    ]
    moments = random.Random(0)
    for kill in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        with start("fit", *arguments, "--checkpoint", path) as process:
            # The first save is of the search as it was resumed, and the second has new work in it.
            for _ in range(2):
                known = path.exists() and path.stat().st_mtime_ns
                wait_until(lambda known=known: path.exists() and path.stat().st_mtime_ns != known)
            time.sleep(moments.uniform(0, 0.05))
            process.send_signal(kill)
        assert process.returncode == -kill
    assert fit_json(*arguments, "--checkpoint", path) == fit_json(*arguments)


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, (X, np.nextafter(NOISY, 0)), "other data"),
        ({}, (X[:, ::-1], NOISY), "other data"),
        ({}, (X, NOISY, np.arange(len(X))), "other data"),
        ({"random_state": 1}, (X, NOISY), "seed was 0, and is now 1"),
        ({"operators": ["+", "*"]}, (X, NOISY), "operators was unset"),
    ],
)
def test_a_checkpoint_of_another_search_is_refused_and_kept(path, options, data, message):
    model(checkpoint=path, max_evaluations=1000).fit(X, NOISY)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=rf"run\.ckpt.*{message}"):
        model(checkpoint=path, **options).fit(*data)
    assert path.read_bytes() == content


def test_a_damaged_checkpoint_is_refused_and_kept(path):
    model(checkpoint=path, max_evaluations=100_000).fit(X, NOISY)
    whole = path.read_bytes()
    places = [*range(32), *random.Random(0).sample(range(len(whole)), 30)]
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in places]
    for content in [*flipped, *(whole[:at] for at in places), whole + b"\0", b"n,T,V,p\n"]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"run\.ckpt.*(damaged|in format)"):
            model(checkpoint=path).fit(X, NOISY)
        assert path.read_bytes() == content


def test_a_file_that_another_run_writes_meanwhile_is_kept(path):
    with pytest.warns(RuntimeWarning, match="another program"):
        model(checkpoint=path, callback=lambda _: path.write_text("theirs") and None).fit(X, NOISY)
    assert path.read_text() == "theirs"


def test_a_missing_folder_is_refused_before_the_search(path):
    with pytest.raises(FileNotFoundError, match="folder of the checkpoint"):
        model(checkpoint=path / "run.ckpt").fit(X, NOISY)


@posix
def test_a_full_disk_loses_neither_the_checkpoint_nor_the_result(path, uninterrupted):
    import resource

    model(checkpoint=path, callback=lambda _: True).fit(X, NOISY)
    content, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.warns(RuntimeWarning, match="was not updated"):
        # As on a full disk, a write now fails part of the way through.
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            fitted = model(checkpoint=path).fit(X, NOISY)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result(fitted) == uninterrupted
    assert [file.read_bytes() for file in path.parent.iterdir()] == [content]
