"""The result of one search in the model document."""

import math
import re
from typing import Any

import numpy as np

from eqsift import _core
from eqsift.columns.names import VARIABLE, check_distinct, safe_aliases, without_indexes
from eqsift.formula import Formula
from eqsift.results.alternatives import Alternative
from eqsift.results.fitted import Fitted
from eqsift.results.front import Front, Member
from eqsift.results.grouped import GroupedFormula
from eqsift.results.summary import FitSummary
from eqsift.saving.fields import Default, field, fields, without_defaults
from eqsift.saving.schema import ALTERNATIVE, FIGURES, MOMENT, RELAXED, SEARCH, SUMMARY

_MEMBER = {"formula": str, **FIGURES}


def describe_result(model: Fitted) -> dict[str, Any]:
    """A model's front, and how the search for it went."""
    front = [without_defaults(vars(m), _MEMBER) | {"digits": m.formula.digits} for m in model.front_]
    for entry, summary in zip(front, model.accounts_, strict=False):
        entry["account"] = without_defaults(vars(summary), SUMMARY)
    alternatives = [
        without_defaults(each._asdict(), ALTERNATIVE)
        | {"digits": each.formula.digits, "account": without_defaults(vars(each.account), SUMMARY)}
        for each in model._alternatives
        if each.account
    ]
    return {
        "target": model.target_name_,
        "loss": model.loss_,
        "pick": model.front_.pick,
        "front": front,
        "ranges": model.ranges_,
        **({"column_units": units} if (units := getattr(model, "_units", None)) else {}),
        **({"alternatives": alternatives} if alternatives else {}),
        **({"outliers": list(model._outliers)} if model._outliers else {}),
        "search": {key: getattr(model, attribute) for key, (attribute, _) in SEARCH.items()},
        "history": [without_defaults(step, MOMENT | _MEMBER) for step in model.history_],
    }


class ResultReader:
    """Reads results over a document's inputs."""

    def __init__(self, document: dict[str, Any]) -> None:
        inputs = field(document, "inputs", dict[str, str])
        if not 0 < len(inputs) <= _core.MAX_COLUMNS:
            raise ValueError(f"it has {len(inputs):,} inputs, and a model has 1 to {_core.MAX_COLUMNS:,}")
        self.stored, self.are_named = list(inputs.values()), field(document, "inputs_are_named", bool)
        check_distinct(self.stored)
        # Aliases go into exported code, so the file's own serve only to read its formulas.
        self.aliases = safe_aliases(list(inputs))

    def read_into(self, model: Any, part: Any) -> None:
        """Set the attributes that a search leaves on a model."""
        model.aliases_, model.n_features_in_ = self.aliases, len(self.aliases)
        if self.are_named:
            model.feature_names_in_ = np.array(list(self.aliases), dtype=object)
        model.target_name_, model.loss_ = field(part, "target", str), field(part, "loss", str)
        front = field(part, "front", list)
        members = [self._member(entry) for entry in front]
        for member, entry in zip(members, front, strict=True):
            member.formula.digits = member.formula._digits_or(field(entry, "digits", int))
        model.ranges_ = field(part, "ranges", dict[str, list[float]])
        if any(len(ends) != 2 for ends in model.ranges_.values()):
            raise ValueError("each of 'ranges' must have two ends")
        if units := field(part, "column_units", Default(dict[str, str], {})):
            model._units = units
        has_summaries = any("account" in entry for entry in front)
        model.accounts_ = [self._summary(field(entry, "account", dict)) for entry in front if has_summaries]
        if alternatives := field(part, "alternatives", Default(list, [])):
            model._alternatives = [self._alternative(entry) for entry in alternatives]
        if outliers := field(part, "outliers", Default(list[int], [])):
            if not all(0 <= row < 2**32 for row in outliers):
                raise ValueError("'outliers' must be numbers of rows")
            model._outliers = outliers
        model.front_ = Front._of(members, 0, model.loss_, model.accounts_)
        for key, (attribute, expected) in SEARCH.items():
            setattr(model, attribute, field(field(part, "search", dict), key, expected))
        model.history_ = [
            fields(entry, MOMENT) | vars(self._member(entry)) for entry in field(part, "history", list)
        ]
        if (pick := field(part, "pick", int)) < 0:
            raise ValueError("'pick' is negative")
        model.choose(pick)

    def _formula(self, entry: Any) -> Formula:
        if isinstance(entry, dict) and isinstance(own := entry.get("account"), dict) and own.get("varying"):
            return GroupedFormula(self._summary(own), self.aliases)
        return Formula._wrap(_core.Formula(field(entry, "formula", str), self.stored), self.aliases)

    def _member(self, entry: Any) -> Member:
        return Member(self._formula(entry), **fields(entry, FIGURES))

    def _alternative(self, entry: Any) -> Alternative:
        values = fields(entry, ALTERNATIVE)
        values["formula"] = formula = self._formula(entry)
        formula.digits = formula._digits_or(field(entry, "digits", int))
        if not 0 <= values["weight"] <= 1:
            raise ValueError("an alternative's 'weight' must be from 0 to 1")
        return Alternative(**values, account=self._summary(field(entry, "account", dict)))

    def _summary(self, entry: Any) -> FitSummary:
        values = fields(entry, SUMMARY)
        for key in ("form", "expanded"):
            values[key] = self._respelled(values[key])
        if values["relaxed"] is not None:
            relaxed = values["relaxed"] = fields(values["relaxed"], RELAXED)
            relaxed["expanded"], count = self._respelled(relaxed["expanded"]), len(relaxed["covariance"])
            if math.isqrt(count) ** 2 != count or math.isqrt(count) > len(relaxed["constants"]):
                raise ValueError("the constants and covariance of 'relaxed' do not agree")
            _core.Formula(relaxed["expanded"], [*self.aliases.values(), *relaxed["constants"]])
        if len(values["noise"]) != 3 or any(len(pair) != 2 for pair in values["snapped"]):
            raise ValueError("'noise' must have three numbers, and each of 'snapped' two")
        summary = FitSummary(**values)
        count = len(summary.standard_errors)
        is_square = [len(row) for row in summary.covariance] == [count] * count
        if root := summary.covariance_root:
            is_square = (
                len(root) == count and len(set(map(len, root))) == 1 and (is_square or not summary.covariance)
            )
        self._check_levels(summary)
        if not (is_square and summary.standard_errors.keys() <= summary.constants.keys()):
            raise ValueError("a formula's constants, standard errors and covariance do not agree")
        if shared := summary.constants.keys() & set(self.aliases.values()) - set(self.stored):
            raise ValueError(f"{min(shared)!r} is the name of both an input and a constant")
        _core.Formula(
            without_indexes(summary.expanded), [*self.aliases.values(), *summary.constants, *summary.varying]
        )
        return summary

    def _check_levels(self, summary: FitSummary) -> None:
        if not (set(summary.varying.values()) == summary.levels.keys() <= self.aliases.keys()):
            raise ValueError("a formula's categories and levels do not agree")
        for name, column in summary.varying.items():
            keys = [f"{name}[{level}]" for level in summary.levels[column]]
            is_whole = keys and keys == [key for key in summary.standard_errors if key.startswith(f"{name}[")]
            if (
                not (name.isidentifier() and is_whole and summary.covariance_root)
                or name in self.aliases.values()
            ):
                raise ValueError(f"{name!r:.40} must have a value for each level of {column!r:.40}")

    def _respelled(self, text: str) -> str:
        ours = dict(zip(self.stored, self.aliases.values(), strict=True))
        return re.sub(VARIABLE, lambda match: ours.get(match[0], match[0]), text)
