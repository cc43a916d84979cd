"""`eqsift predict`: a saved model's value on each row of a file."""

import csv
import io
import re
from typing import Any

import click

from eqsift.cli._model_options import check_outputs, member_option, parts_of
from eqsift.cli._table_options import table_options


@click.command()
@click.argument("model")
@click.argument("file")
@member_option
@click.option("--out", metavar="FILE", help="Write here instead of to standard output.")
@click.option(
    "--interval", type=float, metavar="LEVEL", help="Add the ends of a prediction interval, as in 0.95."
)
@table_options
def predict(
    model: str,
    file: str,
    member: int | None,
    out: str | None,
    interval: float | None,
    reading: dict[str, Any],
) -> None:
    """Write CSV with a saved MODEL's prediction for each row of FILE, which may be - for standard input."""
    import numpy as np

    from eqsift._files import write_atomically
    from eqsift._inputs import as_columns
    from eqsift.classifier import SymbolicClassifier
    from eqsift.saving import load
    from eqsift.tables.inputs import read_inputs

    check_outputs([out], [model, file])
    fitted = load(model)
    parts = parts_of(fitted, member)
    names = list(fitted.aliases_)
    read = {name for part in parts for name in part.formula_.variables}
    needed = [name for name in names if name in read]
    new = read_inputs(file, names, needed, hasattr(fitted, "feature_names_in_"), reading)
    inputs, lines = new.inputs, new.lines
    if isinstance(fitted, SymbolicClassifier):
        if interval is not None:
            raise ValueError("--interval does not apply to a classifier, which gives probabilities")
        columns = _classified(fitted, inputs, len(lines))
    else:
        rows = inputs or {"": np.zeros(len(lines))}
        columns = {}
        for part in parts:
            values = columns[f"predicted_{part.target_name_}"] = part.formula_(rows)
            if interval is not None:
                reach = part._reach(as_columns(rows), values, interval, noise=True, sigma=None)
                whose = f"_{part.target_name_}" * (len(parts) > 1)
                columns |= {f"lower{whose}": values - reach, f"upper{whose}": values + reach}
    numbers = [values for values in columns.values() if values.dtype == np.float64]
    if (undefined := ~np.isfinite(numbers).all(axis=0)).any():
        click.echo(
            f"{file}: {undefined.sum():,} of {len(lines):,} rows have no finite prediction, since an input "
            f"is missing or the formula is not defined there; first on line {lines[undefined.argmax()]}",
            err=True,
        )
    content = as_csv(columns)
    if out is None:
        click.echo(content, nl=False)
    else:
        write_atomically(out, content)


def _classified(model: Any, inputs: dict[str, Any], rows: int) -> dict[str, Any]:
    """The class and the probabilities on each row, or none where an input is missing."""
    import numpy as np

    is_whole = ~np.isnan([np.zeros(rows), *inputs.values()]).any(axis=0)
    filled = {name: np.where(is_whole, inputs.get(name, 0.0), 0.0) for name in model.aliases_}
    # A spreadsheet would run a label that looks like a formula.
    texts = {label: re.sub(r"^(?=[=@]|[-+].*[(!|])", "'", str(label)) for label in model.classes_}
    labels = np.where(is_whole, [texts[label] for label in model.predict(filled)], "")
    shares = np.where(is_whole, model.predict_proba(filled).T, np.nan)
    named = {f"probability_{label}": share for label, share in zip(model.classes_, shares, strict=True)}
    return {"predicted_class": labels} | named


def as_csv(columns: dict[str, Any]) -> bytes:
    """The columns under their names."""
    import pyarrow as pa
    import pyarrow.csv

    header, body = io.StringIO(), io.BytesIO()
    csv.writer(header, lineterminator="\n").writerow(columns)
    pyarrow.csv.write_csv(pa.table(columns), body, pyarrow.csv.WriteOptions(include_header=False))
    return header.getvalue().encode() + body.getvalue()
