"""Schmidt & Lipson, Figs. 7, 8, 11 and 12: the kinds of fitness against each other, through time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from eqsift.columns.inputs import Floats
from eqsift.datasets import LAWS, Law
from eqsift.reproduction.lab import Lab, Row, draw_lines
from eqsift.reproduction.statistics import band
from eqsift.reproduction.trials import EVALUATIONS, GENERATIONS, STRATEGIES, Trial, curve, repeat

_POINTS = 60
_SMALLEST_ERROR_SHOWN = 1e-6


def compare(lab: Lab) -> None:
    """Fig. 7. The range of f2 is second-hand, so a narrower one is tried too."""
    narrow = Law(LAWS["f2"].text, {"x": (-3.0, 3.0)})
    laws = {"f1": LAWS["f1"], "f2": LAWS["f2"], "f2 from -3 to 3": narrow, "f3": LAWS["f3"]}
    budget, rows = lab.budget(EVALUATIONS), list[Row]()
    for name, law in laws.items():
        trials = {fitness: Trial.on(law, fitness=fitness, evaluations=budget) for fitness in STRATEGIES}
        curves = _curves(lab, trials, 50, "evaluations", np.geomspace(50_000, budget, _POINTS))
        rows += [{"function": name, **row} for row in curves]
    lab.save("strategies", rows)
    with lab.plot("strategies", "Fig. 7: the four strategies", 2, len(laws)) as panels:
        for pair, name in zip(panels.T, laws, strict=True):
            _draw_progress(pair, [row for row in rows if row["function"] == name], "evaluations", "log")
            pair[0].set_title(name)


def inheritance(lab: Lab) -> None:
    """Fig. 8."""
    trials = _long_trials(lab)
    for share in (0.1, 0.25, 0.5):
        trials[f"inherited, {share:.0%} exact"] = Trial.on(
            "f2", {"scored_share": share}, fitness="inherited", generations=lab.budget(GENERATIONS)
        )
    rows = _curves(lab, trials, 100, "evaluations", np.geomspace(50_000, lab.budget(300_000_000), _POINTS))
    lab.save("inheritance", rows)
    with lab.plot("inheritance", "Fig. 8: fitness inheritance on f2", columns=2) as panels:
        _draw_progress(panels, rows, "evaluations", "log")


def by_generation(lab: Lab) -> None:
    """Figs. 11 and 12."""
    rows = _curves(
        lab, _long_trials(lab), 100, "generations", np.linspace(0, lab.budget(GENERATIONS), 101)[1:]
    )
    lab.save("generations", rows)
    with lab.plot(
        "generations", "Figs. 11 and 12: f2 by generation, whatever the effort", columns=3
    ) as panels:
        _draw_progress(panels[:2], rows, "generations", "linear")
        draw_lines(panels[2], rows, "generations", "nodes", "strategy", band("nodes"))


def _long_trials(lab: Lab) -> dict[str, Trial]:
    generations = lab.budget(GENERATIONS)
    return {name: Trial.on("f2", fitness=name, generations=generations) for name in ("coevolved", "exact")}


def _curves(lab: Lab, trials: Mapping[str, Trial], count: int, clock: str, times: Floats) -> list[Row]:
    return [
        {"strategy": name, **row}
        for name, trial in trials.items()
        for row in curve(repeat(lab, trial, count, name), clock, times)
    ]


def _draw_progress(panels: Any, rows: Sequence[Row], clock: str, scale: str) -> None:
    """Errors are medians with quartiles, since one wild solution would decide a mean."""
    for axes, name in zip(panels, ["median_test_error", "percent_converged"], strict=True):
        draw_lines(axes, rows, clock, name, "strategy", band(name))
        axes.set_xscale(scale)
    panels[0].set(yscale="log", ylim=(_SMALLEST_ERROR_SHOWN, 3))
    panels[0].get_legend().remove()
    panels[1].set_ylim(-2, 102)
