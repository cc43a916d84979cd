"""A model's report: one HTML page that needs no network."""

from __future__ import annotations

import math
import os
from decimal import Decimal
from pathlib import Path
from typing import Any

import jinja2

from eqsift import _core
from eqsift.export.excel import cells_of
from eqsift.export.mathml import to_mathml
from eqsift.export.typeset import legend
from eqsift.formula import Formula
from eqsift.report.charts import chart_data, thinned
from eqsift.results.alternatives import alternatives_of
from eqsift.results.fitted import Fitted
from eqsift.results.front import HEADINGS
from eqsift.results.remarks import remarks
from eqsift.results.sample import fits_log_odds, sample_for
from eqsift.results.summary import FitSummary
from eqsift.search.losses import OWN_LOSS
from eqsift.system.files import write_atomically

_STOPPED = {
    "exact": "until a formula matched the data to their precision",
    "converged": "until the constants converged",
    "stalled": "until it stalled short of a minimum",
    "max_time": "until its time ran out",
    "max_evaluations": "until its budget ran out",
}


def write_report(model: Fitted, path: str | os.PathLike[str], X: Any = None, y: Any = None) -> None:
    """Write the page, drawing rows of `X` and `y`, or else those that the model kept from its fit."""
    front = model.front_
    sample = None if fits_log_odds(model) else sample_for(model, X, y)
    if fits_log_odds(model):
        summary, rows_note = (
            "",
            "The formula gives log-odds, so it is not drawn, and its errors are in deviance.",
        )
    elif sample is None:
        summary, rows_note = "", "A saved model holds no data. Pass X and y to its report to see the fit."
    else:
        sample = thinned(sample, len(front))
        count = len(sample.y) + (len(sample.outliers.y) if sample.outliers else 0)
        drawn = "All" if count == sample.total_rows else f"A random {count:,} of the"
        rows_note = f"{drawn} {sample.total_rows:,} rows"
        rows_note += "." if X is None else " given for this report. The figures above are from the fit."
        rows_note += " Crosses are rows that were set aside." if sample.outliers else ""
        summary = f"{sample.total_rows:,} rows and " * (X is None)
    summary += f"{model.n_features_in_:,} input{'s' * (model.n_features_in_ > 1)}."
    if sample is not None and sample.source:
        summary += f" From {sample.source}."
    summary += f" Fitted by {_loss(model)}."
    summary += f" The search tried {model.n_candidates_:,} formula{'s' * (model.n_candidates_ != 1)}"
    summary += f" in {_rounded(model.fit_time_, 2)} s,"
    summary += f" {_STOPPED.get(model.stop_reason_, 'until it was stopped')}."
    page = page_template("page.html").render(
        target=model.target_name_,
        summary=summary,
        rows_note=rows_note,
        pick=front.pick,
        members=[_describe(model, index) for index in range(len(front))],
        alternatives=[(f"{each.weight:.2f}", to_mathml(each.formula)) for each in alternatives_of(model)],
        data=chart_data(front, model.target_name_, sample),
        footer=f"Found by eqsift {_core.__version__} with seed {model.seed_}. Errors are measured on the "
        "rows that were fitted, with their weights if they had any. Standard errors take the form as given. "
        "Constants are rounded to their errors, and "
        "in formulas as far as the predictions allow; code has every digit.",
    )
    write_atomically(path, page.encode())


def _describe(model: Fitted, index: int) -> dict[str, Any]:
    front, target = model.front_, model.target_name_
    summary = model.accounts_[index] if index < len(model.accounts_) else None
    member = front[index]
    formula = member.formula
    fitted = [node.value for node in formula.nodes() if node.op == "parameter"]
    verdicts = {-1: "simpler than the pick", 0: "the pick", 1: "more complex than the pick"}
    cells = [f"{name} in {cell}" for name, cell in cells_of(formula, None, formula._varying).items()]
    renamed = [f"\n# {formula.aliases[n]}: {n!r}" for n in formula.variables if formula.aliases[n] != n]
    return {
        "equation": to_mathml(formula, equals=target),
        "legend": legend(formula),
        "typeset": to_mathml(formula),
        "complexity": member.complexity,
        "rmse": _rounded(member.rmse, 3),
        "r2": _r_squared(member.r2),
        "verdict": verdicts[(index > front.pick) - (index < front.pick)],
        "remarks": remarks(model, index),
        "form": summary and summary.form,
        "constants": _constants(summary)
        if summary
        else [(_rounded(v, 4), f"{v:.{formula.digits}g}") for v in fitted],
        "figures": _figures(model, index),
        "exports": {
            "LaTeX": formula.to_latex(),
            "Python": formula.to_python(),
            "C": formula.to_c(),
            "Excel": _excel(formula),
            "Text": str(formula) + "".join(renamed),
        },
        "cells": f"With {', '.join(cells)}." if cells else "",
    }


def _excel(formula: Formula) -> str:
    try:
        return formula.to_excel()
    except ValueError as error:
        return f"There is none: {error}."


def _loss(model: Fitted) -> str:
    loss = "a loss function of your own" if model.loss_ == OWN_LOSS else f"the {model.loss_} loss"
    return loss + " with known error bars" * ("chi2" in model.front_.figures)


def _constants(summary: FitSummary) -> list[tuple[str, str]]:
    """Each constant's name and unit, and its value to the digits that its standard error warrants."""
    units = {name: f" ({unit})" for name, unit in summary.units.items()}
    return [
        (name + units.get(name, ""), summary._shown(name)) for name in summary.constants
    ] + summary._snapped_rows()


def _figures(model: Fitted, index: int) -> dict[str, str]:
    figures = {}
    for name, values in model.front_.figures.items():
        if name == "chi2":
            freedom = model.accounts_[index].degrees_of_freedom
            figures["χ² / degrees of freedom"] = f"{_rounded(values[index], 4)} / {freedom:,}"
        else:
            figures[HEADINGS[name].capitalize()] = _rounded(values[index], 3)
    return figures


def _rounded(value: float, digits: int) -> str:
    shown = Decimal(f"{value:.{digits - 1}e}" if value else 0)
    return format(shown, "f" if -4 <= shown.adjusted() < 6 else "e").replace("e+", "e").replace("-", "−")


def _r_squared(r2: float) -> str:
    """Enough decimals to show how far it is from 1."""
    if r2 < -10:
        return _rounded(r2, 3)
    decimals = min(10, max(3, 1 - math.floor(math.log10(1 - r2)))) if r2 < 1 else 0
    return f"{r2:z.{decimals}f}".replace("-", "−")


def page_template(name: str, *folders: Path) -> jinja2.Template:
    """A page from `folders` or this one, in which users' text stays text."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template(name)
