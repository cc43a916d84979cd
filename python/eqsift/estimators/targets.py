"""Several targets: one search for each, within one budget."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from eqsift.columns.inputs import Floats, as_columns
from eqsift.formula import Formula
from eqsift.search.options import SearchOptions, seed_of
from eqsift.search.training import set_aside

_LEAST_SECONDS = 1e-3


class Picks:
    """For an estimator that may hold several fitted models."""

    estimators_: list[Any]

    @property
    def _parts(self) -> list[Any]:
        """The model behind each formula."""
        return getattr(self, "estimators_", [self])

    @property
    def formulas_(self) -> list[Formula]:
        """The pick of each of `estimators_`, which its `choose` changes."""
        return [model.formula_ for model in self.estimators_]


def are_several(y: Any) -> bool:
    """Whether `y` is a table of more than one column."""
    if isinstance(y, Mapping):
        return True
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def forget(model: Any) -> None:
    """Drop what an earlier fit left, which may have had another number of targets."""
    for name in [name for name in vars(model) if name.endswith("_") or name in ("_snapshot", "_sample")]:
        delattr(model, name)


def searches(options: SearchOptions, kind: type[Any], count: int, began: float) -> Iterator[Any]:
    """A model with these options for each of `count` searches, to be fitted before the next is asked for.

    Each gets an equal share of the budget that is left, so time that an exact law saves goes to the others.
    """
    earlier = getattr(options, "estimators_", []) if options.warm_start else []
    if earlier and len(earlier) != count:
        raise ValueError(f"warm_start cannot continue {len(earlier)} searches as {count}")
    shared = {name: getattr(options, name) for name in SearchOptions.__dataclass_fields__}
    if options.random_state is not None:
        shared["random_state"] = seed_of(options.random_state)
    for index in range(count):
        model = earlier[index] if earlier else kind()
        vars(model).update(shared)
        if isinstance(options.max_time, int | float) and options.max_time > 0:
            left = options.max_time - (time.monotonic() - began)
            model.max_time = max(left / (count - index), _LEAST_SECONDS)
        if isinstance(options.max_evaluations, int | float) and options.max_evaluations >= 1:
            model.max_evaluations = max(int(options.max_evaluations) // count, 1)
        if options.checkpoint is not None and count > 1:
            model.checkpoint = f"{os.fspath(options.checkpoint)}.{index}"
        yield model


def adopt(owner: Any, models: list[Any], began: float) -> None:
    """Put fitted models on the estimator that they were fitted for."""
    forget(owner)
    owner.estimators_ = models
    owner.n_evaluations_ = sum(model.n_evaluations_ for model in models)
    owner.n_candidates_ = sum(model.n_candidates_ for model in models)
    owner.fit_time_ = time.monotonic() - began
    for name in ("n_features_in_", "feature_names_in_", "aliases_"):
        if hasattr(models[0], name):
            setattr(owner, name, getattr(models[0], name))


def fit_each(
    owner: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    sigma: Any,
    validation: Any,
) -> None:
    """Fit a model to each column of `y`. `sigma` and `target_unit` may differ from column to column."""
    began, names, targets = time.monotonic(), *_split(y)
    count = len(targets)
    if (bad := [name for name, y in zip(names, targets, strict=True) if not np.isfinite(y).all()]) != []:
        raise ValueError(f"the target {bad[0]!r} contains NaN or infinity")
    X, (sample_weight, *sigmas) = set_aside(X, sample_weight, *per_target(sigma, count, "sigma"))
    units = target_units(owner.target_unit, names)
    held_out: list[Any] = [validation] * count
    if isinstance(validation, tuple | list) and len(validation) in (2, 3):
        parts = [per_target(part, count, "validation") for part in validation[1:]]
        if not are_several(validation[1]):
            raise ValueError(f"the validation rows have one target, not {count}")
        held_out = [(validation[0], *rest) for rest in zip(*parts, strict=True)]
    models: list[Any] = []
    try:
        for index, model in enumerate(searches(owner, type(owner), count, began)):
            model.target_unit = units[index]
            models.append(model)
            model.fit(X, targets[index], sample_weight, sigma=sigmas[index], validation=held_out[index])
            model.target_name_ = names[index]
    finally:
        # After Ctrl-C, the targets that were searched keep their formulas.
        if fitted := [model for model in models if hasattr(model, "formula_")]:
            adopt(owner, fitted, began)


def target_units(unit: Any, names: Sequence[str]) -> list[Any]:
    """One unit for each target, from one for all, a list, or a mapping by name."""
    if isinstance(unit, Mapping):
        return [unit.get(name) for name in names]
    if isinstance(unit, list | tuple) and len(unit) != len(names):
        raise ValueError(f"target_unit lists {len(unit)} units for {len(names)} targets")
    return list(unit) if isinstance(unit, list | tuple) else [unit] * len(names)


def _split(y: Any) -> tuple[list[str], list[Floats]]:
    table = as_columns(y)
    names = table.names or [f"y{index}" for index in range(table.width)]
    return names, [table.column(index) for index in range(table.width)]


def per_target(values: Any, count: int, label: str) -> list[Any]:
    """The column of `values` for each target, or else the same `values` for all."""
    if values is None or not are_several(values):
        return [values] * count
    columns = _split(values)[1]
    if len(columns) != count:
        raise ValueError(f"{label} has {len(columns)} columns for {count} targets")
    return columns
