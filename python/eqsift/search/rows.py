"""The rows of a fit, with their gaps."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.columns.inputs import Columns, as_vector
from eqsift.columns.labels import Labels
from eqsift.columns.names import default_names
from eqsift.results.sample import source_of
from eqsift.search.training import GAP_ADVICE, flattened


@dataclass(frozen=True)
class Rows:
    """The arguments of `fit`, with the columns of weights and error bars taken out of `X`."""

    X: Columns
    y: Any
    weights: Any
    sigma: Any

    def gaps(self, labels: Mapping[str, Labels], unread: Collection[str]) -> dict[str, NDArray[np.bool_]]:
        """The rows that lack a value, for each column that has some. The target and weights are ""."""
        others = [as_vector(flattened(self.y), "y")]
        others += [
            as_vector(values, "the weights") for values in (self.weights, self.sigma) if np.ndim(values)
        ]
        if wrong := [len(values) for values in others if len(values) != self.X.rows]:
            raise ValueError(f"X has {self.X.rows} rows but y or the weights have {wrong[0]}")
        gaps = {
            name: labels[name].codes < 0 if name in labels else np.isnan(self.X.column(place))
            for place, name in enumerate(self.X.names or default_names(self.X.width))
            if name not in unread
        }
        return {
            name: gap
            for name, gap in (gaps | {"": np.asarray(np.isnan(others).any(axis=0))}).items()
            if gap.any()
        }

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        """Some of the rows, by their positions."""
        whole = self.X

        def given(index: int) -> Any:
            values = whole.given(index)
            try:
                return (
                    as_vector(values, "")[rows]
                    if np.asarray(values).dtype.kind != "b"
                    else np.asarray(values)[rows]
                )
            except (ValueError, TypeError):
                return Labels.of(values).texts()[rows]

        target, weights, sigma = (
            as_vector(values, "y")[rows] if np.ndim(values) else values
            for values in (flattened(self.y), self.weights, self.sigma)
        )
        return Rows(replace(whole, rows=len(rows), given=given, row_major=None), target, weights, sigma)


def complete_rows(gaps: Mapping[str, NDArray[np.bool_]], y: Any) -> NDArray[np.intp]:
    """The rows without any of these gaps. What is dropped is logged, unless `y`'s file has said so."""
    lacking = np.any(list(gaps.values()), axis=0)
    counts = ", ".join(
        f"{gap.sum():,} in {repr(name) if name else 'the target or weights'}" for name, gap in gaps.items()
    )
    if lacking.all():
        raise ValueError(f"every row has a missing value ({counts})")
    if f"dropped {lacking.sum():,} of" not in source_of(y):
        logging.getLogger("eqsift").warning(
            "dropped %s of %s rows with missing values (%s)",
            f"{lacking.sum():,}",
            f"{len(lacking):,}",
            counts,
        )
    return np.flatnonzero(~lacking)


def check_labelled(labels: Mapping[str, Labels]) -> None:
    """Refuse a gap in a category."""
    for name, own in labels.items():
        if (is_gap := own.codes < 0).any():
            raise ValueError(f"column {name!r} has no label in row {is_gap.argmax()}{GAP_ADVICE}")
