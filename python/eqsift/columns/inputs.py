"""Users' arrays, data frames and mappings, seen as float64 columns without copying the whole."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift.columns.names import check_distinct, default_names, match_name, same_column, unit_in
from eqsift.columns.stamps import Clock, are_stamps, counted
from eqsift.columns.units import converted, units_as_text

Floats = NDArray[np.float64]
UNIT_KEY = b"unit"
"""Where an Arrow field's metadata hold its unit."""


@dataclass(frozen=True)
class Columns:
    """A table whose columns are converted one at a time, when they are asked for."""

    names: list[str] | None
    """None for an array."""
    rows: int
    width: int
    given: Callable[[int], Any]
    """A column as the user holds it."""
    row_major: Floats | None = None
    """The whole table, if the engine can read it in place."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By name, the units that came with the table."""

    def unit(self, name: str) -> str | None:
        """A column's unit, which may stand in its name."""
        return None if Clock.named(name) else self.units.get(name) or unit_in(name)

    def in_units(self, wanted: Mapping[str, str], fitted: Sequence[str]) -> "Columns":
        """With the columns that are `wanted` in another unit converted, and under their `fitted` names."""
        if not (self.names and wanted):
            return self
        names, changes = list(self.names), {}
        for name, unit in wanted.items():
            own = same_column(name, self.names, fitted)
            if own is not None and self.unit(own) and (own != name or self.unit(own) != unit):
                place = self.names.index(own)
                names[place], changes[place] = name, (own, self.unit(own), unit)

        @functools.cache
        def changed(index: int) -> Floats:
            return converted(self.column(index), *changes[index])

        def given(index: int) -> Any:
            return changed(index) if index in changes else self.given(index)

        units = {**self.units, **{names[place]: wanted[names[place]] for place in changes}}
        return Columns(names, self.rows, self.width, given, units=units) if changes else self

    def column(self, index: int) -> Floats:
        """The numbers of the column at a position."""
        return as_vector(self.given(index), f"column {self.names[index] if self.names else f'x{index}'!r}")

    def find(self, name: str, alias: str, position: int) -> Floats:
        """The numbers of a fitted input: by its name or alias, or by its position if there are no names."""
        if self.names is None:
            return self.column(position)
        clock = Clock.named(name)
        for spelling in (name, alias):
            if spelling in self.names:
                place = self.names.index(spelling)
                if clock and are_stamps(self.given(place)):
                    return clock.elapsed(self.given(place))
                return self.column(place)
        if clock and clock.column in self.names:
            return clock.elapsed(self.given(self.names.index(clock.column)))
        offered = ", ".join(map(repr, self.names[:20]))
        raise ValueError(f"X has no column {clock.column if clock else name!r}; its columns are {offered}")

    def with_elapsed_times(self) -> "Columns":
        """With each named column of dates as the time since its earliest, under a name that says so."""
        dated = [index for index in range(len(self.names or ())) if are_stamps(self.given(index))]
        if not (self.names and dated):
            return self
        names, times = list(self.names), {}
        for index in dated:
            names[index], [times[index]] = counted(names[index], [self.given(index)])
        return replace(self, names=names, given=lambda i: times[i] if i in times else self.given(i))

    def without(self, places: Sequence[int]) -> "Columns":
        """With some columns left out. An array's become zeros, so that the others keep their positions."""
        if self.names is None:
            zeros = np.zeros(self.rows)
            return Columns(None, self.rows, self.width, lambda i: zeros if i in places else self.given(i))
        kept = [index for index in range(self.width) if index not in places]
        return replace(
            self, names=[self.names[i] for i in kept], width=len(kept), given=lambda i: self.given(kept[i])
        )


def as_columns(X: Any) -> Columns:
    """View a 2-D array, a data frame, or a mapping from names to columns."""
    if isinstance(X, Columns):
        return X
    if type(X) is np.ndarray and X.ndim == 2 and X.size:
        return _from_array(X)
    if isinstance(X, np.ndarray) and X.dtype.names:
        return _from_mapping({name: X[name] for name in X.dtype.names})
    if isinstance(X, Mapping):
        return _from_mapping(X)

    import narwhals.stable.v2 as nw

    if nw.dependencies.is_into_dataframe(X):
        return _from_frame(X)
    if nw.dependencies.is_polars_lazyframe(X):
        raise TypeError("X is a lazy frame; call its collect() first")
    if hasattr(X, "columns"):
        units = getattr(X, "units", None)
        return replace(
            _from_mapping({name: X[name] for name in [*X.columns, *getattr(X, "categories", ())]}),
            units=units if isinstance(units, dict) else {},
        )

    from sklearn.utils import check_array

    # scikit-learn words the refusal of sparse, empty and 1-D input as its users expect.
    array = check_array(_unmask(X), dtype=None, ensure_all_finite=False, input_name="X")
    # One word in a list of rows turns every column into text, which would hide where it is.
    return _from_array(np.array(X, dtype=object) if array.dtype.kind == "U" else array)


