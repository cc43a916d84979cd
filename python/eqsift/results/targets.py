"""A fit of one target and a fit of several, behind one interface."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from eqsift.columns.inputs import Floats, as_columns, named_or_given
from eqsift.results.cautions import cautions
from eqsift.results.extrapolation import predicted_with_notice
from eqsift.results.fitted import check_fitted
from eqsift.results.intervals import interval


class OneTarget:
    """A model that holds its front itself."""

    kind = "formula"

    def __init__(self, model: Any) -> None:
        self._model = model

    @property
    def models(self) -> list[Any]:
        """The model itself."""
        return [self._model]

    def check_one_front(self) -> None:
        """It has one."""

    def predict(self, X: Any) -> Floats:
        """The pick's value on each row."""
        model = self._model
        return predicted_with_notice(model, model._matched(X))

    def predict_interval(self, X: Any, level: float, *, noise: bool, sigma: Any) -> tuple[Floats, Floats]:
        """The lower and the upper end on each row."""
        model = self._model
        table = model._matched(X)
        centre = predicted_with_notice(model, table)
        return interval(model, table, centre, level, noise=noise, sigma=named_or_given(table, sigma))

    def cautions(self, lines: Sequence[int] | None) -> list[str]:
        """What the pick's errors say against it."""
        return cautions(self._model, self._model.front_.pick, lines)

    def each(self, read: Callable[[Any], Any]) -> Any:
        """What `read` gives for the model."""
        return read(self._model)


class SeveralTargets:
    """A model that holds a fitted model for each target, class or variable."""

    kind = "targets"

    def __init__(self, models: list[Any]) -> None:
        self.models = models

    def check_one_front(self) -> None:
        """Refuse what needs a single front."""
        raise ValueError(
            "this model has several targets or classes, each with its front; use one of its estimators_"
        )

    def predict(self, X: Any) -> Floats:
        """A column for each target."""
        return np.column_stack([model.predict(X) for model in self.models])

    def predict_interval(self, X: Any, level: float, *, noise: bool, sigma: Any) -> tuple[Floats, Floats]:
        """The lower ends and the upper ends, with a column for each target."""
        bars = per_target(sigma, [model.target_name_ for model in self.models], "sigma")
        ends = [
            model.predict_interval(X, level, noise=noise, sigma=own)
            for model, own in zip(self.models, bars, strict=True)
        ]
        return np.column_stack([low for low, _ in ends]), np.column_stack([high for _, high in ends])

    def cautions(self, lines: Sequence[int] | None) -> list[str]:
        """Those of each target, after its name."""
        return [f"{model.target_name_}: {text}" for model in self.models for text in model._cautions(lines)]

    def each(self, read: Callable[[Any], Any]) -> list[Any]:
        """What `read` gives for each target's model."""
        return [read(model) for model in self.models]


def targets_of(model: Any) -> OneTarget | SeveralTargets:
    """The fit on a model. Only this tells one target from several."""
    if hasattr(model, "front_"):
        return OneTarget(model)
    check_fitted(model)
    return SeveralTargets(model.estimators_)


def check_one_front(model: Any) -> None:
    """Refuse a model that is not fitted, or that has a front for each of several targets or classes."""
    targets_of(model).check_one_front()


def are_several(y: Any) -> bool:
    """Whether `y` is a mapping of columns, or a table of more than one."""
    if isinstance(y, Mapping):
        return True
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def split_targets(y: Any) -> tuple[list[str], list[Floats]]:
    """The name and the values of each column of `y`."""
    table = as_columns(y)
    return table.names or _numbered(table.width), [table.column(index) for index in range(table.width)]


def per_target(values: Any, targets: list[str], label: str) -> list[Any]:
    """Each target's column of `values`, or else the same `values` for all.

    A column belongs to the target that it names, as `area` or `area_error` does. If none names one,
    they match by position.
    """
    if values is None or not are_several(values):
        return [values] * len(targets)
    table = as_columns(values)
    # A mapping may also give a target one number, or the name of a column.
    columns = list(values.values()) if isinstance(values, Mapping) else split_targets(table)[1]
    owners = [_target_named_in(name, targets) for name in table.names or ()]
    if all(owners.count(target) == 1 for target in targets):
        return [columns[owners.index(target)] for target in targets]
    if len(columns) != len(targets):
        raise ValueError(f"{label} has {len(columns)} columns for {len(targets)} targets")
    if any(owners) and targets != _numbered(len(targets)):
        raise ValueError(
            f"{label} has the columns {table.names}, which do not match the targets {targets}. "
            "Name them as the targets, or pass an array to match by position"
        )
    return columns


def _target_named_in(name: str, targets: list[str]) -> str | None:
    """The longest target that stands in `name` as a whole word."""
    named = [target for target in targets if re.search(rf"(?<![^\W_]){re.escape(target)}(?![^\W_])", name)]
    return max(named, key=len, default=None)


def _numbered(count: int) -> list[str]:
    return [f"y{index}" for index in range(count)]
