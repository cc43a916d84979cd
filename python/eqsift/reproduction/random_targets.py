"""Schmidt & Lipson, Figs. 9, 10 and 13 and Table IV: random target functions."""

import math
from collections.abc import Sequence
from typing import Any

from eqsift.datasets import RandomTarget, random_target
from eqsift.reproduction.lab import Lab, Row, draw_lines
from eqsift.reproduction.statistics import band, chi_square_p, mean_with_error
from eqsift.reproduction.trials import EVALUATIONS, GENERATIONS, STRATEGIES, Record, Trial, run_trial

_PERFECT_FIT = 1e-4
"""The test error, as a share of the target's spread, under which a fit is perfect."""
_SIZES = range(1, 40, 2)


def complexity(lab: Lab) -> None:
    """Figs. 9 and 10, and Table IV."""
    seeds, rows = lab.seeds(250), list[Row]()
    for nodes in _SIZES:
        budget = lab.budget(EVALUATIONS)
        fits = {
            name: list(map(_fits, _run(lab, nodes, seeds, name, evaluations=budget))) for name in STRATEGIES
        }
        ours = sum(fits["coevolved"])
        rows += [
            {
                "complexity": nodes,
                "strategy": name,
                "trials": len(seeds),
                "successes": sum(own),
                **mean_with_error("percent_converged", [100 * fit for fit in own]),
                "improvement_factor": ours / sum(own) if any(own) else math.nan,
                "chi_square_p": chi_square_p(ours, sum(own), len(seeds)),
            }
            for name, own in fits.items()
        ]
    lab.save("complexity", rows)
    title = f"Figs. 9 and 10, and Table IV: {len(seeds)} random targets of each complexity"
    with lab.plot("complexity", title, columns=3) as panels:
        draw_lines(panels[0], rows, "complexity", "percent_converged", "strategy", band("percent_converged"))
        draw_lines(panels[1], rows, "complexity", "improvement_factor", "strategy")
        draw_lines(panels[2], rows, "complexity", "chi_square_p", "strategy")
        panels[2].set_yscale("log")
        panels[2].axhline(0.05, color="grey", linestyle=":")


def bloat(lab: Lab) -> None:
    """Fig. 13: 500 targets, small enough that both strategies often converge."""
    seeds, rows, names = lab.seeds(50), list[Row](), ("coevolved", "exact")
    for nodes in _SIZES[:10]:
        runs = [_run(lab, nodes, seeds, name, generations=lab.budget(GENERATIONS)) for name in names]
        pairs = [pair for pair in zip(*runs, strict=True) if all(map(_fits, pair))]
        rows += [
            {
                "complexity": nodes,
                "strategy": name,
                "trials": len(seeds),
                "both_converged": len(pairs),
                **mean_with_error("bloat", [pair[side].size[-1] - nodes for pair in pairs]),
            }
            for side, name in enumerate(names)
        ]
    lab.save("bloat", rows)
    with lab.plot("bloat", "Fig. 13: nodes of the solution less nodes of the target") as axes:
        draw_lines(axes, rows, "complexity", "bloat", "strategy", band("bloat"))


def _run(lab: Lab, nodes: int, seeds: Sequence[int], fitness: str, **limit: Any) -> list[Record]:
    targets = lab.run(_target, [(nodes, seed) for seed in seeds], f"targets of {nodes} nodes")
    trials = [
        Trial.on(law, rows=100, fitness=fitness, seed=seed, **limit) for seed, law in enumerate(targets)
    ]
    return lab.run(run_trial, trials, f"{nodes} nodes, {fitness}")


def _target(job: tuple[int, int]) -> RandomTarget:
    nodes, seed = job
    return random_target(nodes, seed * 100 + nodes)


def _fits(record: Record) -> bool:
    return bool(record.test_error[-1] < _PERFECT_FIT)
