"""`eqsift dynamics`: differential equations from files of time series."""

import json
from typing import Any

import click

from eqsift.cli._knowledge_options import knowledge_options, take_units
from eqsift.cli._model_options import check_outputs
from eqsift.cli._search_options import search_options
from eqsift.cli._table_options import table_options
from eqsift.cli.fit import as_dict
from eqsift.cli.predict import as_csv


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--time-column", metavar="COLUMN", help="The column of times. Default: the first.")
@search_options
@knowledge_options
@click.option(
    "--simulate", metavar="FILE", help="Write CSV of the equations' run from the first file's first row."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@table_options
def dynamics(
    files: tuple[str, ...],
    time_column: str | None,
    simulate: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Find dx/dt for each column of FILES, which hold one run of the system each."""
    from eqsift._files import write_atomically
    from eqsift.dynamics import Dynamics
    from eqsift.tables import read_table
    from eqsift.tables.series import timed

    check_outputs([simulate], list(files))
    clock, tables = timed([read_table(file, **reading) for file in files], time_column)
    states, times = zip(*(table.split(clock) for table in tables), strict=True)
    [time_unit] = take_units(options, tables[0].units, states[0].column_names, [clock])
    model = Dynamics(**options).fit(times, states, time_unit=time_unit)
    results = {"targets": [as_dict(each) for each in model.estimators_]}
    click.echo(json.dumps(results, indent=2) if as_json else str(model))
    if simulate is not None:
        order = times[0].argsort()
        path = model.simulate({name: tables[0][name][order[0]] for name in model.names_}, times[0][order])
        write_atomically(
            simulate, as_csv({clock: times[0][order], **dict(zip(model.names_, path.T, strict=True))})
        )
