"""One run of the engine, with whatever watches it, saves it or works for it."""

import json
import math
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from eqsift import _core
from eqsift.results.front import Front, Member
from eqsift.results.progress import Progress
from eqsift.search.checkpoint import Checkpoint
from eqsift.search.display import display, is_watched
from eqsift.search.knowledge import engine_knowledge
from eqsift.search.losses import DEFAULT_LOSS, OWN_LOSS
from eqsift.search.options import SearchOptions
from eqsift.search.training import Training
from eqsift.search.warm_start import WarmStart
from eqsift.system.extras import require
from eqsift.system.signals import deferred

_SLICE_SECONDS = 0.1
"""How often the search comes back to Python, if there is something to show or save."""
_HURRIED_SECONDS = 0.05


@dataclass(frozen=True)
class Result:
    """What a run leaves."""

    outcome: dict[str, Any]
    snapshot: _core.Snapshot
    stopped_by_callback: bool
    loss: str


class Search:
    """Setting one up makes every check, so that a refusal comes before any work."""

    def __init__(
        self, options: SearchOptions, training: Training, warm_start: WarmStart | None, began: float
    ) -> None:
        options._check()
        self._options, self._training = options, training
        self._checkpoint = None if options.checkpoint is None else Checkpoint(options.checkpoint)
        saved = self._checkpoint and self._checkpoint.load()
        earlier = warm_start.snapshot if warm_start else None
        continued = earlier or saved
        self._settings = options._engine_options(continued.seed() if continued else None)
        self._settings |= engine_knowledge(options, training)
        if warm_start:
            self._settings = warm_start.applied_to(self._settings)
        if continued:
            self._settings["earlier_loss"] = continued.default_loss()
        unset_loss = self._settings.get("earlier_loss") or DEFAULT_LOSS
        self._loss = OWN_LOSS if callable(options.loss) else options.loss or unset_loss
        if options.client is not None:
            # The engine gives a search against the clock enough islands for its threads.
            self._settings["threads"] = max(self._settings["threads"], _dask().thread_count(options.client))
        self._fit = training.start(json.dumps(self._settings), time.monotonic() - began)
        if self._checkpoint and saved:
            with self._checkpoint.named_in_errors():
                (self._fit.check if earlier else self._fit.resume)(saved)
        if earlier:
            try:
                self._fit.extend(earlier)
            except ValueError as error:
                raise ValueError(f"warm_start cannot continue the last search: {error}") from None
        self._improvements = self._fit.improvements()
        self._stopped_by_callback = False

    def run(self, keep: Callable[[Result], None], is_hurried: Callable[[], bool]) -> None:
        """Search, and hand the result to `keep` however the search ends. A signal takes effect after that.

        A search that `is_hurried` as it starts runs only for a moment, unwatched and on this machine.
        """
        with deferred(signal.SIGINT, *([signal.SIGTERM] if self._checkpoint else [])) as is_signalled:
            # Only the state after a whole epoch resumes exactly.
            self._resumable = self._fit.snapshot() if self._checkpoint else None

            def should_stop() -> bool:
                return is_signalled() or self._training.has_failed()

            try:
                if is_hurried():
                    self._fit.advance(_HURRIED_SECONDS, False, should_stop)
                else:
                    with ExitStack() as stack:
                        self._loop(stack, should_stop)
            finally:
                outcome = self._fit.finish()
                loss = OWN_LOSS if self._loss == OWN_LOSS else outcome["loss"]
                keep(Result(outcome, self._fit.snapshot(), self._stopped_by_callback, loss))
                if self._checkpoint and self._resumable:
                    self._checkpoint.save(self._resumable)

    def _loop(self, stack: ExitStack, is_signalled: Callable[[], bool]) -> None:
        options, fit, checkpoint = self._options, self._fit, self._checkpoint
        is_shown = is_watched() if options.progress is None else options.progress
        show = stack.enter_context(display()) if is_shown else None
        advance = self._advancer(stack, _SLICE_SECONDS if show or checkpoint else math.inf)
        while not (fit.is_over() or self._stopped_by_callback):
            if checkpoint and self._resumable and checkpoint.is_due():
                checkpoint.save(self._resumable)
            advance(is_signalled)
            if is_signalled():
                # The last epoch may have been cut short, and a search resumed from it would go another way.
                return
            if checkpoint:
                self._resumable = fit.snapshot()
            if show:
                show(self._progress())
            if options.callback and fit.improvements() > self._improvements:
                self._improvements = fit.improvements()
                self._stopped_by_callback = bool(options.callback(self._progress()))

    def _advancer(self, stack: ExitStack, seconds: float) -> Callable[[Callable[[], bool]], None]:
        client, fit = self._options.client, self._fit
        if client is None:
            return lambda should_stop: fit.advance(seconds, self._options.callback is not None, should_stop)
        cluster = stack.enter_context(closing(_dask().Cluster(client, self._training, self._settings)))
        return lambda should_stop: cluster.advance(fit, should_stop)

    def _progress(self) -> Progress:
        fields = self._fit.progress()
        members, pick = fields.pop("front")
        members = [Member._wrap(member, self._training.aliases) for member in members]
        return Progress(**fields, front=Front._of(members, pick, self._loss))


def _dask() -> Any:
    require("distributed", "dask")
    from eqsift.search import cluster

    return cluster
