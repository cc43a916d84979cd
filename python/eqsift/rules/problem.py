"""Rule sets on a table, as a problem for `eqsift.evolve` that runs wholly in Rust."""

import json
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from eqsift import _core
from eqsift.datasets import multiplexer
from eqsift.rules.rule_set import Condition, Input, Rule, RuleSet
from eqsift.search.options import plain

Actions = Literal["both", "classes", "inputs"]


class RuleProblem:
    """Find the rule set that gives the wrong class on the smallest share of rows.

    `actions` says what a rule may answer: a class, the value of a binary input (with two classes), or both.
    Each condition adds `condition_cost` to the loss.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        names: Sequence[str] | None = None,
        actions: Actions = "both",
        max_rules: int = 24,
        max_conditions: int = 6,
        condition_cost: float = 0.0,
    ) -> None:
        table = np.asarray(X, dtype=np.float64)
        classes, indices = np.unique(np.asarray(y), return_inverse=True)
        if table.ndim != 2 or indices.ndim != 1:
            raise ValueError(
                f"X must be a table and y a column, not shapes {table.shape} and {indices.shape}"
            )
        self.n_samples = len(table)
        self._names = tuple(f"x{i}" for i in range(table.shape[1])) if names is None else tuple(names)
        if len(self._names) != table.shape[1]:
            raise ValueError(f"there are {len(self._names)} names for {table.shape[1]} columns")
        self._classes = tuple(classes.tolist())
        self._binary_columns = frozenset(np.flatnonzero(((table == 0) | (table == 1)).all(axis=0)).tolist())
        limits = {"max_rules": max_rules, "max_conditions": max_conditions, "condition_cost": condition_cost}
        limits = {name: plain(name, value) for name, value in limits.items()}
        self._native = _core.RuleProblem(table, indices.astype(np.uint32), actions, json.dumps(limits))

    @classmethod
    def multiplexer(cls, address_bits: int, *, max_rules: int = 24, max_conditions: int = 6) -> Self:
        """The paper's problem, in which each action names the input bit to output."""
        X, y = multiplexer(address_bits)
        names = [f"A{i}" for i in reversed(range(address_bits))] + [f"D{i}" for i in range(2**address_bits)]
        return cls(X, y, names=names, actions="inputs", max_rules=max_rules, max_conditions=max_conditions)

    def _rule_set(self, found: "_core.Rules") -> RuleSet:
        """The readable form of a search's result."""
        rules = tuple(
            Rule(
                tuple(Condition(*parts) for parts in sorted(conditions)), Input(index) if is_input else index
            )
            for conditions, is_input, index in found
        )
        return RuleSet(rules, self._classes, self._names, self._binary_columns)
