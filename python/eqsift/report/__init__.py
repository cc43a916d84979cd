"""A model's report: one HTML page that needs no network."""

import math
import os
from decimal import Decimal
from pathlib import Path
from typing import Any

import jinja2
from sklearn.utils.validation import check_is_fitted

from eqsift import _core
from eqsift._files import write_atomically
from eqsift._sample import sample_for
from eqsift.export.excel import cells_of
from eqsift.export.mathml import to_mathml
from eqsift.front import Front
from eqsift.regressor import SymbolicRegressor
from eqsift.report.charts import chart_data, thinned

_STOPPED = {
    "exact": "until a formula matched the data to their precision",
    "max_time": "until its time ran out",
    "max_evaluations": "until its budget ran out",
}


def write_report(
    model: SymbolicRegressor, path: str | os.PathLike[str], X: Any = None, y: Any = None
) -> None:
    """Write the page, drawing rows of `X` and `y`, or else those that the model kept from its fit."""
    check_is_fitted(model, "front_")
    front = model.front_
    sample = sample_for(model, X, y)
    if sample is None:
        summary, rows_note = "", "A saved model holds no data. Pass X and y to its report to see the fit."
    else:
        sample = thinned(sample, len(front))
        drawn = "All" if len(sample.y) == sample.total_rows else f"A random {len(sample.y):,} of the"
        rows_note = f"{drawn} {sample.total_rows:,} rows"
        rows_note += "." if X is None else " given for this report. The figures above are from the fit."
        summary = f"{sample.total_rows:,} rows and " * (X is None)
    summary += f"{model.n_features_in_:,} input{'s' * (model.n_features_in_ > 1)}."
    summary += f" The search tried {model.n_candidates_:,} formulas in {_rounded(model.fit_time_, 2)} s,"
    summary += f" {_STOPPED.get(model.stop_reason_, 'until it was stopped')}."
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("page.html").render(
        target=model.target_name_,
        summary=summary,
        rows_note=rows_note,
        pick=front.pick,
        members=[_describe(front, index, model.target_name_) for index in range(len(front))],
        data=chart_data(front, model.target_name_, sample),
        footer=f"Found by eqsift {_core.__version__} with seed {model.seed_}. Errors are measured on the "
        "rows that were fitted. Typeset constants are rounded; code has every digit.",
    )
    write_atomically(path, page.encode())


def _describe(front: Front, index: int, target: str) -> dict[str, Any]:
    member = front[index]
    formula = member.formula
    fitted = [node.value for node in formula.nodes() if node.op == "parameter"]
    verdicts = {-1: "simpler than the pick", 0: "the pick", 1: "more complex than the pick"}
    cells = [f"{name} in {cell}" for name, cell in cells_of(formula).items()]
    renamed = [f"\n# {formula.aliases[n]}: {n!r}" for n in formula.variables if formula.aliases[n] != n]
    return {
        "equation": to_mathml(formula, equals=target),
        "typeset": to_mathml(formula),
        "complexity": member.complexity,
        "rmse": _rounded(member.rmse, 3),
        "r2": _r_squared(member.r2),
        "verdict": verdicts[(index > front.pick) - (index < front.pick)],
        "constants": [{"shown": _rounded(value, 4), "value": repr(value)} for value in fitted],
        "exports": {
            "LaTeX": formula.to_latex(),
            "Python": formula.to_python(),
            "C": formula.to_c(),
            "Excel": formula.to_excel(),
            "Text": str(formula) + "".join(renamed),
        },
        "cells": f"With {', '.join(cells)}." if cells else "",
    }


def _rounded(value: float, digits: int) -> str:
    shown = Decimal(f"{value:.{digits - 1}e}" if value else 0)
    return format(shown, "f" if -4 <= shown.adjusted() < 6 else "e").replace("e+", "e").replace("-", "−")


def _r_squared(r2: float) -> str:
    """Enough decimals to show how far it is from 1."""
    if r2 < -10:
        return _rounded(r2, 3)
    decimals = min(10, max(3, 1 - math.floor(math.log10(1 - r2)))) if r2 < 1 else 0
    return f"{r2:z.{decimals}f}".replace("-", "−")
