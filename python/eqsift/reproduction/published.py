"""Schmidt & Lipson, Table II: problems from other papers. Their set-ups are reconstructed.

For this table the paper charges for every solution in every generation, changed or not, so effort here is
counted in generations.
"""

from typing import Any

import numpy as np

from eqsift.datasets import Law
from eqsift.reproduction.lab import Lab, Row, draw_lines
from eqsift.reproduction.statistics import mean_with_error
from eqsift.reproduction.trials import Trial, repeat

_GENERATION_COST = 128 * 8 / 0.95
_NO_COSINE = ("+", "-", "*", "/", "exp", "log", "sin")
_GRAMMAR: dict[str, Any] = {"rows": 20, "evenly_spaced": False, "largest_error": 0.01}
_WEIGHTS: dict[str, Any] = {"rows": 50, "operators": ("+", "-", "*", "/")}
_GAUSSIAN = Law("exp(-x**2/2)", {"x": (-20.0, 20.0)})

# The law, its set-up, runs, point evaluations, and the paper's percentage of successes with predictors.
_PROBLEMS: dict[str, tuple[str | Law, dict[str, Any], int, int, float]] = {
    "quintic": ("quintic", _WEIGHTS, 100, 10_000_000, 93.9),
    "sextic": ("sextic", _WEIGHTS, 100, 10_000_000, 86.9),
    "P2": ("p2", _GRAMMAR, 50, 300_000, 100),
    "P3": ("p3", _GRAMMAR, 50, 300_000, 86),
    "P4": ("p4", _GRAMMAR, 50, 300_000, 62),
    "P5": ("p5", _GRAMMAR, 50, 300_000, 52),
    "cos 2x": ("cos2x", {**_GRAMMAR, "operators": _NO_COSINE}, 50, 2_000_000, 76),
    "Gaussian": (_GAUSSIAN, {"largest_error": 0.01}, 100, 21_070_000, 100),
}


def table(lab: Lab) -> None:
    """Table II, and success against effort, as some of the budgets are unknown."""
    rows, curves = list[Row](), list[Row]()
    for name, (law, setup, count, budget, papers) in _PROBLEMS.items():
        budget = lab.budget(budget)
        generations = int(budget / _GENERATION_COST)
        trial = Trial.on(law, {"epoch_evaluations": 2000}, generations=generations, **setup)
        records = repeat(lab, trial, count, name)
        efforts = np.array([r.generations[-1] * _GENERATION_COST if r.converged else np.inf for r in records])
        rows.append(
            {
                "problem": name,
                "evaluations": budget,
                "trials": len(records),
                "papers_percent": papers,
                **mean_with_error("percent_converged", 100 * (efforts <= budget)),
            }
        )
        curves += [
            {
                "problem": name,
                "evaluations": round(effort),
                "percent_converged": 100 * np.mean(efforts <= effort),
            }
            for effort in np.geomspace(3000, budget, 40)
        ]
    lab.save("published", rows)
    lab.save("published-curves", curves)
    with lab.plot("published", "Table II: success against effort, and the paper's figure (star)") as axes:
        draw_lines(axes, curves, "evaluations", "percent_converged", "problem")
        for line, row in zip(axes.get_lines(), rows, strict=True):
            axes.scatter(row["evaluations"], row["papers_percent"], marker="*", color=line.get_color())
        axes.set_xscale("log")
