"""Several targets, classes or variables: one search for each, within one budget."""

import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self

from eqsift.results.fitted import is_fitted
from eqsift.results.targets import SeveralTargets, targets_of
from eqsift.search.options import SearchOptions, plain, seed_of
from eqsift.system.signals import deferred

_LEAST_SECONDS = 1e-3


class Searches:
    """Gives a model for each search, to be passed to `fit` before the next is asked for.

    Each gets an equal share of the budget that is left, so time that an exact law saves goes to the others.
    Ctrl-C and a callback's exception are held until the `with` block ends. The searches that are left are
    then brief, so that the block can put a whole model together.
    """

    def __init__(self, owner: Any, names: Sequence[str], began: float) -> None:
        self._owner, self._names, self._began = owner, names, began
        self._error: Exception | None = None
        self._stack = ExitStack()
        self.fitted: list[Any] = []

    def __enter__(self) -> Self:
        self._is_signalled = self._stack.enter_context(deferred(signal.SIGINT))
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._stack.close()
        if self._error and not kind:
            raise self._error

    def __iter__(self) -> Iterator[Any]:
        owner, count = self._owner, len(self._names)
        shared = {name: getattr(owner, name) for name in SearchOptions.__dataclass_fields__}
        if owner.random_state is not None:
            shared["random_state"] = seed_of(owner.random_state)
        seconds, evaluations = (plain(name, shared[name]) for name in ("max_time", "max_evaluations"))
        for index, model in enumerate(self._earlier() or [owner._part_type()() for _ in self._names]):
            vars(model).update(shared)
            # A budget that is no positive number is left for the engine to refuse.
            if isinstance(seconds, int | float) and seconds > 0:
                left = seconds - (time.monotonic() - self._began)
                model.max_time = max(left / (count - index), _LEAST_SECONDS)
            if isinstance(evaluations, int | float) and evaluations >= 1:
                model.max_evaluations = max(int(evaluations) // count, 1)
            if owner.checkpoint is not None and count > 1:
                model.checkpoint = f"{os.fspath(owner.checkpoint)}.{index}"
            yield model

    def fit(self, model: Any, X: Any, y: Any, weights: Any, **options: Any) -> None:
        """Run the next search, with the arguments of `SymbolicRegressor.fit`."""
        earlier_front = getattr(model, "front_", None)
        try:
            model._fit_one(X, y, weights, **options, is_hurried=self._is_stopped)
        except Exception as error:
            if getattr(model, "front_", None) is earlier_front:
                raise
            self._error = error
        finally:
            if getattr(model, "front_", None) is not earlier_front:
                model.target_name_ = self._names[len(self.fitted)]
                self.fitted.append(model)

    def hand_over(self) -> None:
        """Put the fitted models on their owner."""
        self._owner._keep_parts(self.fitted, time.monotonic() - self._began)

    def _is_stopped(self) -> bool:
        return self._is_signalled() or self._error is not None

    def _earlier(self) -> list[Any]:
        """The models that a warm start continues, matched by name if they have these names."""
        if not (self._owner.warm_start and is_fitted(self._owner)):
            return []
        fit, count = targets_of(self._owner), len(self._names)
        if not isinstance(fit, SeveralTargets) or len(fit.models) != count:
            raise ValueError(f"warm_start cannot continue {len(fit.models)} search(es) as {count}")
        by_name = {model.target_name_: model for model in fit.models}
        return [by_name[name] for name in self._names] if by_name.keys() == set(self._names) else fit.models


def target_units(unit: Any, names: Sequence[str]) -> list[Any]:
    """One unit for each target, from one for all, a list, or a mapping by name."""
    if isinstance(unit, Mapping):
        return [unit.get(name) for name in names]
    if isinstance(unit, list | tuple) and len(unit) != len(names):
        raise ValueError(f"target_unit lists {len(unit)} units for {len(names)} targets")
    return list(unit) if isinstance(unit, list | tuple) else [unit] * len(names)
