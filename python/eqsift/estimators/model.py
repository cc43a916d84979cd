"""Fitting and predicting. scikit-learn takes a second to import, so the command uses this without it."""

import os
import time
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from eqsift.columns.inputs import Columns, Floats, as_columns, as_vector, is_one_column, named_or_given
from eqsift.columns.units import converted
from eqsift.estimators.fitting import TargetFitting, weighted
from eqsift.estimators.targets import Searches, target_units
from eqsift.results.front import Front
from eqsift.results.intervals import error_bars, interval
from eqsift.results.targets import are_several, check_one_front, per_target, split_targets, targets_of
from eqsift.results.uncertainty import UncertaintyMethods
from eqsift.search.rows import Rows
from eqsift.search.training import GAP_ADVICE, set_aside


class FormulaModel(TargetFitting, UncertaintyMethods):
    """All of `SymbolicRegressor` that is eqsift's own."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, sigma: Any = None, validation: Any = None
    ) -> Self:
        """Search. `X` is a 2-D array, a data frame or a dict of columns, and `y` has one column or several.

        `sigma` is each row's known error bar, or one for all. It and `sample_weight` may name a column of
        `X`, which is then no input. `validation` is `(X, y)` of rows to rank and pick formulas on.
        Ctrl-C, or an exception in the callback, is raised once the best so far is on the model.
        """
        fit = self._fit_several if are_several(y) else partial(self._fit_one, takes_groups=True)
        fit(X, y, sample_weight, sigma=sigma, validation=validation)
        return self

    def _fit_several(self, X: Any, y: Any, sample_weight: Any, *, sigma: Any, validation: Any) -> None:
        began, names, targets = time.monotonic(), *split_targets(y)
        for name, target in zip(names, targets, strict=True):
            if np.isinf(target).any() or (self.missing != "drop" and np.isnan(target).any()):
                raise ValueError(f"the target {name!r} contains NaN or infinity{GAP_ADVICE}")
        sigmas, units = per_target(sigma, names, "sigma"), target_units(self.target_unit, names)
        held_out = [
            weighted(rows, sample_weight, bars)
            for rows, bars in zip(_held_out_per_target(validation, names), sigmas, strict=True)
        ]
        X, (sample_weight, *sigmas) = set_aside(X, sample_weight, *sigmas)
        with Searches(self, names, began) as searches:
            try:
                for i, model in enumerate(searches):
                    model.target_unit = units[i]
                    searches.fit(
                        model,
                        X,
                        targets[i],
                        sample_weight,
                        sigma=sigmas[i],
                        validation=held_out[i],
                        takes_groups=True,
                    )
            finally:
                # If a later search is refused, the earlier ones keep their formulas.
                if searches.fitted:
                    searches.hand_over()

    def refit(self, X: Any, y: Any, sample_weight: Any = None, *, sigma: Any = None) -> Self:
        """Keep the pick's form, and fit its constants to these rows or groups, starting from those it has."""
        check_one_front(self)
        if not self.accounts_:
            raise ValueError("refit needs fitted constants, and the preset fits none")
        table, name = self._matched(X), self.target_name_
        if isinstance(unit := getattr(y, "unit", None), str):
            y = converted(as_vector(y, "y"), name, unit, self.column_units_.get(name))
        model = self._refitted(
            Rows(table, y, named_or_given(table, sample_weight), named_or_given(table, sigma))
        )
        self._take_fit(model)
        return self

    def choose(self, member: int) -> Self:
        """Make `front_[member]` the pick, which `formula_`, `predict`, `save` and `report` then use."""
        check_one_front(self)
        count = len(self.front_)
        if not -count <= member < count:
            raise ValueError(f"there is no member {member}: the front has {count}, numbered from 0")
        self.front_ = Front(self.front_, int(member) % count, self.front_.figures)
        self.formula_ = self.front_[member].formula
        return self

    def predict(self, X: Any) -> Floats:
        """The value of `formula_` on each row. A frame's columns match by name. One input may be 1-D.

        The first time that rows lie well outside `ranges_`, a notice goes to the `eqsift` logger.
        """
        return targets_of(self).predict(X)

    def predict_interval(
        self, X: Any, level: float = 0.95, *, noise: bool = True, sigma: Any = None
    ) -> tuple[Floats, Floats]:
        """The lower and upper ends of the range that a new measurement falls in with probability `level`.

        Without `noise` it is the range of the formula itself. `sigma` gives the new rows' error bars; by
        default they are like the table's. It covers the doubt about the constants and among `alternatives_`.
        """
        return targets_of(self).predict_interval(X, level, noise=noise, sigma=sigma)

    def predict_inverse(
        self, y: Any, level: float | None = 0.95, *, sigma: Any = None
    ) -> tuple[Floats, Floats, Floats]:
        """For a formula of one input, the input that gives each reading `y`, and the ends of its interval.

        `sigma` gives the readings' error bars. The result is NaN for a reading that the formula gives
        nowhere in or near the fitted range, or more than once. An end that the data do not bound is infinite.
        With `level` None there is no interval, and both ends are the input.
        """
        from eqsift.results.inverse import invert  # SciPy's solvers are slow to import

        check_one_front(self)
        if len(self.formula_.variables) != 1 or self.formula_.levels:
            raise ValueError(f"only a formula of one input can be inverted, not {self.formula_.rounded()}")
        [name], readings = self.formula_.variables, as_vector([y] if np.ndim(y) == 0 else y, "y")
        bars = None if sigma is None else error_bars(sigma, len(readings))

        def curve(x: Floats) -> Floats:
            return self.formula_({name: x}, n_jobs=1)

        def ends(x: Floats, rows: Any) -> tuple[Floats, Floats]:
            if level is None:
                return curve(x), curve(x)
            own = None if bars is None else bars[rows]
            return interval(self, as_columns({name: x}), curve(x), level, noise=True, sigma=own)

        if name not in self.ranges_:
            raise ValueError(f"the model does not hold the range of {name!r}")
        low, high = self.ranges_[name]
        return invert(curve, ends, (low, high), readings)

    def report(self, path: str | os.PathLike[str], X: Any = None, y: Any = None) -> None:
        """Write one HTML page that works offline. It draws, and so holds, up to 2,000 rows.

        These come from `X` and `y`, or else from the table that the model was fitted on.
        """
        from eqsift.report import write_report  # Jinja is slow to import

        check_one_front(self)
        write_report(self, path, X, y)

    def _matched(self, X: Any) -> Columns:
        if self.n_features_in_ == 1 and is_one_column(X):
            X = dict.fromkeys(self.aliases_, X)
        table = as_columns(X)
        if table.names and not hasattr(self, "feature_names_in_") and table.width == self.n_features_in_:
            # Fitted on an array: unless the frame uses the names `x0`, `x1`, ..., only positions can match.
            table = table if set(table.names) == self.aliases_.keys() else replace(table, names=None)
        if table.names is None and table.width != self.n_features_in_:
            raise ValueError(
                f"X has {table.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if not (table.names and any(map(table.unit, table.names))):
            return table
        units = {name: unit for name, unit in self.column_units_.items() if name in self.aliases_}
        return table.in_units(units, list(self.aliases_))


def _held_out_per_target(validation: Any, names: list[str]) -> list[Any]:
    if not (isinstance(validation, tuple | list) and len(validation) in (2, 3)):
        return [validation] * len(names)
    if not are_several(validation[1]):
        raise ValueError(f"the validation rows have one target, not {len(names)}")
    parts = [per_target(part, names, "validation") for part in validation[1:]]
    return [(validation[0], *rest) for rest in zip(*parts, strict=True)]
