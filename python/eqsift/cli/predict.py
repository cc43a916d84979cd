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
@table_options
def predict(model: str, file: str, member: int | None, out: str | None, reading: dict[str, Any]) -> None:
    """Write CSV with a saved MODEL's prediction for each row of FILE, which may be - for standard input."""
    import numpy as np

    from eqsift._files import write_atomically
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
    content = _as_csv({f"predicted_{fitted.target_name_}": values})
    if out is None:
        click.echo(content, nl=False)
    else:
        write_atomically(out, content)


def _as_csv(columns: "dict[str, Floats]") -> bytes:
    import pyarrow as pa
    import pyarrow.csv

    header, body = io.StringIO(), io.BytesIO()
    csv.writer(header, lineterminator="\n").writerow(columns)
    pyarrow.csv.write_csv(pa.table(columns), body, pyarrow.csv.WriteOptions(include_header=False))
    return header.getvalue().encode() + body.getvalue()
