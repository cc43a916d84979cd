"""Fitting and predicting. scikit-learn takes a second to import, so the command uses this without it."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from eqsift.columns.inputs import Columns, Floats, as_columns, as_vector, is_one_column
from eqsift.estimators.base import FormulaEstimator
from eqsift.estimators.targets import Searches, target_units
from eqsift.formula import Formula
from eqsift.results.alternatives import Alternative
from eqsift.results.fitted import is_fitted
from eqsift.results.front import Front, Member
from eqsift.results.intervals import error_bars, interval
from eqsift.results.outliers import with_outliers
from eqsift.results.sample import Sample, fits_log_odds, source_of
from eqsift.results.summary import FitSummary
from eqsift.results.targets import are_several, check_one_front, per_target, split_targets, targets_of
from eqsift.results.uncertainty import UncertaintyMethods
from eqsift.search.losses import OwnLoss
from eqsift.search.run import Result, Search
from eqsift.search.training import Training, set_aside
from eqsift.search.warm_start import WarmStart


class FormulaModel(FormulaEstimator, UncertaintyMethods):
    """All of `SymbolicRegressor` that is eqsift's own."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, sigma: Any = None, validation: Any = None
    ) -> Self:
        """Search. `X` is a 2-D array, a data frame or a dict of columns, and `y` has one column or several.

        `sigma` is each row's known error bar, or one for all. It and `sample_weight` may name a column of
        `X`, which is then no input. `validation` is `(X, y)` of rows to rank and pick formulas on.
        Ctrl-C, or an exception in the callback, is raised once the best so far is on the model.
        """
        fit = self._fit_several if are_several(y) else self._fit_one
        fit(X, y, sample_weight, sigma=sigma, validation=validation)
        return self

    def _fit_several(self, X: Any, y: Any, sample_weight: Any, *, sigma: Any, validation: Any) -> None:
        began, names, targets = time.monotonic(), *split_targets(y)
        for name, target in zip(names, targets, strict=True):
            if not np.isfinite(target).all():
                raise ValueError(f"the target {name!r} contains NaN or infinity")
        sigmas, units = per_target(sigma, names, "sigma"), target_units(self.target_unit, names)
        held_out = [
            _weighted(rows, sample_weight, bars)
            for rows, bars in zip(_held_out_per_target(validation, names), sigmas, strict=True)
        ]
        X, (sample_weight, *sigmas) = set_aside(X, sample_weight, *sigmas)
        with Searches(self, names, began) as searches:
            try:
                for i, model in enumerate(searches):
                    model.target_unit = units[i]
                    searches.fit(model, X, targets[i], sample_weight, sigma=sigmas[i], validation=held_out[i])
            finally:
                # If a later search is refused, the earlier ones keep their formulas.
                if searches.fitted:
                    searches.hand_over()

    def _fit_one(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        *,
        sigma: Any = None,
        validation: Any = None,
        is_hurried: Callable[[], bool] = lambda: False,
    ) -> None:
        began, validation = time.monotonic(), _weighted(validation, sample_weight, sigma)
        X, (sample_weight, sigma) = set_aside(X, sample_weight, sigma)
        training = Training.of(X, y, sample_weight, sigma)
        name = given if isinstance(given := getattr(y, "name", None), str) and given else "y"
        units = {column: unit for column in training.aliases if (unit := X.units.get(column))}
        units |= {name: unit} if isinstance(unit := getattr(y, "unit", None), str) else {}
        training = training if validation is None else training.validated_on(validation, units.get(name))
        training = replace(training, loss=OwnLoss(self.loss)) if callable(self.loss) else training
        warm_start = self._earlier_search(training) if self.warm_start and is_fitted(self) else None

        def keep(result: Result) -> None:
            training.check_loss()
            self._forget()
            self._keep(training, result)
            self._inherited = warm_start.inherited if warm_start else {}
            sample = Sample.of(self._formulas(), X, training.target, sigma, self._outliers)
            self._keep_sample(replace(sample, source=source_of(y)))
            if sample.outliers:
                self._name_outliers(sample.outliers, training.weights)
            self.target_name_: str = name
            self._units = units
            self.fit_time_ = time.monotonic() - began

        Search(self, training, warm_start, began).run(keep, is_hurried)

    def _earlier_search(self, training: Training) -> WarmStart:
        if (fit := targets_of(self)).kind != "formula":
            raise ValueError(f"warm_start cannot continue {len(fit.models)} search(es) as a single one")
        if snapshot := getattr(self, "_snapshot", None):
            return WarmStart(self.loss_, snapshot, getattr(self, "_inherited", {}))
        return WarmStart.from_front(self.front_, self.loss_, training.aliases)

    def _keep(self, training: Training, result: Result) -> None:
        outcome, aliases = result.outcome, training.aliases
        self.n_features_in_ = training.inputs.width
        if training.inputs.names is not None:
            self.feature_names_in_ = np.array(training.inputs.names, dtype=object)
        self.aliases_ = aliases
        self.loss_ = result.loss
        members, pick = outcome["front"]
        self.accounts_ = [FitSummary._wrap(fields) for fields in outcome["summaries"]]
        if outcome["outliers"]:
            self._outliers = outcome["outliers"]
        if outcome["alternatives"]:
            self._alternatives = [Alternative._wrap(each, aliases) for each in outcome["alternatives"]]
        self.front_ = Front._of([Member._wrap(m, aliases) for m in members], pick, self.loss_, self.accounts_)
        self.formula_: Formula = self.front_[pick].formula
        by_callback = result.stopped_by_callback and outcome["stop_reason"] == "interrupted"
        self.stop_reason_: str = "callback" if by_callback else outcome["stop_reason"]
        self.n_evaluations_: int = outcome["evaluations"]
        self.n_candidates_: int = outcome["candidates"]
        self.seed_ = result.snapshot.seed()
        self.history_ = [
            {"seconds": seconds, "evaluations": evaluations, **vars(Member._wrap(fields, aliases))}
            for seconds, evaluations, fields in outcome["history"]
        ]
        self.predictor_rows_: dict[int, int] = dict(outcome["predictor_rows"])
        self._snapshot = result.snapshot

    def _keep_sample(self, sample: Sample) -> None:
        self._sample = sample
        self.ranges_ = sample.ranges
        for formula in self._formulas():
            formula._count_digits = partial(sample.digits, has_noise=not fits_log_odds(self))

    def _formulas(self) -> list[Formula]:
        return [member.formula for member in self.front_] + [each.formula for each in self._alternatives]

    def _name_outliers(self, aside: Sample, weights: Floats | None) -> None:
        name = partial(with_outliers, rows=self._outliers, aside=aside, weights=weights)
        self.accounts_ = [name(*pair) for pair in zip(self.accounts_, self.front_, strict=False)]
        if self._alternatives:
            self._alternatives = [
                each._replace(account=each.account and name(each.account, each))
                for each in self._alternatives
            ]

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
        if len(self.formula_.variables) != 1:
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


def _weighted(validation: Any, sample_weight: Any, sigma: Any) -> Any:
    """A column's name, or one error bar for all, holds for the held-out rows too."""
    weighting = sample_weight if sigma is None else sigma
    is_bare = isinstance(validation, tuple | list) and len(validation) == 2
    return (*validation, weighting) if is_bare and np.isscalar(weighting) else validation


def _held_out_per_target(validation: Any, names: list[str]) -> list[Any]:
    if not (isinstance(validation, tuple | list) and len(validation) in (2, 3)):
        return [validation] * len(names)
    if not are_several(validation[1]):
        raise ValueError(f"the validation rows have one target, not {len(names)}")
    parts = [per_target(part, names, "validation") for part in validation[1:]]
    return [(validation[0], *rest) for rest in zip(*parts, strict=True)]
