"""`eqsift fit`: find a formula for one column of a file."""

import json
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from eqsift.cli._knowledge_options import knowledge_options, take_units
from eqsift.cli._model_options import check_outputs, member_option
from eqsift.cli._output import as_dict, as_text
from eqsift.cli._search_options import search_options
from eqsift.cli._table_options import number_or_name, table_options

if TYPE_CHECKING:
    from eqsift.tables import Table

_INTERRUPTED = 130


# An option that `fit` does not name as an argument goes to the estimator as it is.
@click.command()
@click.argument("file")
@click.option(
    "--target", "targets", metavar="COLUMN", multiple=True, help="What to explain. Default: the last."
)
@click.option("--input", "inputs", metavar="COLUMN", multiple=True, help="Use only these columns; repeat it.")
@click.option("--weights", metavar="COLUMN", help="The column that holds each row's weight.")
@click.option("--sigma", metavar="COLUMN", help="The column of each row's error bar, or one number for all.")
@click.option("--loss", metavar="NAME", help="squared, absolute, huber, relative, poisson, or a formula.")
@click.option("--validation", metavar="FILE", help="Rank and pick formulas on this file's rows.")
@click.option("--errors", is_flag=True, help="Show the constants' standard errors.")
@member_option
@search_options
@knowledge_options
@click.option("--fitness", metavar="NAME", help="coevolved, exact, static, dynamic or inherited.")
@click.option("--layering/--no-layering", default=None, help="Promote survivors to more rows.")
@click.option("--islands", type=int, metavar="N", help="Populations that evolve side by side.")
@click.option("--preset", metavar="NAME", help="schmidt-lipson: the algorithm of that paper, unchanged.")
@click.option("--checkpoint", metavar="FILE", help="Save the search here, and resume from it if it exists.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the islands on this Dask cluster.")
@click.option("--out", metavar="FILE", help="Save the model as JSON, for predict and export.")
@click.option("--report", metavar="FILE", help="Write an HTML page of the result, with up to 2,000 rows.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@table_options
def fit(
    file: str,
    targets: tuple[str, ...],
    inputs: tuple[str, ...],
    weights: str | None,
    sigma: str | None,
    validation: str | None,
    errors: bool,
    member: int | None,
    scheduler: str | None,
    out: str | None,
    report: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Find a formula for one column of FILE from the others. FILE may be - for standard input."""
    from eqsift.estimators.model import FormulaModel
    from eqsift.system.extras import require

    check_outputs([out, report], [file, validation, options["checkpoint"]])
    if len(targets) > 1 and (report or member is not None):
        raise ValueError(f"--{'report' if report else 'member'} takes one --target")
    bars = number_or_name(sigma)
    table, X, y, (sample_weight, row_bars) = _read(file, targets, inputs, [weights, bars], reading)
    units = take_units(options, table.units, X, list(y))
    held_out = None
    if validation is not None:
        _, rows, answers, (row_weights,) = _read(validation, tuple(y), tuple(X), [bars or weights], reading)
        held_out = rows, _one_or_all(answers), row_weights
    options["target_unit"] = units if len(y) > 1 else units[0]
    model = FormulaModel(**options)
    with ExitStack() as stack:
        if scheduler is not None:
            model.client = stack.enter_context(require("distributed", "dask").Client(scheduler))
        try:
            model.fit(X, _one_or_all(y), sample_weight, sigma=row_bars, validation=held_out)
        except KeyboardInterrupt:
            if not hasattr(model, "aliases_"):
                raise
    models = model._parts
    # A member that is not there must not cost the search, so it is refused after all is written.
    is_there = member is None or -len(model.front_) <= member < len(model.front_)
    if member is not None and is_there:
        model.choose(member)
    # Whoever names constants, units or errors wants to see them.
    asked = ("template", "constants", "units", "validation_fraction")
    errors = errors or bool(sigma or validation) or any(options[name] for name in asked)
    for each, target in zip(models, y, strict=False):
        each.target_name_ = target
    if as_json:
        results = [as_dict(each) for each in models]
        click.echo(json.dumps({"targets": results} if len(y) > 1 else results[0], indent=2))
    else:
        click.echo("\n\n".join(as_text(each, errors, table.lines) for each in models))
    if out is not None:
        model.save(out)
    if report is not None:
        model.report(report)
    if member is not None and not is_there:
        model.choose(member)
    if models[-1].stop_reason_ == "interrupted":
        raise SystemExit(_INTERRUPTED)


def _one_or_all(columns: dict[str, Any]) -> Any:
    return columns if len(columns) > 1 else next(iter(columns.values()))


def _read(
    file: str,
    targets: tuple[str, ...],
    inputs: tuple[str, ...],
    extras: list[str | float | None],
    reading: dict[str, Any],
) -> tuple["Table", dict[str, Any], dict[str, Any], list[Any]]:
    """The table, its inputs, its targets, and the columns named in `extras`, which are neither."""
    from eqsift.tables import read_table

    named = [name for name in (*inputs, *extras) if isinstance(name, str)]
    table = read_table(file, columns=[*named, *(targets or [...])] if inputs else None, **reading)
    taken = [table.name_of(name) for name in named]
    if not (last := targets or [name for name in table.columns if name not in taken][-1:]):
        raise ValueError("no column of numbers is left to be the target")
    y = {table.name_of(name): table.target(name) for name in last}
    chosen = [name for name in taken[: len(inputs)] if name not in y]
    X = {name: table.text[name] if name in table.dates else table.numbers_in(name) for name in chosen}
    X = X or table.inputs([*y, *taken])
    return table, X, y, [table.numbers_in(extra) if isinstance(extra, str) else extra for extra in extras]
