"""A rule set as users read and apply it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Condition:
    """Holds where a column is above a threshold or, if `above` is false, at or below it."""

    column: int
    threshold: float
    above: bool


@dataclass(frozen=True)
class Input:
    """Answer with a binary column: the first class where it is 0, the second where it is 1."""

    column: int


@dataclass(frozen=True)
class Rule:
    """If all conditions hold, take the action: an index into the classes, or an `Input`."""

    conditions: tuple[Condition, ...]
    action: int | Input


@dataclass(frozen=True)
class RuleSet:
    """Rules in order of priority. The last has no conditions, so it answers for all remaining rows."""

    rules: tuple[Rule, ...]
    classes: tuple[Any, ...]
    names: tuple[str, ...]
    binary_columns: frozenset[int]

    @property
    def size(self) -> int:
        """The number of conditions in all rules."""
        return sum(len(rule.conditions) for rule in self.rules)

    def apply(self, X: ArrayLike) -> NDArray[np.intp]:
        """The index of the rule that answers for each row."""
        table = np.asarray(X, dtype=np.float64)
        if table.ndim != 2 or table.shape[1] != len(self.names):
            raise ValueError(f"the rules need a table of {len(self.names)} columns, not shape {table.shape}")
        if np.isnan(table).any():
            row, column = np.argwhere(np.isnan(table))[0]
            raise ValueError(f"column {self.names[column]!r} holds NaN in row {row}")
        answering = np.zeros(len(table), dtype=np.intp)
        for index, rule in reversed(list(enumerate(self.rules))):
            matched = np.ones(len(table), dtype=bool)
            for condition in rule.conditions:
                matched &= (table[:, condition.column] > condition.threshold) == condition.above
            answering[matched] = index
        return answering

    def class_indices(self, X: ArrayLike) -> NDArray[np.intp]:
        """Each row's answer, as an index into `classes`."""
        table = np.asarray(X, dtype=np.float64)
        answering = self.apply(table)
        answers = np.zeros(len(table), dtype=np.intp)
        for index, rule in enumerate(self.rules):
            rows, action = answering == index, rule.action
            answers[rows] = table[rows, action.column] > 0.5 if isinstance(action, Input) else action
        return answers

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's class."""
        return np.asarray(self.classes)[self.class_indices(X)]

    def __str__(self) -> str:
        *rules, default = self.rules
        lines = [
            f"{'else if' if index else 'if'} {' and '.join(map(self._condition_text, rule.conditions))}"
            f" then {self._action_text(rule.action)}"
            for index, rule in enumerate(rules)
        ]
        return "\n".join([*lines, f"{'else' if rules else 'always'} {self._action_text(default.action)}"])

    def _condition_text(self, condition: Condition) -> str:
        name = self.names[condition.column]
        if condition.column in self.binary_columns:
            return f"{name} = {int(condition.above)}"
        return f"{name} {'>' if condition.above else '<='} {str(condition.threshold).removesuffix('.0')}"

    def _action_text(self, action: int | Input) -> str:
        if not isinstance(action, Input):
            return str(self.classes[action])
        name = self.names[action.column]
        if self.classes == (0, 1):
            return f"the value of {name}"
        return f"({self.classes[1]} if {name} = 1, {self.classes[0]} if {name} = 0)"
