"""From what the engine returns to the attributes of a fitted model."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eqsift.columns.inputs import Floats
from eqsift.estimators.base import FormulaEstimator
from eqsift.estimators.request import Request
from eqsift.formula import Formula
from eqsift.groups.fitting import GroupFit
from eqsift.groups.front import alternatives_among, front_of
from eqsift.results.alternatives import Alternative
from eqsift.results.fitted import Fitted
from eqsift.results.front import Front, Member
from eqsift.results.outliers import with_outliers
from eqsift.results.sample import Sample, fits_log_odds, source_of
from eqsift.results.summary import FitSummary
from eqsift.search.losses import DEFAULT_LOSS, OWN_LOSS
from eqsift.search.run import Result
from eqsift.search.training import Training


class ResultKeeping(FormulaEstimator, Fitted):
    """Leaves the result of one target on the model."""

    def _keep(self, training: Training, result: Result) -> None:
        outcome, aliases = result.outcome, training.aliases
        self.loss_ = result.loss
        members, pick = outcome["front"]
        self.accounts_ = [FitSummary._wrap(fields) for fields in outcome["summaries"]]
        if outcome["outliers"]:
            self._outliers = outcome["outliers"]
        if outcome["alternatives"]:
            self._alternatives = [Alternative._wrap(each, aliases) for each in outcome["alternatives"]]
        self._keep_front([Member._wrap(fields, aliases) for fields in members], pick)
        by_callback = result.stopped_by_callback and outcome["stop_reason"] == "interrupted"
        self.stop_reason_ = "callback" if by_callback else outcome["stop_reason"]
        self.n_evaluations_, self.n_candidates_ = outcome["evaluations"], outcome["candidates"]
        self.seed_ = result.snapshot.seed()
        self.history_ = [
            {"seconds": seconds, "evaluations": evaluations, **vars(Member._wrap(fields, aliases))}
            for seconds, evaluations, fields in outcome["history"]
        ]
        self.predictor_rows_: dict[int, int] = dict(outcome["predictor_rows"])
        self._snapshot = result.snapshot

    def _keep_groups(
        self, run: Request, training: Training, ranked: list[GroupFit], search: tuple[int, str, int, int]
    ) -> None:
        self._forget()
        front = front_of(ranked)
        self.loss_ = OWN_LOSS if callable(self.loss) else self.loss or DEFAULT_LOSS
        self.accounts_, self._alternatives = [fit.summary for fit in front], alternatives_among(ranked)
        if ranked[0].outliers:
            self._outliers = ranked[0].outliers
        self._keep_front([fit.member for fit in front], [fit is ranked[0] for fit in front].index(True))
        self.seed_, self.stop_reason_, self.n_evaluations_, self.n_candidates_ = search
        self.history_, self.predictor_rows_ = [], {}
        self._keep_rows(run, training)

    def _keep_front(self, members: list[Member], pick: int) -> None:
        self.front_ = Front._of(members, pick, self.loss_, self.accounts_)
        self.formula_ = members[pick].formula

    def _keep_rows(self, run: Request, training: Training) -> None:
        self.n_features_in_, self.aliases_ = training.inputs.width, training.aliases
        if training.inputs.names is not None:
            self.feature_names_in_ = np.array(training.inputs.names, dtype=object)
        sample = Sample.of(self._formulas(), run.rows.X, training.target, run.rows.sigma, self._outliers)
        self._keep_sample(replace(sample, source=source_of(run.given_target)))
        if sample.outliers:
            self._name_outliers(sample.outliers, training.weights)
        self.target_name_, self._units = run.name, run.units
        self.fit_time_ = time.monotonic() - run.began

    def _keep_sample(self, sample: Sample) -> None:
        self._sample = sample
        self.ranges_ = sample.ranges
        for formula in self._formulas():
            formula._count_digits = partial(sample.digits, has_noise=not fits_log_odds(self))

    def _formulas(self) -> list[Formula]:
        return [member.formula for member in self.front_] + [each.formula for each in self._alternatives]

    def _change_accounts(self, change: Callable[[FitSummary, Any], FitSummary]) -> None:
        self.accounts_ = [change(*pair) for pair in zip(self.accounts_, self.front_, strict=False)]
        if self._alternatives:
            self._alternatives = [
                each._replace(account=each.account and change(each.account, each))
                for each in self._alternatives
            ]

    def _name_outliers(self, aside: Sample, weights: Floats | None) -> None:
        self._change_accounts(partial(with_outliers, rows=self._outliers, aside=aside, weights=weights))

    def _renumber(self, kept: Any) -> None:
        """Name rows by their place in the user's table, of which these were fitted."""
        self._change_accounts(lambda summary, _: replace(summary, outliers=kept[summary.outliers].tolist()))
        self.predictor_rows_ = {int(kept[row]): count for row, count in self.predictor_rows_.items()}
        if self._outliers:
            self._outliers = kept[self._outliers].tolist()
