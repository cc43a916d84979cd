"""The arguments of `fit`, checked for shape and type. The engine checks the values."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Columns, Floats, as_columns, as_vector, named_or_given, one_or_each
from eqsift.columns.names import default_names, match_name, safe_aliases
from eqsift.columns.units import converted
from eqsift.search.losses import OwnLoss

GAP_ADVICE = '; to leave out the rows with gaps, pass missing="drop"'


@dataclass(frozen=True)
class Training:
    """A table to fit. The engine reads `data`, `identifiers`, and the fields that hold arrays or rows."""

    inputs: Columns
    target: Floats
    weights: Floats | None
    aliases: dict[str, str]
    known_errors: bool = False
    """Whether the weights are one over each row's variance."""
    validation: "Training | None" = None
    loss: OwnLoss | None = None

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, sigma: Any = None) -> "Training":
        """View what the user passed, without copying `X`."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        inputs = _within_limit(X)
        target = as_vector(flattened(y), "y")
        if len(target) != inputs.rows:
            raise ValueError(f"X has {inputs.rows} rows but y has {len(target)}")
        weights = None if sample_weight is None else as_vector(sample_weight, "sample_weight")
        if sigma is not None:
            weights = _inverse_variances(sigma, weights, len(target))
        aliases = safe_aliases(inputs.names or default_names(inputs.width))
        return cls(inputs, target, weights, aliases, sigma is not None)

    def validated_on(
        self, rows: Any, target_unit: str | None = None, unread: Collection[str] = ()
    ) -> "Training":
        """With held-out rows: `(X, y)`, or `(X, y, weights)` where those are `sigma` if the table has it."""
        if not (isinstance(rows, tuple | list) and len(rows) in (2, 3)):
            raise ValueError(
                "validation must be (X, y) or (X, y, weights); for a share, set validation_fraction"
            )
        X, y, third = (*rows, None)[:3]
        names = self.inputs.names or []
        X = as_columns(X).in_units({name: unit for name in names if (unit := self.inputs.unit(name))}, names)
        if isinstance(unit := getattr(y, "unit", None), str):
            y = converted(as_vector(y, "y"), str(getattr(y, "name", "y")), unit, target_unit)
        third = named_or_given(X, third)
        given = Training.of(X, y, None, third) if self.known_errors else Training.of(X, y, third)
        table = given.inputs if self.inputs.names else replace(given.inputs, names=None)
        if table.names is None and table.width != self.inputs.width:
            raise ValueError(f"the validation rows have {table.width} columns, not {self.inputs.width}")
        try:
            found = {
                name: np.zeros(table.rows) if name in unread else table.find(name, self.aliases[name], i)
                for i, name in enumerate(self.aliases)
            }
        except ValueError as error:
            raise ValueError(f"in the validation rows, {error}") from None
        columns = as_columns(found)
        return replace(self, validation=replace(given, inputs=columns, aliases=self.aliases))

    @property
    def data(self) -> Floats | Iterator[Floats]:
        """The inputs as one row-major array if they are one, else a column at a time."""
        rows = self.inputs.row_major
        return map(self.inputs.column, range(self.inputs.width)) if rows is None else rows

    @property
    def identifiers(self) -> list[str]:
        """What the engine calls the inputs."""
        return list(self.aliases.values())

    def start(self, options: str, spent: float = 0.0) -> _core.Fit:
        """Set up a search, of whose `max_time` `spent` seconds have gone already."""
        with self.refusals():
            return _core.Fit(self, options, spent)

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Put what the engine refuses in the user's terms."""
        try:
            yield
        except ValueError as error:
            self.check_loss()
            is_gap = "contains NaN" in str(error) and not str(error).startswith("validation")
            cause = str(error) + GAP_ADVICE * is_gap
            # The engine knows a column by its alias, and the user by its name.
            for name, alias in self.aliases.items():
                if cause.startswith(known := f"column '{alias}' "):
                    raise ValueError(f"column {name!r} {cause.removeprefix(known)}") from None
            raise ValueError(cause) from None

    def has_failed(self) -> bool:
        """Whether the user's loss function has raised."""
        return self.loss is not None and self.loss.error is not None

    def check_loss(self) -> None:
        """Raise what the user's loss function raised, if it did."""
        if self.loss is not None and self.loss.error is not None:
            raise self.loss.error from None

    def __reduce__(self) -> tuple[Any, ...]:
        columns = dict(zip(self.aliases, map(self.inputs.column, range(self.inputs.width)), strict=True))
        extras = {"known_errors": self.known_errors, "validation": self.validation, "loss": self.loss}
        return Training.of, (columns, self.target, self.weights), extras


def set_aside(X: Any, weights: Any, *sigmas: Any) -> tuple[Columns, list[Any]]:
    """The inputs in `X`, and the values of the weights and of each of `sigmas`, which may name a column.

    A column that is named is no input. Nor is a frame's column of the error bars: they grow with the target,
    so a formula would use them. Weights that equal an input are usual, and it stays.
    """
    table, places, weightings = _within_limit(X), [], [weights, *sigmas]
    names = table.names or default_names(table.width)
    for index, values in enumerate(weightings):
        if isinstance(values, str):
            places.append(names.index(match_name(values, names)))
        elif (
            index and table.names and table.width > 1 and (array := np.asarray(values)).shape == (table.rows,)
        ):
            for place in _places_of(array, table)[:1]:
                places.append(place)
                logging.getLogger("eqsift").warning(
                    "column %r is not an input, since it holds the error bars", names[place]
                )
    if len(set(places)) == table.width > 0:
        raise ValueError("X has no column besides the weights and error bars")
    inputs = table.without(places) if places else table
    return inputs.with_elapsed_times(), [named_or_given(table, values) for values in weightings]


def _within_limit(X: Any) -> Columns:
    table = as_columns(X)
    if table.width > _core.MAX_COLUMNS:
        raise ValueError(f"X has {table.width:,} columns, and the limit is {_core.MAX_COLUMNS:,}")
    return table


def _places_of(values: Any, table: Columns) -> list[int]:
    """The columns that equal `values`, unless those are all the same. The first rows rule out nearly all."""
    if (values == values[:1]).all():
        return []
    columns = ((index, np.asarray(table.given(index))) for index in range(table.width))
    return [i for i, c in columns if np.array_equal(c[:8], values[:8]) and np.array_equal(c, values)]


def _inverse_variances(sigma: Any, weights: Floats | None, rows: int) -> Floats:
    bars = one_or_each(sigma, rows, "sigma")
    if weights is not None and len(weights) != rows:
        raise ValueError(f"sample_weight has {len(weights)} rows but y has {rows}")
    if (bad := ~((bars > 1e-150) & (bars < 1e150))).any():
        raise ValueError(f"sigma must be positive and finite, but is {bars[bad][0]} in row {bad.argmax()}")
    return (1.0 if weights is None else weights) / bars**2


def flattened(y: Any) -> Any:
    """A target of one column as a vector."""
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    if shape[1:] != (1,):
        return y

    from sklearn.utils import column_or_1d

    return column_or_1d(y, warn=True)
