"""A formula over named columns."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Columns, Floats, as_columns
from eqsift.columns.labels import Labels
from eqsift.columns.names import default_names, safe_aliases
from eqsift.export.c import to_c
from eqsift.export.excel import to_excel
from eqsift.export.exportable import Node
from eqsift.export.latex import to_latex
from eqsift.export.levels import Lookup
from eqsift.export.python import to_python
from eqsift.system.threads import thread_count

FEWEST_DIGITS, ALL_DIGITS = 4, 17
Limits = Sequence[tuple[int, float, float]]
"""The positions of some inputs, each with a lowest and a highest value."""


class Formula:
    """A formula in Python syntax. `str()` gives it at full precision, and `rounded()` for reading.

    `names` lists the columns in order, and `text` refers to them by their `aliases`. Without `names`, the
    columns are the names in `text` in order of first appearance, except that `x0`, `x1`, ... are positions.
    """

    _count_digits: "Callable[[Formula], int] | None" = None
    """Set by a fit. It is called when the formula is first shown, so that the fit does not wait for it."""
    _limits: Limits | None = None
    """Where a model's `predict` starts to extrapolate. It is emptied once that has been said."""

    levels: Mapping[str, list[str]] = {}
    """The levels of each category that its constants vary by."""

    def __init__(self, text: str, names: Sequence[str] | None = None) -> None:
        if isinstance(names, str):
            raise ValueError(f"names must be a list, such as [{names!r}]")
        self.names = tuple(_names_in(text) if names is None else names)
        """Every column that the formula may read, spelled as in the data."""
        self.aliases = safe_aliases(self.names)
        """The identifier that stands for each name in the formula's text."""
        self._tree = _core.Formula(text, self.names if names is None else list(self.aliases.values()))

    @classmethod
    def parse(cls, text: str, names: Sequence[str] | None = None) -> "Formula":
        """Read a formula, as the constructor does. Nothing in the text is run."""
        return cls(text, names)

    @classmethod
    def _wrap(cls, tree: _core.Formula, aliases: dict[str, str]) -> "Formula":
        formula = cls.__new__(cls)
        formula.names, formula.aliases, formula._tree = tuple(aliases), aliases, tree
        return formula

    @property
    def complexity(self) -> int:
        """The sum of the costs of its parts."""
        return self._tree.complexity()

    @property
    def variables(self) -> list[str]:
        """Those of `names` that it reads."""
        return [self.names[index] for index in self._tree.inputs()]

    def at(self, **levels: Any) -> "Formula":
        """The formula of one group. One without `levels` is the same in all."""
        return self

    def _labels(self, table: Columns) -> dict[str, Labels]:
        """The categories that it reads, by name."""
        return {}

    @property
    def _written(self) -> "Formula":
        """What is exported: each constant that varies is an input of it, which `_varying` looks up."""
        return self

    @property
    def _varying(self) -> dict[str, Lookup]:
        return {}

    def nodes(self) -> list[Node]:
        """Its inputs, constants and operators, each operator after its arguments."""
        return [Node(*node) for node in self._tree.nodes()]

    @cached_property
    def digits(self) -> int:
        """The significant digits that it is shown with: 4, or more if it needs them to predict its rows."""
        return self._count_digits(self) if self._count_digits else FEWEST_DIGITS

    def rounded(self, digits: int | None = None) -> str:
        """The text with constants cut to `digits` significant digits, by default its own."""
        return self._tree.rounded(list(self.aliases.values()), self._digits_or(digits))

    def _digits_or(self, digits: int | None) -> int:
        if digits is not None and digits < 1:
            raise ValueError(f"digits must be at least 1, not {digits}")
        return min(digits or self.digits, ALL_DIGITS)

    def evaluate(self, X: Any, *, n_jobs: int | None = None) -> Floats:
        """Its value on each row, in float64. NaN in an input that it reads gives NaN.

        An array's columns are matched by position; those of a data frame or a dict, by name or alias.
        """
        if len(self.names) == 1 and isinstance(X, np.ndarray) and X.ndim == 1 and not X.dtype.names:
            X = X[:, None]
        return self._evaluate(as_columns(X), n_jobs, finite=False)[0]

    __call__ = evaluate

    def _evaluate(
        self, table: Columns, n_jobs: int | None, *, finite: bool, limits: Limits = ()
    ) -> tuple[Floats, bool]:
        """Its values, and whether some row lies outside the `limits`."""
        threads = thread_count(n_jobs)
        if table.names is None and table.width != len(self.names) and not self._fits_wider(table.width):
            raise ValueError(f"X has {table.width} columns, but the formula is over {len(self.names)}")
        if table.row_major is not None:
            values, fault, is_outside = self._tree.evaluate_rows(table.row_major, threads, finite, limits)
        else:
            columns = list(map(self._inputs(table).get, self.names))
            values, fault, is_outside = self._tree.evaluate_columns(
                columns, table.rows, threads, finite, limits
            )
        if fault:
            row, column, value = fault
            kind = "NaN" if math.isnan(value) else "infinity"
            raise ValueError(f"column {self.names[column]!r} contains {kind} in row {row}")
        return values, is_outside

    def _fits_wider(self, width: int) -> bool:
        """`x0 + x1` means the same on an array that has further columns."""
        return width > len(self.names) and list(self.names) == default_names(len(self.names))

    def _inputs(self, table: Columns) -> dict[str, Floats]:
        """The columns that it reads, by name."""
        places = {self.names[index]: index for index in self._tree.inputs()}
        return {name: table.find(name, self.aliases[name], place) for name, place in places.items()}

    def to_sympy(self) -> Any:
        """A SymPy expression, over real symbols named as the columns are. Needs the `sympy` extra."""
        from eqsift.export.symbolic import to_sympy

        return to_sympy(self._written)

    def to_latex(self, digits: int | None = None) -> str:
        """LaTeX for math mode, with fitted constants cut as by `rounded`. 17 `digits` are all."""
        return to_latex(self._written, self._digits_or(digits))

    def to_python(self, name: str = "formula") -> str:
        """The source of a function of its `variables` and `xp`: `numpy`, `torch` or `jax.numpy`."""
        return to_python(self._written, name, self._varying)

    def to_c(self, name: str = "formula") -> str:
        """The source of a C99 function of its `variables`."""
        return to_c(self._written, name, self._varying)

    def to_excel(self, cells: Mapping[str, str] | None = None) -> str:
        """A spreadsheet formula over `cells`, such as `{"mass": "C2"}`. By default `names` are A2, B2, ..."""
        return to_excel(self._written, cells, self._varying)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex()}$"

    def __str__(self) -> str:
        return self._tree.text(list(self.aliases.values()))

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"<Formula {self.rounded()}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and (str(self), self.names) == (str(other), other.names)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (str(self), self.names), {"digits": self.digits}


def _names_in(text: str) -> list[str]:
    names = _core.Formula.names_in(text)
    positions = [int(name[1:]) for name in names if re.fullmatch(r"x(0|[1-9][0-9]{0,3})", name)]
    return default_names(max(positions) + 1) if names and len(positions) == len(names) else names
