"""`evolve`, and what it returns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, overload

from eqsift import _core
from eqsift.evolution.problem import Candidate, Guarded, Problem
from eqsift.rules import RuleProblem, RuleSet
from eqsift.search.options import plain, seed_of

Fitness = Literal["coevolved", "exact", "static", "dynamic", "inherited"]
Layering = bool | Literal["k+1", "practical"]


@dataclass(frozen=True)
class Evolution(Generic[Candidate]):
    """The result of `evolve`."""

    best: Candidate
    loss: float
    """The mean loss of `best` on all samples."""
    n_evaluations: int
    """One for each candidate on each sample, whatever it was for."""
    n_generations: int
    stop_reason: str
    """"exact" once `target_loss` is reached, else "max_evaluations", "max_time" or "interrupted"."""
    seed: int
    """The `random_state` that repeats this search."""
    history: list[tuple[int, float]] = field(repr=False)
    """Evaluations and loss, each time that the best loss on all samples fell."""


@overload
def evolve(problem: RuleProblem, **options: Any) -> Evolution[RuleSet]: ...
@overload
def evolve(problem: Problem[Candidate], **options: Any) -> Evolution[Candidate]: ...
def evolve(  # type: ignore[misc]
    problem: Problem[Any] | RuleProblem,
    *,
    fitness: Fitness | None = None,
    layering: Layering | None = None,
    settings: Mapping[str, Any] | None = None,
    max_evaluations: int | None = None,
    max_time: float | None = None,
    target_loss: float = 0.0,
    random_state: Any = None,
) -> Evolution[Any]:
    """Search for the candidate with the lowest mean loss, scoring most candidates on few samples.

    An exception in the problem's code is raised as it is. After Ctrl-C in that code, the `KeyboardInterrupt`
    has the result so far as its `evolution`.

    Args:
        problem: An object with the methods of `Problem`, or a `RuleProblem`.
        fitness: The samples that a new candidate meets. The default is "coevolved".
        layering: True makes a child that wins on few samples win again on more, and is the default unless
            fitness is "exact" or "inherited". "k+1" and "practical" are the second paper's algorithms.
        settings: Any of the algorithm's numbers, by name.
        max_evaluations: Sample evaluations. With neither limit, the search does a fixed amount of work.
        max_time: Seconds.
        target_loss: A loss on all samples that is low enough to stop at.
        random_state: The seed. None draws one.
    """
    if layering not in (None, True, False, "k+1", "practical"):
        raise ValueError(f"layering must be True, False, 'k+1' or 'practical', not {layering!r}")
    seed = seed_of(random_state)
    options = {
        "fitness": fitness,
        "layering": layering if isinstance(layering, str | None) else bool(layering),
        "settings": dict(settings or {}),
        "budget": {"max_evaluations": max_evaluations, "max_time": max_time},
        "target_loss": target_loss,
        "seed": seed,
    }
    request = json.dumps({name: plain(name, value) for name, value in options.items()})
    if isinstance(problem, RuleProblem):
        rules, facts = _core.evolve_rules(problem._native, request, lambda: False)
        best, error = rules and (problem._rule_set(rules[0]), rules[1]), None
    else:
        (best, facts), error = _core.evolve_object(Guarded(problem, seed), request)

    evaluations, generations, stop_reason, history = json.loads(facts)
    if best is None:
        raise error or ValueError(
            f"no candidate had a finite loss on all samples in {evaluations} evaluations"
        )
    result = Evolution(*best, evaluations, generations, stop_reason, seed, [tuple(step) for step in history])
    if isinstance(error, KeyboardInterrupt):
        vars(error)["evolution"] = result
    if error is not None:
        raise error
    return result
