"""The search for one form for all groups.

Forms come from searches of the pooled table, of single groups, and of the table with its groups' differences
taken out. The engine fits each to all groups, and lets the score decide which of its constants vary.
"""

import itertools
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from eqsift.columns.names import VARIABLE
from eqsift.groups.fitting import GroupedTable, GroupFit, form_of
from eqsift.results.summary import FitSummary
from eqsift.search.knowledge import engine_knowledge
from eqsift.search.options import SearchOptions
from eqsift.search.training import Training
from eqsift.system.threads import thread_count

POOLED_SHARE = 0.5
"""Of a budget that the user sets, what the search of the pooled table gets."""
_SEARCH_SHARE = 0.08
_EVALUATIONS_PER_ROW = 1_000_000
"""For each further search without a set budget, on up to 100 rows."""
_SINGLE_GROUPS, _FEWEST_GROUP_ROWS = 3, 6
_MOST_ROWS, _MOST_LEVELS = 2000, 30
"""Forms are compared on a sample of this size."""
_MOST_CONSTANTS, _MOST_FORMS, _WIDENED = 9, 10, 3
_NUMBER = r"(?<![\w.])(?<!\*\*)(?<!\*\*\()\d+\.?\d*(?:e[-+]?\d+)?"
"""A number that is no exponent."""

Form = tuple[str, dict[str, float]]
"""A template, and values to start its constants from."""


