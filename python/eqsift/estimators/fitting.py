"""The fit of one target: its rows, its search, its groups, and the checks of a curve fit."""

import logging
import math
import signal
import time
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from eqsift.columns.inputs import Columns, as_columns
from eqsift.columns.names import default_names, without_indexes
from eqsift.estimators.keeping import ResultKeeping
from eqsift.estimators.request import Request
from eqsift.forms import Form
from eqsift.groups.categories import Categories, check_not_left_out
from eqsift.groups.fitting import GroupedTable, typical_values
from eqsift.groups.search import POOLED_SHARE, GroupSearch
from eqsift.results.alternatives import Alternative
from eqsift.results.cautions import STALLED_NATS
from eqsift.results.fitted import is_fitted
from eqsift.results.targets import targets_of
from eqsift.search.knowledge import bounds_of, has_function_to_find
from eqsift.search.losses import OWN_LOSS
from eqsift.search.options import seed_of
from eqsift.search.rows import Rows, check_labelled, complete_rows
from eqsift.search.run import Result, Search
from eqsift.search.training import Training, set_aside
from eqsift.search.warm_start import WarmStart
from eqsift.system.signals import deferred

_FAR = 3
"""A column is far from zero if it starts this many of its ranges away."""
_CUT_SHORT = ("interrupted", "callback")
_OF_A_SEARCH = (
    "guesses",
    "structure",
    "max_complexity",
    "validation_fraction",
    "checkpoint",
    "client",
    "callback",
)


