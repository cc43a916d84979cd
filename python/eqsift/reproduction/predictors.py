"""Schmidt & Lipson, Figs. 3 to 5: the size, the rows and the effort of predictors, on f2."""

from collections.abc import Mapping
from typing import Any

from eqsift.reproduction.lab import Lab, draw_lines
from eqsift.reproduction.statistics import band, expected_effort
from eqsift.reproduction.trials import EVALUATIONS, Trial, repeat


def size(lab: Lab) -> None:
    """Fig. 3."""
    variants = {rows: {"subset_size": rows} for rows in (2, 4, 8, 16, 32, 64, 128)}
    _sweep(lab, "predictor-size", "Fig. 3: effort to converge on f2, by predictor size", "rows", variants)


def effort(lab: Lab) -> None:
    """Fig. 5."""
    variants = {
        percent: {"predictors": {"effort": percent / 100}} for percent in (0.1, 1, 5, 10, 20, 30, 50, 80)
    }
    title = "Fig. 5: effort to converge on f2, by the predictors' share"
    _sweep(lab, "effort-ratio", title, "percent_of_effort", variants)


def _sweep(lab: Lab, name: str, title: str, column: str, variants: Mapping[Any, dict[str, Any]]) -> None:
    rows = []
    for value, settings in variants.items():
        records = repeat(lab, Trial.on("f2", settings, evaluations=lab.budget(EVALUATIONS)), 50, str(value))
        efforts, successes = [int(r.evaluations[-1]) for r in records], [r.converged for r in records]
        rows.append({column: value, **expected_effort(efforts, successes)})
    lab.save(name, rows)
    with lab.plot(name, title) as axes:
        draw_lines(axes, rows, column, "expected_evaluations", band=band("expected_evaluations"))
        axes.set(xlim=(min(variants) / 1.2, max(variants) * 1.2), xscale="log")
        axes.set_xticks(list(variants), map(str, variants))
        axes.set_ylim(bottom=0)


def histogram(lab: Lab) -> None:
    """Fig. 4. The paper shows one run; this adds the mean of all runs."""
    trial = Trial.on("f2", evaluations=lab.budget(EVALUATIONS))
    records = repeat(lab, trial, 50, "")
    shares = [100 * record.row_use / record.generations[-1] for record in records]
    shown = next((index for index, record in enumerate(records) if record.converged), 0)
    (x, y), _ = trial.data()
    columns = {"x": x, "y": y, "one_run": shares[shown], "mean_of_runs": sum(shares) / len(shares)}
    lab.save(
        "row-histogram", [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    )
    title = "Fig. 4: rows of f2 (grey) that the best predictor held"
    with lab.plot("row-histogram", title, columns=2) as panels:
        for axes, name in zip(panels, ["one_run", "mean_of_runs"], strict=True):
            axes.bar(x, columns[name], width=x[1] - x[0])
            axes.set(title=name.replace("_", " "), xlabel="x", ylabel="percent of generations")
            behind = axes.twinx()
            behind.plot(x, y, color="grey", linewidth=1)
            behind.set_yticks([])
