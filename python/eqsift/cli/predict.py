"""`eqsift predict`: a saved model's value on each row of a file."""

from typing import TYPE_CHECKING, Any

import click

from eqsift.cli._model_options import check_outputs, member_option, parts_of
from eqsift.cli._output import as_csv
from eqsift.cli._table_options import number_or_name, table_options

if TYPE_CHECKING:
    from eqsift.estimators.model import FormulaModel


@click.command()
@click.argument("model")
@click.argument("file")
@member_option
@click.option("--out", metavar="FILE", help="Write here instead of to standard output.")
@click.option(
    "--interval", type=float, metavar="LEVEL", help="Add the ends of a prediction interval, as in 0.95."
)
@click.option("--sigma", metavar="COLUMN", help="For the interval: the new rows' error bars, or one number.")
@click.option("--inverse", is_flag=True, help="Read the target from FILE, and find the one input.")
@table_options
def predict(
    model: str,
    file: str,
    member: int | None,
    out: str | None,
    interval: float | None,
    sigma: str | None,
    inverse: bool,
    reading: dict[str, Any],
) -> None:
    """Write FILE as CSV, with a saved MODEL's prediction for each row. FILE may be - for standard input."""
    import numpy as np

    from eqsift.columns.units import error_bars_in
    from eqsift.estimators.model import FormulaModel
    from eqsift.loading import load_as
    from eqsift.results.extrapolation import extrapolations
    from eqsift.system.files import write_atomically
    from eqsift.tables.inputs import read_inputs

    check_outputs([out], [model, file])
    fitted, bars = load_as(FormulaModel, model), number_or_name(sigma)
    is_classifier = hasattr(fitted, "classes_")
    parts = parts_of(fitted, member)
    if is_classifier and (interval is not None or inverse):
        raise ValueError("--interval and --inverse do not apply to a classifier, which gives probabilities")
    if sigma is not None and interval is None:
        raise ValueError("--sigma needs --interval")
    if inverse and len(parts) > 1:
        raise ValueError("--inverse needs a model of one target")
    categories = {name for part in parts for name in part.formula_.levels}
    read = {name for part in parts for name in part.formula_.variables} | categories
    names = [parts[0].target_name_] if inverse else list(fitted.aliases_)
    needed = [name for name in names if inverse or name in read]
    extras = [bars] if isinstance(bars, str) else []
    are_named = inverse or hasattr(fitted, "feature_names_in_")
    new = read_inputs(
        file, names + extras, needed + extras, are_named, fitted.column_units_, reading, categories
    )
    row_bars: Any = bars
    if isinstance(bars, str):
        target_unit = fitted.column_units_.get(parts[0].target_name_)
        row_bars = error_bars_in(new.inputs[bars], bars, new.units.get(bars), target_unit)
    cause = "an input is missing or the formula is not defined there"
    if is_classifier:
        columns = _classified(fitted, new.inputs, len(new.lines))
    elif inverse:
        columns = _inverted(parts[0], new.inputs[names[0]], interval, row_bars)
        cause = "the reading is missing, or the formula does not give it just once near the fitted range"
    else:
        columns = _predicted(parts, new.inputs or {"": np.zeros(len(new.lines))}, interval, row_bars)
    numbers = [values for name, values in columns.items() if name.startswith(("predicted", "probability"))]
    undefined = ~np.isfinite([values for values in numbers if values.dtype == np.float64]).all(axis=0)
    if undefined.any():
        click.echo(
            f"{file}: {undefined.sum():,} of {len(new.lines):,} rows have no finite prediction, "
            f"since {cause}; first on line {new.lines[undefined.argmax()]}",
            err=True,
        )
    ranges = {} if inverse else {name: ends for part in parts for name, ends in part.ranges_.items()}
    for note in extrapolations(ranges, new.inputs):
        click.echo(f"{file}: {note}", err=True)
    content = as_csv(_joined(file, new.columns, columns))
    if out is None:
        click.echo(content, nl=False)
    else:
        write_atomically(out, content)


def _joined(file: str, given: dict[str, Any], added: dict[str, Any]) -> dict[str, Any]:
    """The file's columns and then ours, which get a number where the file has their name."""
    joined = dict(given)
    for name, values in added.items():
        free, number = name, 1
        while free in joined or (free != name and free in added):
            number += 1
            free = f"{name}_{number}"
        if free != name:
            click.echo(f"{file}: it has a column {name!r}, so the new one is {free!r}", err=True)
        joined[free] = values
    return joined


def _predicted(
    parts: "list[FormulaModel]", inputs: dict[str, Any], level: float | None, sigma: Any
) -> dict[str, Any]:
    from eqsift.columns.inputs import as_columns
    from eqsift.results.intervals import interval

    columns = {}
    for part in parts:
        values = columns[f"predicted_{part.target_name_}"] = part.formula_(inputs)
        if level is not None:
            lower, upper = interval(part, as_columns(inputs), values, level, noise=True, sigma=sigma)
            whose = f"_{part.target_name_}" * (len(parts) > 1)
            columns |= {f"lower{whose}": lower, f"upper{whose}": upper}
    return columns


def _inverted(model: "FormulaModel", readings: Any, level: float | None, sigma: Any) -> dict[str, Any]:
    values, lower, upper = model.predict_inverse(readings, level, sigma=sigma)
    ends = {} if level is None else {"lower": lower, "upper": upper}
    return {f"predicted_{model.formula_.variables[0]}": values} | ends


def _classified(model: Any, inputs: dict[str, Any], rows: int) -> dict[str, Any]:
    """The class and the probabilities on each row, or none where an input is missing."""
    import numpy as np

    for formula in model.formulas_:
        formula._limits = ()  # the command gives its own notice
    is_whole = ~np.isnan([np.zeros(rows), *inputs.values()]).any(axis=0)
    filled = {name: np.where(is_whole, inputs.get(name, 0.0), 0.0) for name in model.aliases_}
    labels = np.where(is_whole, model.predict(filled).astype(str), "")
    shares = np.where(is_whole, model.predict_proba(filled).T, np.nan)
    named = {f"probability_{label}": share for label, share in zip(model.classes_, shares, strict=True)}
    return {"predicted_class": labels} | named
