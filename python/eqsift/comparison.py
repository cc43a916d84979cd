"""`compare`: the named curves, the user's own forms and the search's pick, ranked by one score."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from eqsift import _core
from eqsift.estimators.model import FormulaModel
from eqsift.forms import NAMED
from eqsift.results.front import text_table
from eqsift.search.options import seed_of
from eqsift.search.training import set_aside

SEARCH = "search"
_FORM_EVALUATIONS = 10_000_000
"""The most that a named form gets: most of them converge long before."""
_OF_THE_SEARCH = (
    "guesses",
    "structure",
    "max_complexity",
    "max_time",
    "max_evaluations",
    "callback",
    "checkpoint",
)


@dataclass(frozen=True)
class Ranked:
    """One form of a comparison."""

    name: str
    model: Any
    """The fitted `SymbolicRegressor`."""
    score: float
    """The nats that it takes to describe the form, its constants and the errors, less the best form's."""
    weight: float
    """Its share of the belief: `exp(-score)`, scaled so that all add up to one."""
    aicc: float
    """Akaike's criterion for small samples, from Gaussian errors of one size or from χ²."""
    rmse: float
    constants: int


class Comparison(Sequence[Ranked]):
    """Forms from the best to the worst. It prints as a table, and `comparison["hill"]` is a fitted model."""

    def __init__(self, rows: Sequence[Ranked]) -> None:
        self._rows = tuple(rows)
        self.models = {row.name: row.model for row in rows}
        """The fitted models by name, the best first."""

    @overload
    def __getitem__(self, index: int) -> Ranked: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Ranked]: ...
    @overload
    def __getitem__(self, index: str) -> Any: ...
    def __getitem__(self, index: int | slice | str) -> Any:
        if isinstance(index, str) and index not in self.models:
            raise KeyError(f"no form {index!r} was fitted: {_core.suggest(index, list(self.models))}")
        return self.models[index] if isinstance(index, str) else self._rows[index]

    def __len__(self) -> int:
        return len(self._rows)

    def to_dicts(self) -> list[dict[str, Any]]:
        """One dict for each form, with its text in place of its model."""
        return [
            {name: value for name, value in vars(row).items() if name != "model"}
            | {"form": row.model.form_, "formula": str(row.model.formula_)}
            for row in self
        ]

    def __repr__(self) -> str:
        figures = {
            "name": [row.name for row in self],
            "score": [f"{row.score:.1f}" for row in self],
            "weight": [f"{row.weight:.3f}" for row in self],
            "AICc": [f"{row.aicc:.1f}" for row in self],
            "RMSE": [f"{row.rmse:.3g}" for row in self],
            "constants": [str(row.constants) for row in self],
        }
        marks = [f"{' ' if index else '>'} {index:>2}" for index in range(len(self))]
        return text_table(marks, figures, [row.model.formula_ for row in self])


def compare(
    X: Any,
    y: Any,
    forms: Mapping[str, str] | Sequence[str] | str = (),
    *,
    search: bool = True,
    sample_weight: Any = None,
    sigma: Any = None,
    **options: Any,
) -> Comparison:
    """Fit the curves of `eqsift.forms` that apply, your own `forms`, and the search, and rank them.

    `forms` are templates, alone or by name. `options` are those of `SymbolicRegressor`.
    """
    from eqsift.estimators.regressor import SymbolicRegressor

    return compared(
        SymbolicRegressor, X, y, forms, search, {"sample_weight": sample_weight, "sigma": sigma}, options
    )


def compared(
    kind: type[FormulaModel],
    X: Any,
    y: Any,
    forms: Mapping[str, str] | Sequence[str] | str,
    search: bool,
    weighting: dict[str, Any],
    options: dict[str, Any],
) -> Comparison:
    """`compare`, with models of any kind."""
    for name in ("template", "bounds", "start", "preset", "validation_fraction"):
        if options.get(name) is not None:
            raise ValueError(f"compare takes no {name}; fit such a form by itself, and read account_.score")
    own = (
        dict(forms)
        if isinstance(forms, Mapping)
        else {str(f): f for f in ([forms] if isinstance(forms, str) else forms)}
    )
    options = options | {"random_state": seed_of(options.get("random_state"))}
    table = set_aside(X, *weighting.values())[0]
    categories = kind(**options)._categories(table, False)
    # Every fit must take the same columns for groups, and each notice is given once.
    options["categories"] = list(categories.labels)
    models = {}

    def fitted(template: str | None, **changes: Any) -> FormulaModel:
        model = kind(**(options | changes | dict[str, Any](template=template)))
        model._chooses_groups = template is not None and "[" not in template
        model._regains_rows = False
        model.fit(X, y, weighting["sample_weight"], sigma=weighting["sigma"])
        if model.formula_.levels and template is not None:
            model.template = model.form_
        del model._chooses_groups, model._regains_rows
        return model

    with _each_notice_once():
        for name, form in own.items():
            models[name] = fitted(form, checkpoint=None)
        if search:
            models[SEARCH] = fitted(None)
        is_curve = table.width - len(categories.labels) - len(categories.left_out) == 1
        if not is_curve:
            logging.getLogger("eqsift").warning("left out the named forms, which are curves of one input")
        quick = dict.fromkeys(_OF_THE_SEARCH) | {"max_evaluations": _FORM_EVALUATIONS, "progress": False}
        for name, form in NAMED.items() if is_curve else ():
            with suppress(ValueError):  # it has no value on some row
                if name not in models and (model := fitted(form, **quick)).account_.degrees_of_freedom > 1:
                    models[name] = model
    if not models:
        raise ValueError("there is nothing to compare: the named forms are curves of one input")
    return _ranked(models)


@contextmanager
def _each_notice_once() -> Iterator[None]:
    logger, seen = logging.getLogger("eqsift"), set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        is_seen = record.getMessage() in seen
        seen.add(record.getMessage())
        return not is_seen

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


def _ranked(models: Mapping[str, FormulaModel]) -> Comparison:
    scores = {name: model.account_.score or 0.0 for name, model in models.items()}
    best = min(scores.values())
    total, rows = sum(math.exp(best - score) for score in scores.values()), []
    for name in sorted(models, key=scores.__getitem__):
        model, excess = models[name], scores[name] - best
        rmse, count = model.front_[model.front_.pick].rmse, len(model.standard_errors_)
        rows.append(Ranked(name, model, excess, math.exp(-excess) / total, _aicc(model), rmse, count))
    return Comparison(rows)


def _aicc(model: FormulaModel) -> float:
    """On all rows, so that a form gains nothing by setting some aside."""
    summary, count = model.account_, len(model.standard_errors_)
    fitted = summary.degrees_of_freedom + count
    rows = fitted + len(model.outliers_)
    with np.errstate(divide="ignore"):
        inflation = np.float64(1) / (1 - summary.outlier_share) if len(model.outliers_) else 1.0
        if summary.chi2 is None:
            squares, count = fitted * model.front_[model.front_.pick].rmse ** 2 * inflation, count + 1
            deviance = rows * (np.log(2 * np.pi * squares / rows) + 1)
        else:
            deviance = summary.chi2 * inflation
    return float(deviance + 2 * count * rows / (rows - count - 1)) if rows > count + 1 else math.inf