class GroupSearch:
    """With `varying`, the template has said which constants vary, and only its functions are open."""

    def __init__(
        self,
        options: SearchOptions,
        table: GroupedTable,
        varying: dict[str, str] | None,
        began: float,
        should_stop: Callable[[], bool],
    ) -> None:
        self._options, self._whole, self._varying, self._should_stop = options, table, varying, should_stop
        self._deadline = None if options.max_time is None else began + options.max_time
        self._rng = np.random.default_rng(options.random_state)
        self._table = self._sampled(table)
        self._fits: dict[str, GroupFit | None] = {}
        self.evaluations = self.candidates = 0

    def run(self, pooled: Iterable[FitSummary]) -> list[GroupFit]:
        """The fits of the forms, the best first. `pooled` are the formulas of the pooled table."""
        rules = ("template", "structure", "units", "operators", "guesses")
        is_free = all(getattr(self._options, name) is None for name in rules)
        self._try([*_forms(pooled), *(self._linear() if is_free else ())])
        for rows in self._single_groups():
            self._try(self._searched(self._table.take(rows).training))
        if (ranked := self._ranked()) and ranked[0].summary.varying:
            self._try(self._searched(self._levelled(ranked[0])))
        for _ in range(2 * is_free):
            self._try([form for fit in self._ranked()[:_WIDENED] for form in self._neighbours(fit)])
        ranked = self._ranked()
        if self._table is self._whole:
            return ranked
        for fit in ranked:
            with suppress(ValueError):
                own = self._with_form((form_of(fit.summary), fit.typical))
                return [self._whole.fit(own, fit.summary.varying)]
        return []

    def _is_over(self) -> bool:
        return self._should_stop() or (self._deadline is not None and time.monotonic() > self._deadline)

    def _ranked(self) -> list[GroupFit]:
        limit = self._options.max_complexity or np.inf
        fits = [fit for fit in self._fits.values() if fit and fit.member.complexity <= limit]
        return sorted((fit for fit in fits if np.isfinite(fit.score)), key=lambda fit: fit.score)

    def _sampled(self, table: GroupedTable) -> GroupedTable:
        """Whole groups of the largest category, since a few rows of each of many would fit any form."""
        if len(table.training.target) <= _MOST_ROWS:
            return table
        largest = max(table.labels.values(), key=lambda labels: len(labels.levels))
        count = max(_MOST_LEVELS, _MOST_ROWS * len(largest.levels) // len(largest.codes))
        rows = np.flatnonzero(np.isin(largest.codes, self._rng.permutation(len(largest.levels))[:count]))
        return table.take(np.sort(self._rng.permutation(rows)[:_MOST_ROWS]))

    def _with_form(self, form: Form) -> SearchOptions:
        options = copy(self._options)
        options.template, options.start = form
        options.guesses = options.structure = options.max_time = None
        return options

    def _try(self, forms: Iterable[Form]) -> None:
        def fitted(form: Form) -> GroupFit | None:
            if self._is_over() and any(self._fits.values()):
                return None
            options = self._with_form(form)
            options.n_jobs = 1
            if self._deadline is not None:
                options.max_time = max(self._deadline - time.monotonic(), 0.02)
            try:
                return self._table.fit(options, self._varying)
            except ValueError:  # a form of one group may have no value on another
                self._table.training.check_loss()
                return None

        most = np.inf if self._varying else _MOST_CONSTANTS
        new = {text: start for text, start in forms if text not in self._fits and 0 < len(start) <= most}
        with ThreadPoolExecutor(thread_count(self._options.n_jobs)) as pool:
            self._fits |= dict(zip(new, pool.map(fitted, new.items()), strict=True))

    def _linear(self) -> list[Form]:
        """A constant, and a plane."""
        training = self._table.training
        inputs = [a for i, a in enumerate(training.aliases.values()) if np.ptp(training.inputs.column(i)) > 0]
        offset, *slopes = itertools.islice(self._free_names(()), len(inputs) + 1)
        plane = " + ".join([*(f"{slope}*{x}" for slope, x in zip(slopes, inputs, strict=True)), offset])
        return [(offset, {offset: 0.0}), (plane, dict.fromkeys([offset, *slopes], 0.0))]

    def _free_names(self, taken: Iterable[str]) -> Iterator[str]:
        taken = {*taken, *self._table.training.aliases.values(), *(self._options.constants or ())}
        return (name for number in itertools.count(1) if (name := f"c{number}") not in taken)

    def _single_groups(self) -> list[np.ndarray]:
        """The rows of the largest groups, from each category in turn."""
        turns = []
        for labels in self._table.labels.values():
            counts = np.bincount(labels.codes)
            shuffled = self._rng.permutation(len(counts))
            largest = shuffled[np.argsort(-counts[shuffled], kind="stable")][:_SINGLE_GROUPS]
            turns.append([np.flatnonzero(labels.codes == level) for level in largest])
        groups = (rows for turn in itertools.zip_longest(*turns) for rows in turn if rows is not None)
        return [rows for rows in groups if len(rows) >= _FEWEST_GROUP_ROWS][:_SINGLE_GROUPS]

    def _levelled(self, fit: GroupFit) -> Training:
        """The table as it would be if every group had the typical constants."""
        training, formula, columns = self._table.training, fit.member.formula, self._table.columns()
        return replace(training, target=training.target - formula(columns) + formula.at()(columns))

    def _searched(self, training: Training) -> list[Form]:
        if self._is_over():
            return []
        options = copy(self._options)
        if options.max_time is not None:
            options.max_time *= _SEARCH_SHARE
        if options.max_evaluations is not None:
            options.max_evaluations = max(1, int(options.max_evaluations * _SEARCH_SHARE))
        elif options.max_time is None:
            options.max_evaluations = _EVALUATIONS_PER_ROW * min(len(training.target), 100)
        settings = options._engine_options(None) | engine_knowledge(options, training)
        try:
            search = training.start(json.dumps(settings))
        except ValueError:  # these rows may not suit the loss or the rules
            return []
        search.advance(np.inf, False, self._should_stop)
        outcome = search.finish()
        self.evaluations += outcome["evaluations"]
        self.candidates += outcome["candidates"]
        rivals = [summary for _, summary, _ in outcome["alternatives"]]
        return _forms(map(FitSummary._wrap, [*rivals, *outcome["summaries"]]))

    def _neighbours(self, fit: GroupFit) -> Iterator[Form]:
        """The form with a factor, with an offset, with its simple numbers free, and without each term.

        One group's formula lacks a constant that happens to be simple there.
        """
        form, start = form_of(fit.summary), fit.typical
        names = self._free_names(start)
        new, freed = next(self._free_names(start)), dict(start)

        def free(match: re.Match[str]) -> str:
            freed[name := next(names)] = float(match[0])
            return name

        yield f"{form} + {new}", start | {new: 0.0}
        yield f"{new}*({form})", start | {new: 1.0}
        yield re.sub(_NUMBER, free, form), freed
        terms = _terms(form)
        for index in range(len(terms) * (len(terms) > 1)):
            rest = "".join(terms[:index] + terms[index + 1 :]).removeprefix(" + ").strip()
            yield rest, {name: start[name] for name in re.findall(VARIABLE, rest) if name in start}


def _forms(summaries: Iterable[FitSummary]) -> list[Form]:
    """The best few, and then simpler ones, which may do once their constants vary."""
    ranked = sorted(summaries, key=lambda summary: summary.score or 0.0)
    forms = {own.form: {name: own.constants[name] for name in own.standard_errors} for own in ranked}
    best, others = list(forms.items())[: _MOST_FORMS // 2], list(forms.items())[_MOST_FORMS // 2 :]
    simpler = [form for form in others if len(form[0]) <= len(best[0][0])]
    return [*best, *simpler[:_MOST_FORMS]]


def _terms(form: str) -> list[str]:
    """The terms of the outermost sum, each after its sign."""
    terms = [""]
    for piece in re.split(r"(?= [-+] )", form):
        if terms[-1] and terms[-1].count("(") == terms[-1].count(")"):
            terms.append("")
        terms[-1] += piece
    return terms
