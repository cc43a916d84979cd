"""Matplotlib plots of a fitted model. Each draws on `ax`, or on a new figure, and returns the axes.

Plots of data draw up to 2,000 rows of `X` and `y`, or else of the table that the model was fitted on.
Rows that the fit set aside are crosses, at the edge if they lie beyond it.
"""

import copy
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from eqsift.columns.inputs import as_columns
from eqsift.estimators.regressor import SymbolicRegressor
from eqsift.forms import Form
from eqsift.formula import Formula
from eqsift.results.front import HEADINGS
from eqsift.results.intervals import has_intervals, interval
from eqsift.results.sample import (
    MOST_ROWS,
    Sample,
    fits_log_odds,
    is_curve,
    residual_axis_limit,
    sample_for,
    spans_decades,
)
from eqsift.results.targets import check_one_front
from eqsift.system.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["fit", "front", "predictor_rows", "progress", "residuals"]

_DATA, _FORMULA, _ASIDE = "#2766b0", "#cf4a16", "#626d7e"
_MOST_GROUPS, _MOST_NAMED_GROUPS = 40, 12


def front(model: SymbolicRegressor, *, ax: "Axes | None" = None) -> "Axes":
    """Error against complexity, with a ring around the pick."""
    check_one_front(model)
    label, errors = model.front_._ranking()
    ax = _axes(model, ax, "complexity", label)
    sizes = [member.complexity for member in model.front_]
    errors = _on_log_scale(ax, list(errors))
    ax.step(sizes, errors, "o-", where="post", color=_DATA, markersize=4)
    pick = model.front_.pick
    ax.plot(sizes[pick], errors[pick], "o", color=_FORMULA, markersize=12, fillstyle="none")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    _title(ax, model, model.formula_)
    return ax


