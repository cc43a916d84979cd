"""One form, fitted by the engine to all groups together."""

import json
import re
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Columns
from eqsift.columns.labels import Labels
from eqsift.columns.names import VARIABLE, without_indexes
from eqsift.results.front import Member
from eqsift.results.grouped import GroupedFormula
from eqsift.results.summary import FitSummary
from eqsift.search.knowledge import engine_knowledge
from eqsift.search.options import SearchOptions
from eqsift.search.training import Training


@dataclass(frozen=True)
class GroupFit:
    """A fitted form. In `summary.varying` it may have no constant that varies."""

    member: Member
    summary: FitSummary
    outliers: list[int]

    @property
    def score(self) -> float:
        """Lower is better."""
        return self.summary.score or 0.0

    @property
    def typical(self) -> dict[str, float]:
        """Each fitted constant's value, or the median of its values."""
        return typical_values({name: self.summary.constants[name] for name in self.summary.standard_errors})


@dataclass(frozen=True)
class GroupedTable:
    """Rows to fit, and their labels in each category."""

    training: Training
    labels: dict[str, Labels]

    def take(self, rows: Any) -> "GroupedTable":
        """Some of the rows, by their positions."""
        whole, inputs = self.training, self.training.inputs
        columns = Columns(inputs.names, len(rows), inputs.width, lambda index: inputs.column(index)[rows])
        weights = None if whole.weights is None else whole.weights[rows]
        training = replace(whole, inputs=columns, target=whole.target[rows], weights=weights)
        return GroupedTable(training, {name: labels.take(rows) for name, labels in self.labels.items()})

    def columns(self) -> dict[str, Any]:
        """Every column by name, with the categories as text."""
        names = enumerate(self.training.aliases)
        return {
            n: self.labels[n].texts() if n in self.labels else self.training.inputs.column(i)
            for i, n in names
        }

    def fit(self, options: SearchOptions, varying: Mapping[str, str] | None) -> GroupFit:
        """Fit `options.template`, which has no indexes. Without `varying`, the score decides which vary."""
        options, start = copy(options), options.start or {}
        options.start = typical = typical_values(start)
        settings = options._engine_options(None) | engine_knowledge(options, self.training)
        known = {
            name: [start.get(f"{name}[{level}]", typical[name]) for level in self.labels[column].levels]
            for name, column in (varying or {}).items()
            if name in typical
        }
        places = None if varying is None else {n: list(self.labels).index(c) for n, c in varying.items()}
        codes = [labels.codes.astype(np.uint32) for labels in self.labels.values()]
        with self.training.refusals():
            outcome = _core.fit_groups(self.training, codes, places, known, json.dumps(settings))
        self.training.check_loss()
        summary = self._summary(outcome)
        grouped = GroupedFormula(summary, self.training.aliases)
        formula = grouped if summary.varying else grouped.at()
        return GroupFit(
            Member(formula, outcome["complexity"], *outcome["errors"]), summary, outcome["outliers"]
        )

    def _summary(self, outcome: dict[str, Any]) -> FitSummary:
        shared, categories = FitSummary._wrap(outcome["summary"]), list(self.labels)
        constants, errors = dict[str, float](), dict[str, float]()
        units, varying = dict[str, str](), dict[str, str]()
        on_bounds, root = list[str](), list[list[float]]()
        for name, own in zip(shared.constants, outcome["constants"], strict=False):
            names = [name]
            if own["category"] is not None:
                varying[name] = categories[own["category"]]
                names = [f"{name}[{level}]" for level in self.labels[varying[name]].levels]
            constants |= dict(zip(names, own["values"], strict=True))
            errors |= dict(zip(names, own["errors"], strict=True))
            units |= dict.fromkeys(names, shared.units[name]) if name in shared.units else {}
            on_bounds += [names[level] for level in own["on_bounds"]]
            root += own["covariance_root"].reshape(len(names), -1).tolist()
        given = dict(list(shared.constants.items())[len(outcome["constants"]) :])

        def indexed(match: re.Match[str]) -> str:
            return (
                f"{match[0]}[{self.training.aliases[varying[match[0]]]}]" if match[0] in varying else match[0]
            )

        return replace(
            shared,
            form=re.sub(VARIABLE, indexed, shared.form),
            expanded=re.sub(VARIABLE, indexed, shared.expanded),
            constants=constants | given,
            standard_errors=errors,
            units=units | {name: unit for name, unit in shared.units.items() if name in given},
            covariance_root=root,
            on_bounds=on_bounds,
            varying=varying,
            levels={name: labels.levels for name, labels in self.labels.items() if name in varying.values()},
            blocks=None if outcome["primary"] is None else categories[outcome["primary"]],
        )


def typical_values(values: Mapping[str, float]) -> dict[str, float]:
    """The median of the values that share a name, as `k[1]` and `k[2]` do."""
    by_name: dict[str, list[float]] = {}
    for name, value in values.items():
        by_name.setdefault(name.partition("[")[0], []).append(value)
    return {name: float(np.median(own)) for name, own in by_name.items()}


def form_of(summary: FitSummary) -> str:
    """Its form without indexes."""
    return without_indexes(summary.form)
