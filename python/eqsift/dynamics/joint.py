"""Hands the formulas that were found for each rate to the fit of the whole system, and takes its result."""

import itertools
import math
import re
import sys
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eqsift import _core
from eqsift.columns.inputs import Floats, as_columns
from eqsift.columns.names import VARIABLE
from eqsift.dynamics.knowledge import Knowledge
from eqsift.dynamics.system import System
from eqsift.formula import Formula
from eqsift.results.front import Front, Member
from eqsift.results.sample import Sample
from eqsift.results.summary import FitSummary
from eqsift.search.options import plain

_RULES = ("template", "structure", "units", "constants", "preset")
"""Under any of these options, an equation keeps a form that its own search has found."""


class Slopes(NamedTuple):
    """The rows on which a rate is searched for."""

    columns: dict[str, Floats]
    rates: Floats
    weights: Floats


@dataclass
class _Found:
    """One rate's formulas, as `Experiment.identify` reads them."""

    rivals: list[_core.Formula]
    formulas: list[_core.Formula]
    forms: list[tuple[_core.Formula, list[tuple[int, float, bool]]]]
    pick: int
    is_open: bool


class _Constant(NamedTuple):
    name: str
    owner: Hashable
    """None if all equations share it, the state if it is one template's, else its formula."""


class JointFit:
    """Fits the system that `searches` have found formulas for, one for each state."""

    def __init__(self, searches: list[Any], knowledge: Knowledge) -> None:
        self._searches, self._knowledge = searches, knowledge
        self._aliases = list(knowledge.aliases.values())
        self._indices: dict[_Constant, int] = {}
        self._units: dict[_Constant, str] = {}

    def run(
        self,
        experiment: _core.Experiment,
        slopes: list[Slopes],
        budget: tuple[float | None, int],
        should_stop: Callable[[], bool],
    ) -> tuple[System, list[list[float]]]:
        """Make each of the system's equations the pick of its front. Also returns the members' misfits."""
        found, last = list(map(self._found, range(len(self._searches)))), self._searches[-1]
        rules = plain("operators", last.operators), plain("max_complexity", last.max_complexity)
        bounds, began = list(map(self._bounds, self._indices)), time.monotonic()
        fit = experiment.identify(found, bounds, rules, budget, should_stop)
        # A term from a front can be fitted into a cliff beside the path, where a simulation would stick.
        equations = zip(found, fit["formulas"], slopes, strict=True)
        if unsound := [own for own, formula, table in equations if _is_unsound(own, formula, table)]:
            for own in unsound:
                own.formulas, own.forms, own.pick = own.formulas[:1], own.forms[:1], 0
            seconds = budget[0] and max(budget[0] - (time.monotonic() - began), 0.05 * budget[0])
            fit = experiment.identify(found, bounds, rules, (seconds, budget[1]), should_stop)
        known = list(self._indices)
        constants = [None if index is None else known[index] for index, _ in fit["constants"]]
        names = self._names(constants)
        starts, covariances = map(list, zip(*fit["starts"], strict=True))
        system = System(
            picks=[],
            forms=[form.text(self._aliases + names) for form in fit["forms"]],
            constants={name: value for name, (_, value) in zip(names, fit["constants"], strict=True)},
            standard_errors=dict(zip(names, fit["errors"], strict=False)),
            starts=starts,
            covariances=covariances,
        )
        units = {name: self._units[c] for name, c in zip(names, constants, strict=True) if c in self._units}
        misfits = []
        for state, search in enumerate(self._searches):
            formula = Formula._wrap(fit["formulas"][state], search.aliases_)
            summary = _summary(search.account_, system, state, units) if search.accounts_ else None
            order = _install(search, _measured(formula, slopes[state], search), summary)
            table, rates = as_columns(slopes[state].columns), slopes[state].rates
            search._keep_sample(Sample.of(search._formulas(), table, rates, None, search._outliers))
            misfits.append([fit["misfits"][state][index] for index in order])
            system.picks.append(search.front_.pick)
        return system, misfits

    def _found(self, state: int) -> _Found:
        search = self._searches[state]
        rivals = [member.formula._tree for member in search.front_]
        others = search._alternatives[1:]
        summaries = [*search.accounts_, *(each.account for each in others)]
        forms = [self._form(summary, state, index) for index, summary in enumerate(summaries)]
        is_open = all(getattr(search, name) is None for name in _RULES)
        formulas = rivals + [each.formula._tree for each in others]
        return _Found(rivals, formulas, forms or [(tree, []) for tree in rivals], search.front_.pick, is_open)

    def _form(self, summary: FitSummary, state: int, index: int) -> tuple[_core.Formula, list[Any]]:
        numbered, is_separate = [], not self._knowledge.are_constants_shared
        for name, value in summary.constants.items():
            is_fitted, is_named = name in summary.standard_errors, name in self._knowledge.words(state)
            owner = (state if is_separate else None) if is_named else (state, index)
            constant = _Constant(name, owner if is_fitted else None)
            numbered.append((self._indices.setdefault(constant, len(self._indices)), value, is_fitted))
            if name in summary.units:
                self._units[constant] = summary.units[name]
        return _core.Formula(summary.expanded, [*self._aliases, *summary.constants]), numbered

    def _bounds(self, constant: _Constant) -> tuple[float, float]:
        given = {name: ends for search in self._searches for name, ends in (search.bounds or {}).items()}
        low, high = (
            (None, None) if isinstance(constant.owner, tuple) else given.get(constant.name, [None] * 2)
        )
        return -sys.float_info.max if low is None else low, sys.float_info.max if high is None else high

    def _names(self, constants: list[_Constant | None]) -> list[str]:
        """A template's constants keep their names, and the others are numbered through the whole system."""
        knowledge = self._knowledge
        taken = set(self._aliases).union(*map(knowledge.words, range(len(self._searches))))
        taken |= {constant.name for constant in constants if constant and constant.owner is None}
        numbered = (name for count in itertools.count(1) if (name := f"c{count}") not in taken)

        def name_of(constant: _Constant | None) -> str:
            if constant is None or isinstance(constant.owner, tuple):
                return next(numbered)
            if isinstance(constant.owner, int) and len(knowledge.states) - knowledge.given_rates > 1:
                text = f"{constant.name}_{self._aliases[constant.owner]}"
                return next(numbered) if text in taken else text
            return constant.name

        return list(map(name_of, constants))


