"""The front and the alternatives among fitted forms."""

import math

from eqsift.groups.fitting import GroupFit
from eqsift.results.alternatives import Alternative

_DOUBT = 6.0
"""The data cannot tell a form from the pick if its score is within this many nats."""
_MOST_ALTERNATIVES = 6


def front_of(ranked: list[GroupFit]) -> list[GroupFit]:
    """The first, and around it those that fit better than any simpler one, in rising complexity."""
    pick, front = ranked[0], list[GroupFit]()
    for fit in sorted(ranked, key=lambda fit: (fit.member.complexity, fit is not pick, fit.member.rmse)):
        is_gain = not front or fit.member.rmse < 0.999 * front[-1].member.rmse
        is_simpler = fit.member.complexity < pick.member.complexity
        is_new = not front or fit.member.complexity > front[-1].member.complexity
        if fit is pick or (is_gain and is_new and (fit.member.rmse > pick.member.rmse) == is_simpler):
            front.append(fit)
    return front


def alternatives_among(ranked: list[GroupFit]) -> list[Alternative]:
    """The first, and those that the data cannot tell from it. Two ways to write one form count once."""
    close: list[GroupFit] = []
    for fit in ranked:
        is_known = any(math.isclose(fit.member.rmse, other.member.rmse, rel_tol=1e-5) for other in close)
        if fit.score <= ranked[0].score + _DOUBT and not is_known and len(close) < _MOST_ALTERNATIVES:
            close.append(fit)
    odds = [math.exp(ranked[0].score - fit.score) for fit in close]
    return [
        Alternative._of(fit.member, fit.summary, own / sum(odds))
        for fit, own in zip(close, odds, strict=True)
    ]