class TargetFitting(ResultKeeping):
    """Fits one target."""

    _chooses_groups = False
    """Whether the score decides which of a template's constants vary, as it does for a search's."""
    _regains_rows = True
    """Whether the pick gets the rows with gaps in other columns. Fits that are compared must share rows."""

    def _fit_one(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        *,
        sigma: Any = None,
        validation: Any = None,
        is_hurried: Callable[[], bool] = lambda: False,
        takes_groups: bool = False,
    ) -> None:
        began, validation, given = time.monotonic(), weighted(validation, sample_weight, sigma), as_columns(X)
        self._check()
        if not takes_groups and (self.categories or self.missing):
            raise ValueError("categories and missing are options of SymbolicRegressor only")
        X, (sample_weight, sigma) = set_aside(given, sample_weight, sigma)
        if given.names and X.names and X.width < given.width:
            check_not_left_out(self.template, set(given.names) - set(X.names), X.names)
        categories = self._categories(X, validation is not None) if takes_groups else Categories()
        rows = Rows(X, y, sample_weight, sigma)
        gaps = (
            rows.gaps(categories.labels, categories.left_out)
            if self.missing == "drop" and y is not None
            else {}
        )
        kept = complete_rows(gaps, y) if gaps else None
        if kept is None:
            check_labelled(categories.labels)
            used = rows
        else:
            labels = {name: own.take(kept) for name, own in categories.labels.items()}
            used, categories = rows.take(kept), replace(categories, labels=labels)
        run = Request(used, y, categories, validation, began)
        self._fit_rows(run, is_hurried)
        if self.stop_reason_ == "converged":
            self._check_converged(run)
        if kept is not None:
            self._renumber(kept)
            is_whole = self.accounts_ and self.stop_reason_ not in _CUT_SHORT
            if self._regains_rows and is_whole and not self._holds_out(validation):
                self._regain_rows(rows, gaps, len(kept))
        self.fit_time_ = time.monotonic() - began

    def _holds_out(self, validation: Any) -> bool:
        return bool(validation) or self.validation_fraction is not None

    def _categories(self, X: Columns, has_validation: bool) -> Categories:
        obstacle = "a preset" if self.preset else "held-out rows" if self._holds_out(has_validation) else None
        return Categories.of(
            X, self, obstacle=obstacle, chooses=self.template is None or self._chooses_groups
        )

    def _fit_rows(self, run: Request, is_hurried: Callable[[], bool] = lambda: False) -> None:
        training, labels = run.training(self.loss), run.categories.labels
        options, varying = copy(self), run.categories.varying or None
        if isinstance(self.template, Form):
            others = {*labels, *run.categories.left_out}
            quantities = [alias for name, alias in training.aliases.items() if name not in others]
            options.template = self.template._over(training.aliases.values(), quantities)
        if labels and isinstance(self.template, str):
            if varying:
                options.template = without_indexes(self.template)
            if not has_function_to_find(options, training):
                options.random_state = seed_of(self.random_state)
                fit = GroupedTable(training, labels).fit(options, varying)
                is_late = self.max_time is not None and time.monotonic() - run.began > self.max_time
                stop_reason = "max_time" if is_late else "converged"
                return self._keep_groups(run, training, [fit], (options.random_state, stop_reason, 0, 1))
            options.start = self.start and typical_values(self.start)
        warm_start = self._earlier_search(training) if self.warm_start and is_fitted(self) else None
        pooled = copy(options)
        if labels:
            pooled.max_time = self.max_time and self.max_time * POOLED_SHARE
            pooled.max_evaluations = self.max_evaluations and math.ceil(self.max_evaluations * POOLED_SHARE)

        def keep(result: Result) -> None:
            training.check_loss()
            self._forget()
            self._keep(training, result)
            self._inherited = warm_start.inherited if warm_start else {}
            self._keep_rows(run, training)

        Search(pooled, training, warm_start, run.began).run(keep, is_hurried)
        if labels and (varying or self.stop_reason_ not in ("exact", *_CUT_SHORT)):
            options.random_state = self.seed_
            self._search_groups(run, training, options, is_hurried)

    def _search_groups(
        self, run: Request, training: Training, options: Self, is_hurried: Callable[[], bool]
    ) -> None:
        """Go on from the pooled search. Its result stands if no constant is found to vary."""
        table, varying = GroupedTable(training, run.categories.labels), run.categories.varying or None
        with deferred(signal.SIGINT) as is_signalled:
            is_cut_short = self.stop_reason_ in _CUT_SHORT
            search = GroupSearch(
                options, table, varying, run.began, lambda: is_cut_short or is_signalled() or is_hurried()
            )
            ranked = search.run(
                [*self.accounts_, *(each.account for each in self._alternatives if each.account)]
            )
            spent = self.n_evaluations_ + search.evaluations, self.n_candidates_ + search.candidates
            if ranked and ranked[0].summary.varying:
                stop_reason = "interrupted" if is_signalled() else self.stop_reason_
                pooled = {
                    name: getattr(self, name)
                    for name in ("_snapshot", "_inherited", "history_", "predictor_rows_")
                }
                self._keep_groups(run, training, ranked, (self.seed_, stop_reason, *spent))
                vars(self).update(pooled)
            elif varying:
                self._forget()
                raise ValueError("no formula of the template's form was found that is finite in every group")

    def _earlier_search(self, training: Training) -> WarmStart:
        if (fit := targets_of(self)).kind != "formula":
            raise ValueError(f"warm_start cannot continue {len(fit.models)} search(es) as a single one")
        if snapshot := getattr(self, "_snapshot", None):
            return WarmStart(self.loss_, snapshot, getattr(self, "_inherited", {}))
        return WarmStart.from_front(self.front_, self.loss_, training.aliases)

    def _regain_rows(self, rows: Rows, gaps: dict[str, Any], count: int) -> None:
        """Fit the pick again, with the rows whose gaps are all in columns that it does not read."""
        read = ["", *self.formula_.variables, *self.formula_.levels]
        kept = np.flatnonzero(
            ~np.any([np.zeros(rows.X.rows, bool), *(gaps[n] for n in read if n in gaps)], axis=0)
        )
        if len(kept) == count:
            return
        try:
            wider = self._refitted(rows.take(kept))
        except ValueError:  # the pick has no value on some of them
            return
        wider._renumber(kept)
        pick, members = self.front_.pick, list(self.front_)
        members[pick] = replace(wider.front_[0], complexity=members[pick].complexity)
        self.accounts_[pick], self._outliers = wider.accounts_[0], wider._outliers
        self._alternatives = [
            Alternative._of(members[pick], wider.accounts_[0], each.weight) if index == 0 else each
            for index, each in enumerate(self._alternatives)
        ]
        self._keep_front(members, pick)
        self.ranges_ |= wider.ranges_
        logging.getLogger("eqsift").warning(
            "fitted the pick to %s rows, since it does not read the other columns with gaps", f"{len(kept):,}"
        )

    def _refitted(self, rows: Rows) -> Self:
        """A model of the pick's form, fitted to these rows from the pick's constants."""
        formula, summary, model = self.formula_, self.accounts_[self.front_.pick], copy(self)
        columns = formula._inputs(rows.X) | {
            name: own.texts() for name, own in formula._labels(rows.X).items()
        }
        names, zeros = list(self.aliases_), np.zeros(rows.X.rows)
        are_named = hasattr(self, "feature_names_in_")
        X = Columns(
            names if are_named else None, len(zeros), len(names), lambda i: columns.get(names[i], zeros)
        )
        vars(model).update(dict.fromkeys(_OF_A_SEARCH), warm_start=False, categories=[], progress=False)
        model.template, model.loss, model._chooses_groups = summary.form, self.loss or self.loss_, False
        if model.loss == OWN_LOSS:
            raise ValueError("refit needs the loss function of the last fit; set it as loss again")
        model.start = {name: summary.constants[name] for name in summary.standard_errors}
        model.bounds = bounds_of(self, typical_values(model.start))
        model._fit_one(X, rows.y, rows.weights, sigma=rows.sigma, takes_groups=True)
        model.target_name_, model._units = self.target_name_, getattr(self, "_units", {})
        return model

    def _check_converged(self, run: Request) -> None:
        """Name a stall, and refuse a fit that float64 cannot hold, as one with shifted origins shows."""
        summary = self.accounts_[self.front_.pick]
        is_stalled = summary.remaining_gain > STALLED_NATS
        sizes = np.abs(list(summary.constants.values()))
        is_extreme = bool(((sizes > 1e290) | ((sizes > 0) & (sizes < 1e-290))).any())
        is_doubtful = is_stalled or is_extreme or math.inf in summary.standard_errors.values()
        ranges = self.ranges_.items() if is_doubtful else {}.items()
        origins = {
            name: low for name, (low, high) in ranges if min(abs(low), abs(high)) > _FAR * (high - low) > 0
        }
        if origins:
            X, shifted = run.rows.X, copy(self)
            names = X.names or default_names(X.width)
            vars(shifted).update(dict.fromkeys(_OF_A_SEARCH), warm_start=False, progress=False, start=None)

            def given(index: int) -> Any:
                return X.column(index) - origins[names[index]] if names[index] in origins else X.given(index)

            try:
                shifted._fit_rows(
                    replace(
                        run,
                        rows=replace(run.rows, X=replace(X, given=given, row_major=None)),
                        validation=None,
                    )
                )
                ratio = self.front_[self.front_.pick].rmse / max(shifted.front_[0].rmse, 1e-300)
            except ValueError:
                ratio = 1.0
            if X.rows * math.log(max(ratio, 1.0)) > 2 * STALLED_NATS:
                name, origin = next(iter(origins.items()))
                alias = self.aliases_[name]
                self._forget()
                raise ValueError(
                    f"the constants of this fit would pass float64's range or digits, since {name!r} is "
                    f"far from zero; shift its origin, by writing ({alias} - {origin:.12g})"
                )
        self.stop_reason_ = "stalled" if is_stalled else self.stop_reason_


def weighted(validation: Any, sample_weight: Any, sigma: Any) -> Any:
    """A column's name, or one error bar for all, holds for the held-out rows too."""
    weighting = sample_weight if sigma is None else sigma
    is_bare = isinstance(validation, tuple | list) and len(validation) == 2
    return (*validation, weighting) if is_bare and np.isscalar(weighting) else validation
