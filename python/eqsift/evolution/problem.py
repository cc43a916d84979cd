"""What a user's problem must offer, and the guard that stands between it and the engine."""

import copy
import operator
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Candidate = TypeVar("Candidate")


class Problem(Protocol[Candidate]):
    """Something to evolve, whose loss is a mean over numbered samples. A candidate is any object.

    A problem may also have `distance(first, second)`, which crowding uses to keep unlike candidates alive.
    """

    @property
    def n_samples(self) -> int:
        """How many samples there are."""

    def random(self, rng: np.random.Generator) -> Candidate:
        """Make a candidate from nothing."""

    def mutate(self, candidate: Candidate, rng: np.random.Generator) -> Candidate:
        """Return a slightly different candidate. The argument is a copy, and may be changed."""

    def cross(
        self, first: Candidate, second: Candidate, rng: np.random.Generator
    ) -> tuple[Candidate, Candidate]:
        """Return two children. The arguments are copies, and may be changed."""

    def losses(self, candidate: Candidate, samples: NDArray[np.intp]) -> ArrayLike:
        """One loss for each of `samples`, which may repeat: zero or more, or NaN for a failure."""


class Guarded(Generic[Candidate]):
    """A user's problem as the engine calls it: on copies, with a generator, and with its answers checked."""

    def __init__(self, problem: Problem[Candidate], seed: int) -> None:
        needed = ("n_samples", "random", "mutate", "cross", "losses")
        if missing := [name for name in needed if not hasattr(problem, name)]:
            raise TypeError(f"{type(problem).__name__} is not a problem: it lacks {', '.join(missing)}")
        self.n_samples = operator.index(problem.n_samples)
        if not 1 <= self.n_samples < 2**32:
            raise ValueError(f"n_samples must be from 1 to {2**32 - 1}, not {self.n_samples}")
        self.has_distance = hasattr(problem, "distance")
        self._problem: Any = problem
        self._rng = np.random.default_rng(seed)

    def random(self) -> Any:
        """A new candidate."""
        return _returned(self._problem.random(self._rng), "random")

    def mutate(self, candidate: Candidate) -> Any:
        """A mutated copy."""
        return _returned(self._problem.mutate(copy.deepcopy(candidate), self._rng), "mutate")

    def cross(self, first: Candidate, second: Candidate) -> tuple[Any, Any]:
        """Two children."""
        children = self._problem.cross(copy.deepcopy(first), copy.deepcopy(second), self._rng)
        if not isinstance(children, tuple) or len(children) != 2:
            raise TypeError(f"cross must return a tuple of two children, not {type(children).__name__}")
        return children

    def distance(self, first: Candidate, second: Candidate) -> float:
        """How unlike two candidates are."""
        return float(self._problem.distance(first, second))

    def losses(self, candidate: Candidate, samples: NDArray[np.uint32]) -> NDArray[np.float64]:
        """The loss on each sample, never NaN."""
        losses = np.asarray(self._problem.losses(candidate, samples.astype(np.intp)), dtype=np.float64)
        if losses.shape != samples.shape:
            raise ValueError(
                f"losses must give one number for each of {len(samples)} samples, not {losses.shape}"
            )
        if (losses < 0).any():
            raise ValueError(f"losses must be zero or more, but one is {np.nanmin(losses)}; add a constant")
        return np.where(np.isnan(losses), np.inf, losses)


def _returned(candidate: Any, method: str) -> Any:
    if candidate is None:
        raise TypeError(f"{method} must return a candidate, not None")
    return candidate
