"""Islands on a real Dask cluster of separate processes on loopback."""

import os
import pickle
import signal
import threading

import dask
import pytest
from commands import NOISY, X, fit_json, wait_until, write_noisy_table
from distributed import Client, Event, LocalCluster, fire_and_forget, get_task_stream
from eqsift import SymbolicRegressor, _core
from sklearn.base import clone


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": True}
    with (
        # On a busy machine a killed worker can take longer to restart than the cluster waits by default.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def model(**options):
    return SymbolicRegressor(**{"max_evaluations": 20_000_000, "random_state": 0, **options})


def result(fitted):
    return fitted.front_, fitted.n_evaluations_, fitted.predictor_rows_


@pytest.fixture(scope="module")
def local():
    return result(model().fit(X, NOISY))


def test_both_workers_give_the_local_result_and_keep_nothing(client, local):
    with get_task_stream(client) as stream:
        fitted = clone(model(client=client)).fit(X, NOISY)
    assert result(fitted) == local
    assert len({task["worker"] for task in stream.data}) == 2
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "eqsift" not in str(plugins)
    assert result(pickle.loads(pickle.dumps(fitted))) == local


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("count", [1, 2])
def test_killing_workers_mid_run_changes_nothing(client, local, count):
    client.wait_for_workers(2, timeout=300)
    victims = list(client.run(os.getpid).values())[:count]
    kill = threading.Timer(0.01, lambda: [os.kill(pid, signal.SIGKILL) for pid in victims])
    fitted = model(client=client, callback=lambda _: kill.ident is None and kill.start()).fit(X, NOISY)
    assert kill.finished.is_set()
    assert result(fitted) == local
    client.wait_for_workers(2, timeout=300)


def test_a_search_against_the_clock(client):
    fitted = model(client=client, max_evaluations=None, max_time=2).fit(X, NOISY)
    assert fitted.stop_reason_ == "max_time"
    assert fitted.score(X, NOISY) > 0.5


def occupy(client):
    """Keep every worker's thread busy until the event that is returned is set."""
    client.wait_for_workers(2, timeout=300)
    free, started = Event(), {address: Event() for address in client.nthreads()}
    for address, event in started.items():
        fire_and_forget(client.submit(lambda e, f: (e.set(), f.wait()), event, free, workers=[address]))
    for event in started.values():
        event.wait()
    return free


@pytest.mark.parametrize("budget", [{}, {"max_evaluations": None, "max_time": 3}], ids=["work", "time"])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_the_search_goes_on_here_while_the_cluster_is_busy(
    client, local, budget, from_the_start, monkeypatch
):
    busy, send = [occupy(client)] if from_the_start else [], client.map

    def send_to_busy_workers(*arguments, **options):
        busy.extend([] if busy else [occupy(client)])
        return send(*arguments, **options)

    monkeypatch.setattr(client, "map", send_to_busy_workers)
    try:
        fitted = model(client=client, **budget).fit(X, NOISY)
    finally:
        for free in busy:
            free.set()
    assert fitted.score(X, NOISY) > 0.5
    assert budget or result(fitted) == local


def test_an_empty_cluster_costs_nothing_and_a_worker_that_joins_is_used(local):
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": True, "threads_per_worker": 1}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster, set_as_default=False) as client:
        assert result(model(client=client).fit(X, NOISY)) == local

        client.get_task_stream()  # from now on it is recorded

        def grow(_):
            cluster.scale(1)
            wait_until(client.get_task_stream)

        assert result(model(client=client, callback=grow).fit(X, NOISY)) == local
        assert any(task["key"].startswith("_work") for task in client.get_task_stream())


def test_a_worker_of_another_version_is_refused(client):
    def pretend(version):
        from eqsift import _core

        _core.__version__ = version

    address = min(client.nthreads())
    client.run(pretend, "0.0.1", workers=[address])
    try:
        with pytest.raises(ValueError, match=rf"{address} has eqsift 0\.0\.1"):
            model(client=client).fit(X, NOISY)
    finally:
        client.run(pretend, _core.__version__)


def test_a_checkpoint_moves_between_the_cluster_and_one_machine(client, local, tmp_path):
    model(client=client, checkpoint=tmp_path / "run.ckpt", callback=lambda _: True).fit(X, NOISY)
    assert result(model(checkpoint=tmp_path / "run.ckpt").fit(X, NOISY)) == local


def test_the_command_takes_a_scheduler(client, tmp_path):
    arguments = [write_noisy_table(tmp_path / "gas.csv"), "--seed", 1, "--evaluations", 5e6]
    with get_task_stream(client) as stream:
        remote = fit_json(*arguments, "--scheduler", client.scheduler.address)
    assert stream.data
    assert remote == fit_json(*arguments)
