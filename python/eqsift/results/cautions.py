"""What a formula's errors say against trusting it, in words."""

from collections.abc import Sequence

from eqsift.results.fitted import Fitted
from eqsift.results.noise import named_rows
from eqsift.results.summary import FitSummary

STALLED_NATS = 2.0
"""A curve fit has not converged if one more step promises this much."""
_DOMINANT_SHARE = 0.5
_TELLING_GROWTH = 3
_REJECTION_CHANCE = 0.001
_LEAST_R2 = 0.1


def cautions(model: Fitted, member: int, lines: Sequence[int] | None = None) -> list[str]:
    """One sentence or two for each finding. With the `lines` of a file, rows are named by those."""
    if member >= len(model.accounts_):
        return []
    summary, found = model.accounts_[member], _unexplained(model, member)
    if model.loss_ == "squared" and summary.outlier_share > _DOMINANT_SHARE:
        found.append(
            f"A few rows carry most of the squared error and pull the constants their way: "
            f"{named_rows(summary.outliers, lines)}. If they are faulty, remove them or use the auto loss."
        )
    if model.loss_ == "squared" and summary.noise_growth > _TELLING_GROWTH and summary.chi2 is None:
        found.append(
            f"The errors are {summary.noise_growth:.0f} times larger where the target is large, "
            "so small values count for little. Use the auto loss, or give sigma."
        )
    if model.loss_ in ("auto", "squared") and _is_rejected(summary):
        found.append(
            f"χ² is {summary.chi2:.3g} for {summary.degrees_of_freedom} degrees of freedom. "
            "The formula misses something, or the error bars and so the standard errors are too small."
        )
    return found + _of_constants(summary)


def _of_constants(summary: FitSummary) -> list[str]:
    found = []
    if summary.remaining_gain > STALLED_NATS:
        found.append(
            "The fit stalled short of a minimum, so its constants are in doubt. Try start or bounds."
        )
    if names := summary.on_bounds:
        listed = ", ".join(names[:5]) + " and more" * (len(names) > 5)
        found.append(f"On a bound: {listed}. The standard errors take no account of bounds.")
    if summary.second_solution:
        values = ", ".join(f"{name} = {value:.5g}" for name, value in summary.second_solution.items())
        found.append(f"A second solution fits as well: {values}. Bounds can choose between the two.")
    return found


def _unexplained(model: Fitted, member: int) -> list[str]:
    """Said only of the search's own pick, since the user may choose a worse formula."""
    pick, summary = model.front_[member], model.accounts_[member]
    is_found = any(pick.formula == first.formula for first in model._alternatives[:1])
    if not is_found or summary.noise_kind == "exact" or not pick.rmse:
        return []
    start = f"No formula was found that explains {model.target_name_}:"
    if not pick.formula.variables:
        return [f"{start} the data support none better than a constant."]
    # Under other losses and noises, a few large errors can spoil the R² of a good formula.
    if model.loss_ in ("auto", "squared") and summary.noise_kind == "even" and pick.r2 < _LEAST_R2:
        return [f"{start} the pick is little better than a constant, with an R² of {pick.r2:z.2f}."]
    return []


def _is_rejected(summary: FitSummary) -> bool:
    if summary.chi2 is None:
        return False
    from scipy.special import chdtrc

    return bool(chdtrc(summary.degrees_of_freedom, summary.chi2) < _REJECTION_CHANCE)
