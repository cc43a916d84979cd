"""`eqsift predict`: a saved model's value on each row of a file."""

import csv
import io
from typing import TYPE_CHECKING, Any

import click

from eqsift.cli._model_options import check_outputs, load_model, member_option
from eqsift.cli._table_options import table_options

if TYPE_CHECKING:
    from eqsift._inputs import Floats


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
    from eqsift.tables.inputs import read_inputs

    check_outputs([out], [model, file])
    fitted = load_model(model, member)
    formula = fitted.formula_
    inputs, lines = read_inputs(
        file, formula.names, formula.variables, hasattr(fitted, "feature_names_in_"), reading
    )
    values = formula(inputs or {"": np.zeros(len(lines))})
    if (undefined := ~np.isfinite(values)).any():
        click.echo(
            f"{file}: {undefined.sum():,} of {len(lines):,} rows have no finite prediction, since an input "
            f"is missing or the formula is not defined there; first on line {lines[undefined.argmax()]}",
            err=True,
        )
    columns = {f"predicted_{fitted.target_name_}": values}
    if interval is not None:
        reach = fitted._reach(as_columns(inputs or {"": values}), values, interval, noise=True, sigma=None)
        columns |= {"lower": values - reach, "upper": values + reach}
    content = as_csv(columns)
    if out is None:
        click.echo(content, nl=False)
    else:
        write_atomically(out, content)


def as_csv(columns: "dict[str, Floats]") -> bytes:
    """The columns under their names."""
    import pyarrow as pa
    import pyarrow.csv

    header, body = io.StringIO(), io.BytesIO()
    csv.writer(header, lineterminator="\n").writerow(columns)
    pyarrow.csv.write_csv(pa.table(columns), body, pyarrow.csv.WriteOptions(include_header=False))
    return header.getvalue().encode() + body.getvalue()
