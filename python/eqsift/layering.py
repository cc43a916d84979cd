"""The theory of Shahrzad, Hodjat and Miikkulainen (2016), and an advisor for the maturity age."""

import json
from dataclasses import dataclass
from typing import Any

from eqsift import _core
from eqsift._core import Chances, candidate_bound, candidates_from_run, layered_bound, unlayered_bound
from eqsift.evolution.problem import Guarded, Problem
from eqsift.rules import RuleProblem
from eqsift.search.options import seed_of

__all__ = [
    "Advice",
    "AgeAdvice",
    "Chances",
    "advise",
    "candidate_bound",
    "candidates_from_run",
    "layered_bound",
    "monte_carlo",
    "unlayered_bound",
]


@dataclass(frozen=True)
class AgeAdvice:
    """What one maturity age would cost."""

    maturity_age: int
    chances: Chances
    speedup: float
    """Sample evaluations for each improvement without layers, over those with layers (equation 7)."""


@dataclass(frozen=True)
class Advice:
    """The outcome of `advise`. It prints as a table."""

    maturity_age: int
    """The cheapest age. The number of samples means that layers do not pay."""
    ages: tuple[AgeAdvice, ...]
    improvements: int
    """How many of the children beat their parent. The advice is rough if they are few."""

    def __str__(self) -> str:
        rows = [
            f"{age.maturity_age:>8} {age.chances.bad_layers:>19.1f} {age.chances.survival:>18.0%} "
            f"{age.speedup:>8.1f}{'  recommended' * (age.maturity_age == self.maturity_age)}"
            for age in self.ages
        ]
        return "\n".join(["     age  layers for the bad  good that survive  speedup", *rows])


def advise(problem: Problem[Any] | RuleProblem, *, children: int = 1000, random_state: Any = None) -> Advice:
    """Recommend a maturity age for `layering="k+1"`. It scores `children` candidates on all samples."""
    seed = seed_of(random_state)
    advice = json.loads(_core.advise(_for_engine(problem, seed), _count("children", children), seed))
    ages = [
        AgeAdvice(age["maturity_age"], Chances(**age["chances"]), age["speedup"]) for age in advice["ages"]
    ]
    return Advice(advice["maturity_age"], tuple(ages), advice["improvements"])


def monte_carlo(
    problem: Problem[Any] | RuleProblem,
    maturity_age: int,
    *,
    candidates: int = 4000,
    buckets: int | None = None,
    random_state: Any = None,
) -> Chances:
    """Estimate p and c from random candidates, as the paper does (equation 12). Losses must lie from 0 to 1.

    Fitness is cut into `buckets`: by default as many as there are layers.
    """
    seed = seed_of(random_state)
    age, candidates = _count("maturity_age", maturity_age), _count("candidates", candidates)
    buckets = None if buckets is None else _count("buckets", buckets)
    return Chances(
        **json.loads(_core.monte_carlo(_for_engine(problem, seed), age, buckets, candidates, seed))
    )


def _for_engine(problem: Problem[Any] | RuleProblem, seed: int) -> object:
    return problem._native if isinstance(problem, RuleProblem) else Guarded(problem, seed)


def _count(name: str, value: int) -> int:
    if not 1 <= value < 2**32:
        raise ValueError(f"{name} must be from 1 to {2**32 - 1}, not {value}")
    return value
