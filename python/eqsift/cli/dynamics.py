"""`eqsift dynamics`: differential equations from files of time series."""

import json
import math
from typing import TYPE_CHECKING, Any

import click

from eqsift.cli._ending import searched
from eqsift.cli._knowledge_options import _pairs, knowledge_options, take_units
from eqsift.cli._model_options import check_outputs
from eqsift.cli._output import as_csv, as_dict
from eqsift.cli._search_options import search_options
from eqsift.cli._table_options import table_options

if TYPE_CHECKING:
    from eqsift.columns.inputs import Floats
    from eqsift.estimators.model import FormulaModel

_MOST_STEPS = 100_000


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--time-column", metavar="COLUMN", help="The column of times. Default: the first.")
@click.option(
    "--input",
    "inputs",
    metavar="COLUMN",
    multiple=True,
    help="A column that drives the system, or the times.",
)
@click.option("--order", type=click.IntRange(1, 2), default=1, help="2 finds accelerations from positions.")
@click.option(
    "--equation", "equations", metavar="NAME=FORM", multiple=True, help="A known rate, as in 'x=a*x - b*x*y'."
)
@search_options
@knowledge_options
@click.option(
    "--simulate", metavar="FILE", help="Write CSV of the equations' run from the first file's start."
)
@click.option("--until", type=float, metavar="TIME", help="When that run ends. Default: with the file.")
@click.option(
    "--start", metavar="NAME=VALUE", multiple=True, help="Start that run from another value; repeat it."
)
@click.option("--out", metavar="FILE", help="Save the model as JSON, for predict, export and eqsift.load.")
@click.option("--report", metavar="FILE", help="Write an HTML page of the result, with its measurements.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@table_options
def dynamics(
    files: tuple[str, ...],
    time_column: str | None,
    inputs: tuple[str, ...],
    equations: tuple[str, ...],
    simulate: str | None,
    until: float | None,
    start: tuple[str, ...],
    out: str | None,
    report: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Find dx/dt for each column of FILES, which hold one run of the system each."""
    import numpy as np

    from eqsift.columns.names import match_name, short_name
    from eqsift.dynamics import Dynamics
    from eqsift.dynamics.knowledge import Knowledge
    from eqsift.results.plain import as_plain
    from eqsift.search.options import seed_of
    from eqsift.system.files import write_atomically
    from eqsift.tables import read_table
    from eqsift.tables.series import timed

    if simulate is None and (start or until is not None):
        raise ValueError("--until and --start need --simulate FILE")
    if equations and options["template"] is not None:
        raise ValueError("give --template for all variables, or --equation for each, but not both")
    if equations:
        options["template"] = _pairs(equations, "--equation", "'x=a*x - b*x*y'", str)
    check_outputs([simulate, out, report], list(files))
    # Variables may have gaps at different times, so only a row without a time is of no use.
    first, *others = (read_table(file, **reading, drop_missing=False) for file in files)
    clock, tables = timed([first, *(table.like(first) for table in others)], time_column)
    tables = [table.rows(np.flatnonzero(~np.isnan(table[clock]))) for table in tables]
    driving = [
        clock if name in (time_column, short_name(clock)) else tables[0].name_of(name) for name in inputs
    ]
    times, states = [table.target(clock) for table in tables], [t.inputs([clock, *driving]) for t in tables]
    given = [table.inputs([], driving) for table in tables] if driving else None
    names = states[0].column_names
    [time_unit] = take_units(options, tables[0].units, names + driving, [clock])
    if options["units"] is not None and clock in driving:
        options["units"][clock] = time_unit
    options["random_state"] = seed_of(options.get("random_state"))  # one seed repeats every search
    model = Dynamics(**options)
    known = Knowledge(model, names, driving, time_unit).states
    changed = {
        match_name(name, known): value for name, value in _pairs(start, "--start", "x=5", float).items()
    }
    if until is not None and set(driving) - {clock}:
        raise ValueError("--until cannot go with --input, as the inputs are known only at the file's times")
    schedule = _schedule(times[0], until)

    def result() -> str:
        fronts = list(zip(model.estimators_, model.misfits_, strict=True))
        if as_json:
            results = [as_dict(each) | {"misfits": as_plain(misfits)} for each, misfits in fronts]
            own = {
                name: getattr(model, f"{name}_")
                for name in ("forms", "constants", "standard_errors", "starts")
            }
            return json.dumps({"targets": results, **as_plain(own)}, indent=2)
        ending = f"{model.fit_time_:.2f} s; seed {options['random_state']}"
        return "\n\n".join([*(_front_text(*front) for front in fronts[-len(names) :]), str(model), ending])

    with searched(model, lambda: model.fit(times, states, inputs=given, time_unit=time_unit), result):
        if out is not None:
            model.save(out)
        if report is not None:
            model.report(report)
        if simulate is not None:
            drive = {name: values for name, values in model._runs[0].inputs.items() if name != clock}
            path = model.simulate(model.start_ | changed, schedule, inputs=drive or None)
            write_atomically(
                simulate, as_csv({clock: schedule, **dict(zip(model.names_, path.T, strict=True))})
            )


def _schedule(times: "Floats", until: float | None) -> "Floats":
    """The times to simulate: those measured or, up to `until`, even ones at about their usual spacing."""
    import numpy as np

    times = np.unique(times)
    if until is None or len(times) < 2:
        return times
    if not times[0] < until < math.inf:
        raise ValueError(f"--until must be after the first time, {times[0]:.12g}")
    steps = np.clip((until - times[0]) / np.median(np.diff(times)), 1, _MOST_STEPS)
    return np.linspace(times[0], until, round(steps) + 1)


def _front_text(model: "FormulaModel", misfits: list[float]) -> str:
    """The front's table, with each member's misfit."""
    cells = ["misfit", *(f"{misfit:.3g}" for misfit in misfits)]
    rows = [f"{cell:>8} {row}" for cell, row in zip(cells, str(model.front_).splitlines(), strict=True)]
    return "\n".join([model.target_name_, *rows])
