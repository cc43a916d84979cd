"""The options of a search, each declared once, and their translation for the engine."""

import functools
import inspect
import math
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np

from eqsift import _core
from eqsift.results.plain import as_plain
from eqsift.results.progress import Progress
from eqsift.system.threads import thread_count

_T = TypeVar("_T")
_NOT_FOR_ENGINE = {"engine": False}


def _suggesting(cls: type[_T]) -> type[_T]:
    """Have a dataclass answer a mistyped option with the nearest real one."""
    assign = cls.__init__
    known = list(inspect.signature(cls).parameters)

    @functools.wraps(assign)
    def checked(self: _T, **options: Any) -> None:
        for name in options.keys() - known:
            raise TypeError(f"{type(self).__name__} has no option {name!r}; {_core.suggest(name, known)}")
        assign(self, **options)

    cls.__init__ = checked  # type: ignore[method-assign,assignment]
    return cls


@_suggesting
@dataclass(kw_only=True, eq=False, repr=False)
class SearchOptions:
    """Args:
    max_time: Seconds for the whole of `fit`.
    max_evaluations: Point evaluations: one formula on one row. With neither limit, the search does a
        fixed amount of work, so that a seed repeats.
    operators: The names of the operators to use, such as `["+", "*", "sin"]`. One of your own is
        written as in `"gauss(u) = exp(-u**2)"`.
    max_complexity: The largest formula to return.
    structure: Rules on a formula's shape: "costs", "nesting", "argument_size", "required" and "numbers".
    constants: Numbers that formulas may use by name, such as `{"c": 299792458}`.
    template: The form of the answer, such as `"a*exp(-b*t) + f(x, z)"`: `a` and `b` are fitted, `f` is found.
    bounds: The `(lowest, highest)` value of a template's constants, by name. None leaves a side open,
        and the name of another constant keeps the two in order.
    start: Values of a template's constants to try first, by name.
    categories: Columns of numbers that label groups, as text does. None goes by names such as `run`.
    missing: "drop" leaves out the rows with gaps, which are otherwise refused.
    guesses: Formulas to start from.
    units: The unit of each column and named constant, such as `{"v": "m/s"}`. One left out has none.
    target_unit: The unit of `y`. With several targets, a list.
    dimensional_constants: Whether fitted constants may have units.
    loss: "squared", "absolute", "huber", "relative", "poisson", a formula such as
        `"loss(y, p) = abs(y - p)**1.5"`, or a function from arrays of targets and predictions to losses.
    validation_fraction: The share of the rows to hold out. Formulas are ranked and picked on those.
    fitness: The rows that a new candidate meets: "coevolved", "exact", "static", "dynamic" or "inherited".
    layering: Whether a candidate that wins on few rows must win again on more.
    islands: Populations that evolve side by side. More threads or workers than islands gain nothing.
    preset: "schmidt-lipson" runs the algorithm of that paper (2008) in place of the tuned one.
    preset_settings: Any of the preset's numbers by name, such as `{"population": 64}`.
    random_state: The seed. None draws one, which `seed_` then holds.
    n_jobs: Threads. None and -1 mean every core. With a work budget, it does not change the result.
    progress: Whether to show the search live. None shows it in a terminal or a notebook.
    callback: Called with a `Progress` at each improvement. Returning True stops the search.
    warm_start: Continue the last search, on the same data, for one more budget.
    checkpoint: A file to save the search in as it runs, and to resume from if it exists.
    client: A `distributed.Client` whose workers run the islands.
    """

    # The engine owns the defaults and the checks of these, and None leaves one to it.
    max_time: float | None = None
    max_evaluations: int | None = None
    operators: Sequence[str] | None = None
    max_complexity: int | None = None
    structure: Mapping[str, Any] | None = None
    constants: Mapping[str, float] | None = None
    template: str | None = None
    bounds: Mapping[str, Sequence[float | str | None]] | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    start: Mapping[str, float] | None = None
    categories: Sequence[str] | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    missing: str | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    guesses: Sequence[str] | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    units: Mapping[str, Any] | Sequence[Any] | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    target_unit: Any = field(default=None, metadata=_NOT_FOR_ENGINE)
    dimensional_constants: bool = field(default=False, metadata=_NOT_FOR_ENGINE)
    loss: str | Callable[[Any, Any], Any] | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    validation_fraction: float | None = None
    fitness: str | None = None
    layering: bool | None = None
    islands: int | None = None
    preset: str | None = None
    preset_settings: dict[str, Any] | None = None

    random_state: Any = field(default=None, metadata=_NOT_FOR_ENGINE)
    n_jobs: int | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    progress: bool | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    callback: Callable[[Progress], bool | None] | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    warm_start: bool = field(default=False, metadata=_NOT_FOR_ENGINE)
    checkpoint: str | os.PathLike[str] | None = field(default=None, metadata=_NOT_FOR_ENGINE)
    client: Any = field(default=None, metadata=_NOT_FOR_ENGINE)

    def _check(self) -> None:
        """Refuse a wrong type in the options that the engine never sees."""
        if self.missing not in (None, "error", "drop"):
            raise ValueError(f'missing must be "error" or "drop", not {self.missing!r}')
        if not isinstance(self.start, Mapping | None):
            raise ValueError('start must give values by name, as in {"k": 0.1}')
        if not (self.callback is None or callable(self.callback)):
            raise ValueError(f"callback must be a function, not {self.callback!r}")
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise ValueError(f"checkpoint must be the name of a file, not {self.checkpoint!r}")
        if not (self.client is None or hasattr(self.client, "register_plugin")):
            raise ValueError(f"client must be a distributed.Client, not {self.client!r}")

    def _engine_options(self, earlier_seed: int | None) -> dict[str, Any]:
        """What the user set, as plain data. `earlier_seed` is that of the search to continue, if any."""
        if self.preset is not None and self.client is not None:
            raise ValueError("the preset runs on two threads of one machine, so it cannot use a client")
        names = [option.name for option in fields(self) if option.metadata.get("engine", True)]
        chosen = {name: plain(name, value) for name in names if (value := getattr(self, name)) is not None}
        seed = seed_of(self.random_state, earlier_seed)
        return {**chosen, "seed": seed, "threads": thread_count(self.n_jobs)}

    def __sklearn_clone__(self) -> Self:
        # A clone shares the client and the callback, which scikit-learn would try to copy.
        shared = {"client": self.client, "callback": self.callback}
        rest = copy(self)
        vars(rest).update(dict.fromkeys(shared))
        clone: Self = super(SearchOptions, rest).__sklearn_clone__()  # type: ignore[misc]
        vars(clone).update(shared)
        return clone


def plain(name: str, value: Any) -> Any:
    """An option as the engine reads it, with `1e6` as an integer."""
    try:
        return as_plain(value, _engine_number)
    except TypeError as error:
        raise ValueError(f"{name} cannot be {error}") from None


def _engine_number(number: float) -> float:
    if not math.isfinite(number):
        raise TypeError(repr(number))
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def seed_of(random_state: Any, earlier: int | None = None) -> int:
    """The seed that `random_state` stands for. `earlier` is that of a search to continue."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    if not (random_state is None or isinstance(random_state, np.random.RandomState | np.random.Generator)):
        raise ValueError(
            f"random_state must be None, an integer from 0 to 2**64 - 1 or a generator, not {random_state!r}"
        )
    if earlier is not None:
        return earlier
    return secrets.randbits(32) if random_state is None else int.from_bytes(random_state.bytes(4))