def fit(
    model: SymbolicRegressor,
    X: Any = None,
    y: Any = None,
    *,
    sigma: Any = None,
    member: int | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A formula of one input as a curve through the data, and any other as data against prediction.

    A curve has its 95% confidence band. Rows have the error bars of the fit, or `sigma` with `X` and `y`.
    Each group gets a curve of its own, and each part of a sum of `eqsift.forms` a dashed one.
    """
    formula, sample = _formula_and_sample(model, X, y, member, sigma)
    if len(formula.variables) == len(formula.levels) == 1:
        return _groups(_axes(model, ax, formula.variables[0], model.target_name_), model, formula, sample)
    if is_curve(formula):
        name = formula.variables[0]
        across, line_x = sample.inputs[name], sample.grid(name)
        line_y = formula({name: line_x})
    else:
        name, across = "formula", sample.predicted(formula)
        line_x = line_y = np.array([np.nanmin(sample.y), np.nanmax(sample.y)])
    ax = _axes(model, ax, name, model.target_name_)
    _dots(ax, across, sample.y)
    if sample.sigma is not None:
        ax.vlines(across, sample.y - sample.sigma, sample.y + sample.sigma, color=_DATA, linewidth=1)
    if spans_decades(sample.y) and (is_curve(formula) or spans_decades(across)):
        ax.set_yscale("log")
    elif not is_curve(formula):
        ax.set_xscale("linear")
    # A pole between the rows must not flatten the data.
    ax.set_ylim(ax.get_ylim())
    ax.plot(line_x, line_y, color=_FORMULA, linewidth=1)
    shown = model if member is None else copy.copy(model).choose(member)
    if is_curve(formula):
        _parts(ax, shown, name, line_x)
    if is_curve(formula) and has_intervals(shown):
        ax.fill_between(
            line_x,
            *interval(shown, as_columns({name: line_x}), line_y, 0.95, noise=False, sigma=None),
            color=_FORMULA,
            alpha=0.25,
            linewidth=0,
            label="95% band of the formula",
        )
        ax.legend(frameon=False)
    if aside := sample.outliers:
        _crosses(ax, aside.inputs[name] if is_curve(formula) else aside.predicted(formula), aside.y)
    _title(ax, model, formula)
    return ax


def _groups(ax: "Axes", model: SymbolicRegressor, formula: Formula, sample: Sample) -> "Axes":
    """The rows and the curve of each of the first levels."""
    [name], [(category, levels)] = formula.variables, formula.levels.items()
    across, labels, grid = sample.inputs[name], sample.labels[category], sample.grid(name)
    present = set(labels)
    shown = [level for level in levels if level in present][:_MOST_GROUPS]
    if (others := ~np.isin(labels, shown)).any():
        _dots(ax, across[others], sample.y[others])
    for index, level in enumerate(shown):
        ax.scatter(across[labels == level], sample.y[labels == level], s=16, color=f"C{index}", linewidths=0)
    if sample.sigma is not None:
        ax.vlines(across, sample.y - sample.sigma, sample.y + sample.sigma, color=_ASIDE, linewidth=1)
    ax.set_xscale("log" if spans_decades(across) else "linear")
    ax.set_ylim(ax.get_ylim())
    curves = [formula({name: grid, category: level}) for level in shown]
    lines = [ax.plot(grid, curve, color=f"C{index}", linewidth=1)[0] for index, curve in enumerate(curves)]
    if aside := sample.outliers:
        _crosses(ax, aside.inputs[name], aside.y)
    if len(shown) <= _MOST_NAMED_GROUPS:
        legend = ax.legend(lines, shown, title=category, frameon=False, fontsize="small")
        for text in [legend.get_title(), *legend.get_texts()]:
            text.set_parse_math(False)
    _title(ax, model, formula)
    return ax


def _parts(ax: "Axes", model: SymbolicRegressor, name: str, grid: Any) -> None:
    if isinstance(model.template, Form) and len(model.template.parts) > 1:
        alias = model.aliases_[name]
        for part in model.template._over(model.aliases_.values(), [alias]).parts:
            values = Formula(part)({alias: grid} | model.constants_)
            ax.plot(grid, values, "--", color=_ASIDE, linewidth=1)
            ax.set_ylim(min(ax.get_ylim()[0], values.min()) if ax.get_yscale() == "linear" else None)


def residuals(
    model: SymbolicRegressor,
    X: Any = None,
    y: Any = None,
    *,
    against: str | None = None,
    member: int | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Data minus formula, against the prediction or against an input that some formula of the front reads.

    Outliers that would flatten the rest are triangles at the edge.
    """
    formula, sample = _formula_and_sample(model, X, y, member)
    if against is not None and against not in sample.inputs:
        raise ValueError(f"no formula reads {against!r}; choose among {', '.join(map(repr, sample.inputs))}")
    predicted = sample.predicted(formula)
    ax = _axes(model, ax, against or "formula", "residual")
    across, errors = predicted if against is None else sample.inputs[against], sample.residuals(formula)
    is_off = np.abs(errors) > (reach := residual_axis_limit(errors))
    _dots(ax, across[~is_off], errors[~is_off])
    for side, marker in ((1, "^"), (-1, "v")):
        if count := (off := is_off & (side * errors > 0)).sum():
            label = f"{count} beyond, up to {side * (side * errors[off]).max():.3g}"
            ax.scatter(
                across[off], np.full(count, 1.1 * side * reach), marker=marker, color=_FORMULA, label=label
            )
            ax.legend()
    ax.axhline(0, color=_FORMULA)
    if aside := sample.outliers:
        _crosses(
            ax,
            aside.predicted(formula) if against is None else aside.inputs[against],
            aside.residuals(formula),
        )
    _title(ax, model, formula)
    return ax


def progress(model: SymbolicRegressor, *, against: str = "seconds", ax: "Axes | None" = None) -> "Axes":
    """The error of the pick as the search went on, against "seconds" or "evaluations"."""
    if against not in ("seconds", "evaluations"):
        raise ValueError(f"against must be 'seconds' or 'evaluations', not {against!r}")
    check_one_front(model)
    measure = "loss" if "loss" in model.front_.figures else "rmse"
    ax = _axes(model, ax, against, f"{HEADINGS[measure]} of the pick")
    errors = _on_log_scale(ax, [step[measure] for step in model.history_])
    times = [step[against] for step in model.history_]
    end = model.fit_time_ if against == "seconds" else model.n_evaluations_
    ax.step([*times, end][: 2 * len(times)], errors + errors[-1:], where="post", color=_DATA)
    ax.plot(times, errors, "o", color=_DATA, markersize=4)
    return ax


def predictor_rows(model: SymbolicRegressor, values: Any = None, *, ax: "Axes | None" = None) -> "Axes":
    """How often the best predictor held each row, by its number or by `values`, a column of the table."""
    check_one_front(model)
    if not (held := getattr(model, "predictor_rows_", None)):
        raise ValueError("the model has no predictor rows: it was loaded, or its search used no predictors")
    rows = np.fromiter(held, np.int64)
    label = "row" if values is None else getattr(values, "name", None) or "value"
    across = rows if values is None else np.asarray(values, dtype=np.float64)[rows]
    ax = _axes(model, ax, str(label), "epochs in the best predictor")
    ax.hist(across, bins=min(60, len(rows)), weights=list(held.values()), color=_DATA)
    return ax


def _formula_and_sample(
    model: SymbolicRegressor, X: Any, y: Any, member: int | None, sigma: Any = None
) -> tuple[Formula, Sample]:
    check_one_front(model)
    if fits_log_odds(model):
        raise ValueError("the formula gives log-odds, which cannot be drawn against the target")
    if (sample := sample_for(model, X, y, sigma)) is None:
        raise ValueError("a loaded or unpickled model holds no data, so pass X and y")
    return model.formula_ if member is None else model.front_[member].formula, sample


def _axes(model: SymbolicRegressor, ax: "Axes | None", across: str, up: str) -> "Axes":
    check_one_front(model)
    axes: Axes = ax or require("matplotlib.pyplot", "plots").subplots(layout="constrained")[1]
    # Dollar signs in a name are not mathematics.
    axes.set_xlabel(across, parse_math=False)
    axes.set_ylabel(up, parse_math=False)
    axes.grid(alpha=0.25)
    return axes


def _title(ax: "Axes", model: SymbolicRegressor, formula: Formula) -> None:
    # About 12 letters fit in an inch.
    width = max(20, int(12 * ax.bbox.width / ax.figure.dpi))
    up_to_a_break = rf".{{1,{width}}}(?:$|(?<=[ /])|(?<=[^*]\*)(?!\*))|.{{{width}}}"
    lines = re.findall(up_to_a_break, f"{model.target_name_} = {formula.rounded()}")
    ax.set_title("\n".join(lines), fontsize="medium", parse_math=False)


def _dots(ax: "Axes", across: Any, up: Any) -> None:
    is_crowded = len(up) > 200
    ax.scatter(
        across, up, s=8 if is_crowded else 25, alpha=0.5 if is_crowded else 0.85, color=_DATA, linewidths=0
    )
    if spans_decades(across):
        ax.set_xscale("log")


def _crosses(ax: "Axes", across: Any, up: Any) -> None:
    """Rows that were set aside. The axes keep their limits, and a row beyond them stands at the edge."""
    limits = ax.set_xlim(ax.get_xlim()), ax.set_ylim(ax.get_ylim())
    x, y = (
        np.clip(np.nan_to_num(values[:MOST_ROWS], nan=np.inf), *ends)
        for values, ends in zip((across, up), limits, strict=True)
    )
    ax.scatter(x, y, marker="x", color=_ASIDE, clip_on=False, zorder=3, label=f"{len(up):,} set aside")
    ax.legend(frameon=False)


def _on_log_scale(ax: "Axes", errors: list[float]) -> list[float]:
    """An error of zero has no place on a log axis, so it stands under the others."""
    positive = [error for error in errors if error > 0]
    if not positive or min(errors) < 0 or max(positive) < 30 * min(positive):
        return errors
    ax.set_yscale("log")
    return [error or min(positive) / 100 for error in errors]
