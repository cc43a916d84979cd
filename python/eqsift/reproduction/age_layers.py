"""Shahrzad, Hodjat & Miikkulainen, Figs. 2 and 3: age layers on the 11-multiplexer."""

from functools import cache

from eqsift.evolution import evolve
from eqsift.layering import Chances, advise, candidates_from_run, monte_carlo
from eqsift.reproduction.lab import Lab, Row, draw_lines
from eqsift.reproduction.statistics import band, expected_effort
from eqsift.rules import RuleProblem

_ROWS = 2048
_AGES = (16, 32, 64, 128, 256, 512, 1024, _ROWS)
_PAPERS_CANDIDATES = 255_200


@cache
def _problem() -> RuleProblem:
    return RuleProblem.multiplexer(3)


def chances(lab: Lab) -> None:
    """Fig. 2."""
    (estimate,) = lab.run(_estimate, [(32, len(lab.seeds(4000)))])
    pairs = enumerate(zip(estimate.p, estimate.c, strict=True), start=1)
    rows = [{"samples": 32 * layer, "p": p, "c": c} for layer, (p, c) in pairs]
    lab.save("layer-chances", rows)
    with lab.plot("layer-chances", "Fig. 2: chances of climbing a layer, with a = 32") as axes:
        long = [
            {"name": name, "samples": row["samples"], "chance": row[name]} for name in "pc" for row in rows
        ]
        draw_lines(axes, long, "samples", "chance", "name")
        axes.set_ylim(0, 1)


def maturity_age(lab: Lab) -> None:
    """Fig. 3. The last age is all rows, which is the baseline without layers."""
    measured, bounds = list[Row](), list[Row]()
    for form in ("practical", "k+1"):
        for age in _AGES:
            efforts, successes = zip(
                *lab.run(_solve, [(form, age, s) for s in lab.seeds(10)], form), strict=True
            )
            measured.append({"form": form, "maturity_age": age, **expected_effort(efforts, successes)})

    ours = candidates_from_run(measured[len(_AGES) - 1]["expected_evaluations"], _ROWS)
    estimates = lab.run(_estimate, [(age, len(lab.seeds(4000))) for age in _AGES])
    for name, candidates in {"our baseline": ours, "the paper's baseline": _PAPERS_CANDIDATES}.items():
        for age, estimate in zip(_AGES, estimates, strict=True):
            bound = estimate.bound(age, candidates, _ROWS)
            bounds.append({"from": f"equation 13, from {name}", "maturity_age": age, "evaluations": bound})
    # The advisor's speedups apply to the (k+1) form, so they scale its baseline.
    for advice in advise(_problem(), children=lab.budget(20_000), random_state=0).ages:
        if advice.maturity_age in _AGES:
            forecast = measured[-1]["expected_evaluations"] / advice.speedup
            bounds.append(
                {"from": "advisor, for k+1", "maturity_age": advice.maturity_age, "evaluations": forecast}
            )

    lab.save("maturity-age", measured)
    lab.save("maturity-age-theory", bounds)
    with lab.plot("maturity-age", "Fig. 3: effort to solve the 11-multiplexer", columns=2) as panels:
        draw_lines(
            panels[0], measured, "maturity_age", "expected_evaluations", "form", band("expected_evaluations")
        )
        draw_lines(panels[1], bounds, "maturity_age", "evaluations", "from")
        for axes, title in zip(panels, ["measured", "theory"], strict=True):
            axes.set(title=title, xscale="log", yscale="log")
            axes.set_xticks(_AGES, map(str, _AGES))
        panels[1].set_ylim(1e6, 1e13)


def _estimate(job: tuple[int, int]) -> Chances:
    age, candidates = job
    return monte_carlo(_problem(), age, candidates=candidates, random_state=0)


def _solve(job: tuple[str, int, int]) -> tuple[int, bool]:
    form, age, seed = job
    result = evolve(
        _problem(), layering=form, settings={"maturity_age": age}, max_evaluations=2**31, random_state=seed
    )
    return result.n_evaluations, result.loss == 0
