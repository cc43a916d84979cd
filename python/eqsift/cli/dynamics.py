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
@search_options
@knowledge_options
@click.option(
    "--simulate", metavar="FILE", help="Write CSV of the equations' run from the first file's first row."
)
@click.option("--until", type=float, metavar="TIME", help="When that run ends. Default: with the file.")
@click.option(
    "--start", metavar="NAME=VALUE", multiple=True, help="Start that run from another value; repeat it."
)
@click.option("--out", metavar="FILE", help="Save the model as JSON, for predict, export and eqsift.load.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@table_options
def dynamics(
    files: tuple[str, ...],
    time_column: str | None,
    simulate: str | None,
    until: float | None,
    start: tuple[str, ...],
    out: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Find dx/dt for each column of FILES, which hold one run of the system each."""
    from eqsift.columns.names import match_name
    from eqsift.dynamics import Dynamics
    from eqsift.results.plain import as_plain
    from eqsift.search.options import seed_of
    from eqsift.system.files import write_atomically
    from eqsift.tables import read_table
    from eqsift.tables.series import timed

    if simulate is None and (start or until is not None):
        raise ValueError("--until and --start need --simulate FILE")
    check_outputs([simulate, out], list(files))
    first, *others = (read_table(file, **reading) for file in files)
    clock, tables = timed([first, *(table.like(first) for table in others)], time_column)
    states, times = zip(*(table.split(clock) for table in tables), strict=True)
    [time_unit] = take_units(options, tables[0].units, states[0].column_names, [clock])
    names = states[0].column_names
    state = {name: tables[0][name][times[0].argmin()] for name in names}
    state |= {
        match_name(name, names): value for name, value in _pairs(start, "--start", "x=5", float).items()
    }
    schedule = _schedule(times[0], until)
    options["random_state"] = seed_of(options.get("random_state"))  # one seed repeats every search
    model = Dynamics(**options)

    def result() -> str:
        equations = list(zip(model.estimators_, model.misfits_, strict=True))
        if as_json:
            results = [as_dict(each) | {"misfits": as_plain(misfits)} for each, misfits in equations]
            return json.dumps({"targets": results}, indent=2)
        ending = f"{model.fit_time_:.2f} s; seed {options['random_state']}"
        return "\n\n".join([*(_front_text(*equation) for equation in equations), str(model), ending])

    with searched(model, lambda: model.fit(times, states, time_unit=time_unit), result):
        if out is not None:
            model.save(out)
        if simulate is not None:
            path = model.simulate(state, schedule)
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
