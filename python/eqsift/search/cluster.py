"""Islands on a Dask cluster."""

import json
import pkgutil
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import WorkerPlugin, get_worker, wait

from eqsift import _core
from eqsift.search.training import Training

_POLL_SECONDS = 0.05
_LEAST_PATIENCE = 0.5
"""Replies are late after these seconds, or `_PATIENCE_RATIO` times the last wait if that is longer."""
_PATIENCE_RATIO = 3


class Cluster:
    """Runs the epochs of one search on the workers of a client, and on this machine while none is free."""

    def __init__(self, client: Any, training: Training, settings: dict[str, Any]) -> None:
        # By a function that every Python has, as a worker of another version may lack ours.
        versions = client.run(pkgutil.resolve_name, "eqsift._core:__version__", on_error="return")
        for address, version in versions.items():
            if isinstance(version, str | ImportError):
                _check_version(address, version if isinstance(version, str) else None, _core.__version__)
        self._client = client
        self._name = f"eqsift-{uuid.uuid4().hex}"
        self._must_repeat = "max_evaluations" in settings or "max_time" not in settings
        self._last_wait = 0.0
        # A plugin reaches each worker once, also one that joins later. Scattered data would be dropped from
        # idle workers and sent again, and lost with the last worker that held it.
        client.register_plugin(_Host(training, json.dumps(settings | {"threads": 1})), name=self._name)
        self._send_probe()

    def _send_probe(self) -> None:
        """A task that ends once some worker has a free thread and has read the table."""
        self._probe = self._client.submit(_prepare, self._name, _core.__version__, pure=False)

    def advance(self, fit: _core.Fit, should_stop: Callable[[], bool]) -> None:
        """Run one epoch. Dask runs the job of a worker that dies again, which gives the same reply."""
        if self._probe is not None:
            if not self._probe.done():
                return fit.advance(0, False, should_stop)
            self._probe.result()
            self._probe = None
        began, jobs = time.monotonic(), fit.send(thread_count(self._client))
        futures = self._client.map(_work, jobs, host=self._name, version=_core.__version__, pure=False)
        fit.coevolve(should_stop)
        late = time.monotonic() + max(_LEAST_PATIENCE, _PATIENCE_RATIO * self._last_wait)
        while not (_have_ended(futures) or time.monotonic() > late):
            if should_stop() or fit.is_overdue():
                return
        self._last_wait = time.monotonic() - began
        if all(future.done() for future in futures):
            return fit.receive(self._client.gather(futures))
        # Against the clock a late epoch is dropped, since its jobs would each fill it again here.
        if self._must_repeat:
            self._finish_here(fit, jobs, futures, should_stop)
        self._client.cancel(futures)
        self._send_probe()

    def _finish_here(
        self, fit: _core.Fit, jobs: list[bytes], futures: list[Any], should_stop: Callable[[], bool]
    ) -> None:
        replies = []
        for job, future in zip(jobs, futures, strict=True):
            if should_stop() or fit.is_overdue():
                return
            replies.append(future.result() if future.done() else fit.work(job))
        fit.receive(replies)

    def close(self) -> None:
        """Free the workers' copies of the table."""
        self._probe = None
        # If the cluster has gone, so have they.
        with suppress(Exception):
            self._client.unregister_worker_plugin(self._name)


def _have_ended(futures: list[Any]) -> bool:
    with suppress(TimeoutError):
        wait(futures, timeout=_POLL_SECONDS)  # type: ignore[no-untyped-call]
        return True
    return False


def _check_version(address: str, theirs: str | None, ours: str) -> None:
    if theirs != ours:
        raise ValueError(
            f"the worker {address} has {f'eqsift {theirs}' if theirs else 'no eqsift'}, "
            f"and this machine has eqsift {ours}; install the same version on both"
        )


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


def _worker_fit(host: str, version: str) -> _core.Fit:
    worker = get_worker()
    _check_version(worker.address, _core.__version__, version)  # it may have joined after the first check
    plugin = worker.plugins[host]
    assert isinstance(plugin, _Host)
    return plugin.fit()


def _prepare(host: str, version: str) -> None:
    _worker_fit(host, version)


def _work(job: bytes, host: str, version: str) -> bytes:
    return _worker_fit(host, version).work(job)
