"""Which of a table's columns are categories, and which constants a template varies by them."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Columns
from eqsift.columns.labels import Labels, are_repeated, is_number
from eqsift.columns.names import (
    INDEXED,
    VARIABLE,
    default_names,
    match_name,
    safe_aliases,
    short_name,
    without_indexes,
)
from eqsift.search.options import SearchOptions

_LABEL_WORDS = (
    "id|run|subject|subj|batch|group|patient|participant|animal|sample|specimen|site|plate|lot|block"
    "|replicate|rep|trial|experiment|treatment"
)
_LABEL_NAME = re.compile(rf"(?:.* id|(?:{_LABEL_WORDS})(?: ?(?:id|no|nr|num|number))?)")
_MOST_GAPS = 0.2
"""A column of text with a larger share of gaps holds remarks."""


@dataclass(frozen=True)
class Categories:
    """What a fit makes of the columns that are no quantities."""

    labels: dict[str, Labels] = field(default_factory=dict)
    """By name, the columns that constants may vary by."""
    left_out: list[str] = field(default_factory=list)
    varying: dict[str, str] = field(default_factory=dict)
    """The category of each constant that the template indexes."""

    @classmethod
    def of(
        cls, table: Columns, options: SearchOptions, *, obstacle: str | None, chooses: bool
    ) -> "Categories":
        """`obstacle` is what rules groups out, if anything. Unless it `chooses`, only indexes count."""
        names = table.names or default_names(table.width)
        varying = indexes_in(options.template, names)
        typed = [options.categories] if isinstance(options.categories, str) else options.categories
        marked = {match_name(str(name), names) for name in typed or ()} | set(varying.values())
        if marked and obstacle:
            raise ValueError(f"categories cannot be used with {obstacle}")
        texts = [text for text in (options.template, options.guesses, options.structure) if text]
        words = set(re.findall(VARIABLE, without_indexes(" ".join(map(str, texts)))))
        may_guess = typed is None and chooses and not obstacle
        found = cls(varying=varying)
        for place, name in enumerate(names if table.names or marked else ()):
            is_text = bool(table.names) and _is_text(table.given(place))
            is_guessed = may_guess and not is_text and _is_named_as_label(name) and not _is_among(name, words)
            if is_guessed and not (table.column(place) % 1 > 0).any() and not table.unit(name):
                found._add(name, Labels.of(table.given(place)), is_number=True)
            elif name in marked or is_text:
                if _is_among(name, words):
                    raise ValueError(
                        f"{name!r} is a category, not a quantity; let a constant vary by it, as in a[{name}]"
                    )
                labels = Labels.of(table.given(place))
                if name in varying.values() or (name in marked and chooses):
                    found.labels[name] = _within_limit(name, labels)
                elif not chooses:
                    found.left_out.append(name)
                elif obstacle:
                    found._leave_out(name, f"categories cannot be used with {obstacle}")
                else:
                    found._add(name, labels, is_number=False)
        return found

    def _add(self, name: str, labels: Labels, *, is_number: bool) -> None:
        count, filled = len(labels.levels), int((labels.codes >= 0).sum())
        advice = "; if it is a quantity, pass categories=[] (--no-categories)" * is_number
        if not are_repeated(count, filled):
            self._leave_out(name, f"nearly every row has a label of its own{advice}")
        elif filled < (1 - _MOST_GAPS) * len(labels.codes):
            self._leave_out(name, f"{len(labels.codes) - filled:,} rows have no label")
        elif count < 2:
            self.left_out.append(name)
        else:
            self.labels[name] = _within_limit(name, labels)
            if is_number:
                logging.getLogger("eqsift").warning(
                    "took %r as a category of %d levels%s", name, count, advice
                )

    def _leave_out(self, name: str, cause: str) -> None:
        self.left_out.append(name)
        logging.getLogger("eqsift").warning("left out the column %r, since %s", name, cause)

    def quantities(self, table: Columns) -> Columns:
        """The table with zeros for these columns, so that the others keep their positions."""
        names = table.names or default_names(table.width)
        places = {names.index(name) for name in [*self.labels, *self.left_out]}
        if not places:
            return table
        zeros = np.zeros(table.rows)
        return replace(table, given=lambda i: zeros if i in places else table.given(i), row_major=None)


def indexes_in(template: Any, names: Sequence[str]) -> dict[str, str]:
    """The column that each of a template's constants is indexed by."""
    varying: dict[str, str] = {}
    if not isinstance(template, str):
        return varying
    bare = re.findall(VARIABLE, re.sub(INDEXED, "1", template))
    for constant, index in re.findall(INDEXED, template):
        column = match_name(index.strip(" '\""), names)
        if varying.setdefault(constant, column) != column or constant in bare:
            raise ValueError(
                f"template: write {constant}[{index}] wherever {constant!r} stands, or rename one"
            )
        if any(_is_among(name, {constant}) for name in names):
            raise ValueError(f"template: {constant!r} is a column, and only a constant can vary by {index}")
    return varying


def check_not_left_out(template: Any, left_out: Iterable[str], inputs: Iterable[str]) -> None:
    """Refuse a template that names a column which is no input, since it would be fitted as a constant."""
    words = set(re.findall(VARIABLE, template)) if isinstance(template, str) else set()
    named = [name for name in left_out if _is_among(name, words)] if words else []
    if named and not any(_is_among(name, set(_spellings(named[0]))) for name in inputs):
        raise ValueError(
            f"the template names the column {named[0]!r}, which is not an input; "
            "make it one or, if a constant is meant, rename that"
        )


def _spellings(name: str) -> list[str]:
    return [safe_aliases([spelling])[spelling] for spelling in (name, short_name(name))]


def _is_among(name: str, words: set[str]) -> bool:
    return bool(words) and not words.isdisjoint(_spellings(name))


def _is_named_as_label(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return _LABEL_NAME.fullmatch(" ".join(words).lower()) is not None


def _is_text(values: Any) -> bool:
    """Whether a column is categorical, or holds words. Numbers with a stray word among them are neither."""
    kind = getattr(values, "dtype", None)
    if getattr(kind, "kind", "") in ("f", "i", "u", "b"):
        return False
    spelled = str(getattr(values, "type", "") if kind is None else kind).lower()
    if spelled.startswith(("categor", "enum", "dictionary")):
        return True
    if spelled.startswith(("float", "double", "int", "uint", "bool")):
        return False
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "OUST":
        return False
    words = [
        value for value in array[:: max(1, len(array) // 1000)].tolist() if isinstance(value, str | bytes)
    ]
    levels = Labels.of(values).levels if words else []
    return 2 * sum(map(is_number, levels)) <= len(levels) > 0


def _within_limit(name: str, labels: Labels) -> Labels:
    if len(labels.levels) > _core.MAX_LEVELS:
        raise ValueError(f"{name!r} has {len(labels.levels):,} levels, and the limit is {_core.MAX_LEVELS:,}")
    return labels
