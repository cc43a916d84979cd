"""Islands on a Dask cluster."""

import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import WorkerPlugin, get_worker, wait

from eqsift import _core
from eqsift.search.training import Training

_POLL_SECONDS = 0.05


class Cluster:
    """Runs the epochs of one search on the workers of a client."""

    def __init__(self, client: Any, training: Training, options: str) -> None:
        self._client = client
        self._name = f"eqsift-{uuid.uuid4().hex}"
        # A plugin reaches each worker once, also one that joins later. Scattered data would be dropped from
        # idle workers and sent again, and lost with the last worker that held it.
        client.register_plugin(_Host(training, options), name=self._name)

    def advance(self, fit: _core.Fit, should_stop: Callable[[], bool]) -> None:
        """Run one epoch. Dask runs the job of a worker that dies again, which gives the same reply."""
        jobs = fit.send(thread_count(self._client))
        futures = self._client.map(_work, jobs, host=self._name, pure=False)
        fit.coevolve(should_stop)
        # With no worker left, only the time limit or the user can end the wait.
        while not (should_stop() or fit.is_overdue()):
            with suppress(TimeoutError):
                wait(futures, timeout=_POLL_SECONDS)  # type: ignore[no-untyped-call]
                return fit.receive(self._client.gather(futures))

    def close(self) -> None:
        """Free the workers' copies of the table."""
        # If the cluster has gone, so have they.
        with suppress(Exception):
            self._client.unregister_worker_plugin(self._name)


def thread_count(client: Any) -> int:
    """The threads of all workers, and at least one."""
    return max(1, sum(client.nthreads().values()))


class _Host(WorkerPlugin):
    """A worker's copy of the table."""

    def __init__(self, training: Training, options: str) -> None:
        self._arguments = training, options

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()
        self._fit: _core.Fit | None = None

    def fit(self) -> _core.Fit:
        # Built by the first job and not in `setup`, which would block the worker's heartbeat.
        with self._lock:
            if self._fit is None:
                self._fit = Training.start(*self._arguments)
                del self._arguments
            return self._fit


def _work(job: bytes, host: str) -> bytes:
    plugin = get_worker().plugins[host]
    assert isinstance(plugin, _Host)
    return plugin.fit().work(job)