def is_one_column(X: Any) -> bool:
    """Whether `X` is one value or a plain sequence of them, and not a table."""
    if isinstance(X, Mapping | Columns) or hasattr(X, "columns"):
        return False
    return np.ndim(X) < 2 and not getattr(getattr(X, "dtype", None), "names", None)


def as_vector(values: Any, label: str) -> Floats:
    """One contiguous float64 column, with NaN for missing values. `label` names it in a refusal."""
    if not isinstance(values, np.ndarray):
        values = _from_series(values, label)
    array = np.asarray(_unmask(values))
    if array.ndim != 1:
        raise ValueError(f"{label} must be one-dimensional, but has shape {array.shape}")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {label} holds complex numbers")
    if array.dtype.kind not in "fiubO":
        raise _not_numbers(label, "text" if array.dtype.kind in "UST" else array.dtype)
    try:
        return np.require(array, np.float64, ["C", "A"])
    except ValueError as error:
        raise _not_numbers(label, f"text ({error})") from None
    except TypeError as error:
        raise TypeError(f"{label}: {error}") from None


def named_or_given(table: Columns, values: Any) -> Any:
    """The column that `values` names, or else `values` themselves."""
    if not isinstance(values, str):
        return values
    names = table.names or default_names(table.width)
    return table.column(names.index(match_name(values, names)))


def one_or_each(values: Any, rows: int, label: str) -> Floats:
    """A number for each of `rows` rows, from as many or from one for all."""
    vector = as_vector(np.full(rows, values) if np.ndim(values) == 0 else values, label)
    if len(vector) != rows:
        raise ValueError(f"{label} has {len(vector)} rows but the data have {rows}")
    return vector


def _not_numbers(label: str, kind: object) -> ValueError:
    return ValueError(f"{label} holds {kind}, not numbers; convert it or leave it out")


def _unmask(values: Any) -> Any:
    return np.ma.filled(values.astype(np.float64), np.nan) if np.ma.isMaskedArray(values) else values


def _from_series(values: Any, label: str) -> Any:
    import narwhals.stable.v2 as nw

    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return values
    if series.dtype.is_numeric() or series.dtype == nw.Boolean:
        return (series if series.dtype == nw.Float64 else series.cast(nw.Float64)).to_numpy()
    if series.dtype in (nw.Object, nw.Unknown):
        return series.to_numpy()
    raise _not_numbers(label, "text" if series.dtype == nw.String else f"{series.dtype} values")


def _from_array(array: NDArray[Any]) -> Columns:
    rows, width = array.shape
    in_place = array.dtype == np.float64 and array.flags.c_contiguous and array.flags.aligned
    return Columns(None, rows, width, lambda i: array[:, i], array if in_place else None)


def _from_frame(native: Any) -> Columns:
    import narwhals.stable.v2 as nw

    if nw.dependencies.is_pandas_like_dataframe(native):
        check_distinct([str(label) for label in native.columns])
    frame = nw.from_native(native, eager_only=True)
    labels = frame.columns
    # As in scikit-learn, a frame whose columns are only numbered counts as an array.
    names = [str(label) for label in labels] if any(isinstance(label, str) for label in labels) else None
    columns = Columns(names, len(frame), len(labels), lambda i: frame.get_column(labels[i]).to_native())
    units: Any
    if nw.dependencies.is_pyarrow_table(native):
        units = {each.name: (each.metadata or {}).get(UNIT_KEY, b"").decode() for each in native.schema}
    else:
        units = getattr(native, "attrs", {}).get("units")
    return replace(columns, units=units) if isinstance(units, dict) else columns


def _from_mapping(mapping: Mapping[Any, Any]) -> Columns:
    names = [str(name) for name in mapping]
    check_distinct(names)
    quantities = {str(name): value for name, value in mapping.items() if hasattr(value, "dimensionality")}
    values = [value.magnitude if str(name) in quantities else value for name, value in mapping.items()]
    lengths = {name: len(value) for name, value in zip(names, values, strict=True) if np.ndim(value)}
    rows = max(lengths.values(), default=1)
    for name, length in lengths.items():
        if length != rows:
            raise ValueError(f"column {name!r} has {length} rows, but another has {rows}")

    def given(index: int) -> Any:
        return values[index] if names[index] in lengths else np.full(rows, values[index])

    return Columns(names, rows, len(names), given, units=units_as_text(quantities))
