"""A formula in which some constants take a value for each level of a category."""

import logging
import re
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift import _core
from eqsift.columns.inputs import Columns, Floats, as_columns
from eqsift.columns.labels import Labels, label_of
from eqsift.columns.names import VARIABLE, match_name, without_indexes
from eqsift.export.code import distinct
from eqsift.export.levels import Lookup
from eqsift.formula import FEWEST_DIGITS, Formula, Limits
from eqsift.results.summary import FitSummary

_MOST_SPREAD_LEVELS = 200


class GroupedFormula(Formula):
    """It prints as `Vm[state]*conc/(0.058 + conc)`. A level that it does not know gets the median values."""

    def __init__(self, summary: FitSummary, aliases: dict[str, str]) -> None:
        self.names, self.aliases, self._summary = tuple(aliases), aliases, summary
        self.levels = summary.levels
        self._has_warned = False
        self._lookups = {}
        for name, column in summary.varying.items():
            values = [summary.constants[f"{name}[{level}]"] for level in self.levels[column]]
            self._lookups[name] = Lookup(column, self.levels[column], values, float(np.median(values)))
        self._tree = self.at()._tree
        # Each constant that varies is one more input of this one.
        self._flat = self._with({}, list(self._lookups))

    def _with(self, values: dict[str, float], free: list[str]) -> Formula:
        numbers = self._summary.constants | values

        def filled(match: re.Match[str]) -> str:
            return f"({numbers[match[0]]!r})" if match[0] in numbers else match[0]

        text = re.sub(VARIABLE, filled, without_indexes(self._summary.expanded))
        wanted = {name: f"{name}_{self.aliases[self._lookups[name].column]}" for name in free}
        shown = distinct(wanted, {*self.names, *self.aliases.values()}).values()
        tree = _core.Formula(text, [*self.aliases.values(), *free])
        return Formula._wrap(tree, self.aliases | {name: name for name in shown})

    def at(self, **levels: Any) -> Formula:
        """The plain formula of one group, as in `at(state="treated")`. A category left out is typical."""
        chosen = {match_name(name, list(self.levels)): label_of(level) for name, level in levels.items()}
        for column, level in chosen.items():
            if level not in self.levels[column]:
                raise ValueError(
                    f"{column!r} has no level {level!r}; {_core.suggest(level, self.levels[column])}"
                )
        return self._with({name: own.at(chosen.get(own.column)) for name, own in self._lookups.items()}, [])

    @cached_property
    def digits(self) -> int:
        """The significant digits that its shared constants are shown with."""
        return self._count_digits(self.at()) if self._count_digits else FEWEST_DIGITS

    @property
    def _written(self) -> Formula:
        self._flat.digits = self.digits
        return self._flat

    @property
    def _varying(self) -> dict[str, Lookup]:
        return dict(zip(self._flat.names[len(self.names) :], self._lookups.values(), strict=True))

    def _labels(self, table: Columns) -> dict[str, Labels]:
        return {n: Labels.find(table, n, self.aliases[n], self.names.index(n)) for n in self.levels}

    def _positions(self, table: Columns) -> dict[str, NDArray[np.intp]]:
        """Each row's level of each category, or -1 if the fit never saw it."""
        return {name: labels.positions_in(self.levels[name]) for name, labels in self._labels(table).items()}

    def _by_row(self, positions: dict[str, NDArray[np.intp]]) -> dict[str, Floats]:
        """Each row's value of each constant that varies."""
        return {
            n: np.array([*own.values, own.typical])[positions[own.column]] for n, own in self._lookups.items()
        }

    def _flat_table(self, inputs: dict[str, Floats], positions: dict[str, NDArray[np.intp]]) -> Columns:
        return as_columns(inputs | dict(zip(self._varying, self._by_row(positions).values(), strict=True)))

    def _evaluate(
        self, table: Columns, n_jobs: int | None, *, finite: bool, limits: Limits = ()
    ) -> tuple[Floats, bool]:
        if table.names is None and table.width != len(self.names):
            raise ValueError(f"X has {table.width} columns, but the formula is over {len(self.names)}")
        positions = self._positions(table)
        for name, own in positions.items():
            if not self._has_warned and (is_new := own < 0).any():
                self._has_warned = True
                logging.getLogger("eqsift").warning(
                    "%d row(s) have a level of %r that the fit never saw, such as %r; "
                    "they get the typical constants",
                    *(is_new.sum(), name, self._labels(table)[name].texts()[is_new.argmax()]),
                )
        flat = self._flat_table(self._inputs(table), positions)
        return self._flat._evaluate(flat, n_jobs, finite=finite, limits=limits)

    def _spread(self, table: Columns, category: str, positions: dict[str, NDArray[np.intp]]) -> Floats:
        """On rows of a new level, the mean square by which the known levels differ from the typical one."""
        count, rows = len(self.levels[category]), np.flatnonzero(positions[category] < 0)
        inputs = {name: values[rows] for name, values in self._inputs(table).items()}

        def values_at(level: int) -> Floats:
            own = {name: each[rows] for name, each in positions.items()} | {
                category: np.full(len(rows), level)
            }
            return self._flat(self._flat_table(inputs, own), n_jobs=1)

        tried, typical = range(0, count, -(-count // _MOST_SPREAD_LEVELS)), values_at(-1)
        spread = np.zeros(table.rows)
        for level in tried:
            spread[rows] += (values_at(level) - typical) ** 2 / len(tried)
        return spread

    def _indexed(self) -> list[str]:
        indexed = [f"{name}[{self.aliases[own.column]}]" for name, own in self._lookups.items()]
        return [*self.aliases.values(), *indexed]

    def rounded(self, digits: int | None = None) -> str:
        """The text with the shared constants cut to `digits` significant digits, by default its own."""
        return self._flat._tree.rounded(self._indexed(), self._digits_or(digits))

    def __str__(self) -> str:
        return self._flat._tree.text(self._indexed())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GroupedFormula) and super().__eq__(other) and self._lookups == other._lookups

    __hash__ = Formula.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return GroupedFormula, (self._summary, self.aliases), {"digits": self.digits}
