"""Rows that a fit set aside, as each formula's summary names them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eqsift.columns.inputs import Floats
from eqsift.results.alternatives import Alternative
from eqsift.results.front import Member
from eqsift.results.sample import Sample
from eqsift.results.summary import FitSummary

_MOST_NAMED = 20


def with_outliers(
    summary: FitSummary,
    member: Member | Alternative,
    rows: Sequence[int],
    aside: Sample,
    weights: Floats | None,
) -> FitSummary:
    """With the farthest of these `rows`, whose values are `aside`, and their share of the error."""
    with np.errstate(all="ignore"):
        errors = np.abs(aside.residuals(member.formula))
        if weights is not None:
            errors *= np.sqrt(weights[rows] / np.delete(weights, rows).mean())
        errors[np.isnan(errors)] = np.inf
        fitted_rows = summary.degrees_of_freedom + len(summary.standard_errors)
        share = 1 / (1 + fitted_rows / np.sum((errors / member.rmse) ** 2))
    farthest = np.argsort(-errors, kind="stable")[:_MOST_NAMED]
    return replace(
        summary, outliers=[rows[index] for index in farthest], outlier_share=float(np.nan_to_num(share))
    )