def _is_unsound(found: _Found, tree: _core.Formula, slopes: Slopes) -> bool:
    """Whether an edited equation overflows on the smoothed states, which lie within the noise of its path."""
    values = Formula._wrap(tree, {name: name for name in slopes.columns})(slopes.columns, n_jobs=1)
    return found.is_open and bool(np.isinf(values).any())


def _summary(found: FitSummary, system: System, state: int, units: dict[str, str]) -> FitSummary:
    """That of the search's pick, with the form and the constants of the system's equation."""
    form = system.forms[state]
    words, fitted = set(re.findall(VARIABLE, form)), list(system.standard_errors)
    own = [index for index, name in enumerate(fitted) if name in words]
    return replace(
        found,
        form=form,
        expanded=form,
        constants={name: value for name, value in system.constants.items() if name in words},
        standard_errors={fitted[index]: system.standard_errors[fitted[index]] for index in own},
        units={name: unit for name, unit in units.items() if name in words},
        covariance=system.covariance(0)[np.ix_(own, own)].tolist(),
        snapped=[],
        relaxed=None,
        cost=None,
    )


def _measured(formula: Formula, slopes: Slopes, search: Any) -> Member:
    """A formula with its errors on the slopes."""
    mean = partial(np.average, weights=slopes.weights)
    with np.errstate(all="ignore"):
        squares = float(mean((formula(slopes.columns, n_jobs=1) - slopes.rates) ** 2))
        variance = float(mean((slopes.rates - mean(slopes.rates)) ** 2))
    alike = [member.complexity for member in search.front_ if _outline(member.formula) == _outline(formula)]
    loss = squares if search.loss_ in ("squared", "auto") else math.nan
    r2 = 1 - squares / variance if variance > 0 else float(squares == 0)
    return Member(formula, alike[0] if alike else formula.complexity, loss, math.sqrt(squares), r2)


def _outline(formula: Formula) -> list[tuple[str, int]]:
    return [(op.replace("parameter", "constant"), input) for op, input, _ in formula._tree.nodes()]


def _install(search: Any, member: Member, summary: FitSummary | None) -> list[int]:
    """Put a member on a front as its pick. Returns where each member stood, with the new one last."""
    members = [*search.front_, member]
    kept = [index for index, other in enumerate(search.front_) if other.complexity != member.complexity]
    kept = [] if search.template is not None and len(search.front_) == 1 else kept
    order = sorted([*kept, len(members) - 1], key=lambda index: members[index].complexity)
    if summary is not None:
        search.accounts_ = [[*search.accounts_, summary][index] for index in order]
    pick = order.index(len(members) - 1)
    search.front_ = Front._of([members[index] for index in order], pick, search.loss_, search.accounts_)
    search.formula_ = member.formula
    vars(search).pop("_alternatives", None)  # they were weighed on the slopes
    return order
