"""What the regressor, the classifier and `Dynamics` share: options, one search or several, and saving."""

from typing import Any

from eqsift.columns.names import unit_in
from eqsift.columns.stamps import Clock
from eqsift.columns.units import stated_units
from eqsift.formula import Formula
from eqsift.results.targets import targets_of
from eqsift.saving.fields import field
from eqsift.saving.formulas import ResultReader, describe_result
from eqsift.saving.options import describe_options, read_options
from eqsift.saving.saveable import Saveable
from eqsift.search.options import SearchOptions

_OF_ALL_PARTS = ("n_features_in_", "feature_names_in_", "aliases_")
_OF_LAST_RUN = ("_snapshot", "_inherited", "_sample", "_units", "_alternatives", "_outliers")


class FormulaEstimator(SearchOptions, Saveable):
    """A model made of formulas. With several, each comes from a fitted model of its own, called a part."""

    aliases_: dict[str, str]
    estimators_: list[Any]
    fit_time_: float

    @classmethod
    def _part_type(cls) -> type[Any]:
        return cls

    @property
    def _parts(self) -> list[Any]:
        """The model behind each formula."""
        return targets_of(self).models

    @property
    def formulas_(self) -> list[Formula]:
        """The pick of each of `estimators_`, which its `choose` changes."""
        return [model.formula_ for model in self.estimators_]

    @property
    def column_units_(self) -> dict[str, str]:
        """The units of the inputs and targets, as far as they are known. New rows are converted to them."""
        if targets_of(self).kind != "formula":
            return {name: unit for part in self._parts for name, unit in part.column_units_.items()}
        # What the data say of themselves comes first, since new data will say it in the same way.
        [model], inputs = self._parts, list(self.aliases_)
        stated = stated_units(self.units, self.target_unit, self.aliases_, model.target_name_)
        named = {name: unit_in(name) for name in [*inputs, model.target_name_] if not Clock.named(name)}
        return stated | {name: unit for name, unit in named.items() if unit} | getattr(self, "_units", {})

    def _forget(self) -> None:
        """Drop what an earlier fit left, which may have had another number of targets."""
        for name in [name for name in vars(self) if name.endswith("_") or name in _OF_LAST_RUN]:
            delattr(self, name)

    def _take_fit(self, other: "FormulaEstimator") -> None:
        """Hold another model's fit, and keep the options. Its search cannot go on under those."""
        self._forget()
        fitted = {
            name: value for name, value in vars(other).items() if name.endswith("_") or name in _OF_LAST_RUN
        }
        vars(self).update({name: value for name, value in fitted.items() if name != "_snapshot"})

    def _keep_parts(self, models: list[Any], seconds: float) -> None:
        self._forget()
        self.estimators_, self.fit_time_ = models, seconds
        self.n_evaluations_ = sum(model.n_evaluations_ for model in models)
        self.n_candidates_ = sum(model.n_candidates_ for model in models)
        vars(self).update({name: value for name, value in vars(models[0]).items() if name in _OF_ALL_PARTS})

    def _describe(self) -> dict[str, Any]:
        fit = targets_of(self)
        document = {
            "kind": fit.kind,
            "inputs": self.aliases_,
            "inputs_are_named": hasattr(self, "feature_names_in_"),
            "options": describe_options(self),
        }
        if fit.kind == "formula":
            return document | describe_result(fit.models[0])
        parts = [describe_result(part) | {"options": describe_options(part)} for part in fit.models]
        return document | {"seconds": self.fit_time_, "models": parts}

    def _restore(self, document: dict[str, Any]) -> None:
        reader = ResultReader(document)
        if document["kind"] == "formula":
            return reader.read_into(self, document)
        parts = []
        for entry in field(document, "models", list):
            parts.append(self._part_type()(**read_options(entry)))
            reader.read_into(parts[-1], entry)
        if not parts:
            raise ValueError("'models' is empty")
        self._keep_parts(parts, field(document, "seconds", float))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(SearchOptions()))  # options that a pickle lacks get their defaults
        super().__setstate__(state)

    def _pickled_attributes(self) -> dict[str, Any]:
        attributes = super()._pickled_attributes() | {"client": None}  # a connection cannot be stored
        attributes.pop("_sample", None)  # whoever is sent a model is not sent its data
        for name in ("_alternatives", "_outliers"):
            attributes.pop(name, None)  # the document holds them
        if not self.warm_start:
            attributes.pop("_snapshot", None)  # it is large
        return attributes
