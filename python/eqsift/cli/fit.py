"""`eqsift fit`: find a formula for one column of a file."""

import json
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

from eqsift.cli._ending import searched
from eqsift.cli._knowledge_options import _pairs, knowledge_options, take_units
from eqsift.cli._model_options import check_outputs, member_option
from eqsift.cli._output import as_dict, as_text
from eqsift.cli._search_options import search_options
from eqsift.cli._table_options import category_options, number_or_name, table_options

if TYPE_CHECKING:
    from eqsift.tables import Table


# An option that `fit` does not name as an argument goes to the estimator as it is.
@click.command()
@click.argument("file")
@click.option(
    "--target", "targets", metavar="COLUMN", multiple=True, help="What to explain. Default: the last."
)
@click.option("--input", "inputs", metavar="COLUMN", multiple=True, help="Use only these columns; repeat it.")
@category_options
@click.option("--weights", metavar="COLUMN", help="The column that holds each row's weight.")
@click.option("--sigma", metavar="COLUMN", help="The column of each row's error bar, or one number for all.")
@click.option(
    "--loss", metavar="NAME", help="auto, squared, log, absolute, huber, relative, poisson, or a formula."
)
@click.option("--validation", metavar="FILE", help="Rank and pick formulas on this file's rows.")
@click.option(
    "--hold-out-last", metavar="SHARE", help="Or on the last rows, as in 20% or 12, to test a forecast."
)
@click.option("--errors", is_flag=True, help="Show the constants' standard errors.")
@member_option
@search_options
@knowledge_options
@click.option("--start", metavar="NAME=VALUE", multiple=True, help="A constant's value to try first.")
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
    hold_out_last: str | None,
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
    from eqsift.tables.series import latest_apart

    check_outputs([out, report], [file, validation, options["checkpoint"]])
    if len(targets) > 1 and (report or member is not None):
        raise ValueError(f"--{'report' if report else 'member'} takes one --target")
    if validation is not None and hold_out_last is not None:
        raise ValueError("--validation and --hold-out-last both give the rows to test on; choose one")
    bars = number_or_name(sigma)
    table, roles = read_roles(
        file, targets, inputs, [weights, bars], reading, options["template"], options["categories"]
    )
    if validation is None and hold_out_last is None:
        # The model drops these rows itself, and takes back those that its pick can use.
        table, options["missing"] = table.with_gaps or table, "drop"
    elif not (options["categories"] or "[" in (options["template"] or "")):
        for name in (name for name in roles.inputs if name in table.categories):
            click.echo(f"left out the column {name!r}, since held-out rows take no categories", err=True)
        roles = replace(roles, inputs=[name for name in roles.inputs if name not in table.categories])
    held_out = None
    if hold_out_last is not None:
        table, held_out = latest_apart(table, hold_out_last)
    elif validation is not None:
        held_out = _read_like(validation, table, [*roles.inputs, *roles.targets, bars or weights], reading)
    X, y, sample_weight, row_bars = roles.take(table, weights, bars)
    tested = None
    if held_out is not None:
        rows, answers, row_weights, its_bars = roles.take(held_out, None if bars else weights, bars)
        tested = rows, answers, its_bars if bars else row_weights
    units = take_units(options, table.units, roles.inputs, roles.targets)
    options["target_unit"] = units if len(units) > 1 else units[0]
    options["start"] = _pairs(options["start"], "--start", "k=0.1", float) or None
    model = FormulaModel(**options)
    # Whoever names constants, units or errors wants to see them.
    asked = ("template", "constants", "units", "validation_fraction")
    errors = errors or bool(sigma or tested) or any(options[name] for name in asked)

    def search() -> None:
        with ExitStack() as stack:
            if scheduler is not None:
                model.client = stack.enter_context(require("distributed", "dask").Client(scheduler))
            model.fit(X, y, sample_weight, sigma=row_bars, validation=tested)

    def result() -> str:
        if not as_json:
            return "\n\n".join(as_text(each, errors, table.lines) for each in model._parts)
        results = [as_dict(each, table.lines) for each in model._parts]
        return json.dumps({"targets": results} if len(units) > 1 else results[0], indent=2)

    with searched(model, search, result):
        try:
            if member is not None:
                model.choose(member)
        finally:  # a member that is not there must not cost the search
            if out is not None:
                model.save(out)
            if report is not None:
                model.report(report)


@dataclass(frozen=True)
class _Roles:
    """The names of the columns that a fit reads."""

    inputs: list[str]
    targets: list[str]

    def take(
        self, table: "Table", weights: str | None, bars: str | float | None
    ) -> tuple[Any, Any, Any, Any]:
        """`X`, `y`, the weights, and the error bars in the target's unit."""
        from eqsift.columns.units import error_bars_in

        y = {name: table.target(name) for name in self.targets}
        sigma: Any = bars
        if isinstance(bars, str):
            given, wanted = table.units.get(table.name_of(bars)), table.units.get(self.targets[0])
            sigma = error_bars_in(table.numbers_in(bars), bars, given, wanted if len(y) == 1 else None)
        X, row_weights = (
            table.inputs([], self.inputs, categories=True),
            None if weights is None else table.numbers_in(weights),
        )
        return X, y if len(y) > 1 else y[self.targets[0]], row_weights, sigma


def read_roles(
    file: str,
    targets: tuple[str, ...],
    inputs: tuple[str, ...],
    extras: list[str | float | None],
    reading: dict[str, Any],
    template: str | None,
    categories: list[str] | None,
) -> tuple["Table", _Roles]:
    """The table, and its inputs and targets. The columns named in `extras` are neither."""
    from eqsift.columns.names import INDEXED
    from eqsift.groups.categories import check_not_left_out
    from eqsift.tables.reading import read_with_cells

    labelling = [
        *(categories or ()),
        *(index.strip(" '\"") for _, index in re.findall(INDEXED, template or "")),
    ]
    inputs = (*inputs, *labelling) if inputs else ()
    named = [name for name in (*inputs, *extras) if isinstance(name, str)]
    wanted = [*named, *(targets or [...])] if inputs else None
    table, offered = read_with_cells(file, wanted, drop_missing=True, **reading)
    labelling = [table.name_of(name) for name in labelling]
    texts = [name for name in table.text if name in labelling or name in table.categories]
    table = replace(
        table, categories=texts, with_gaps=table.with_gaps and replace(table.with_gaps, categories=texts)
    )
    taken = [table.name_of(name) for name in named]
    y = list(dict.fromkeys(map(table.name_of, targets))) or [table.last_column([*taken, *labelling])]
    chosen = [name for name in dict.fromkeys(taken[: len(inputs)]) if name not in y]
    chosen = chosen or table.inputs([*y, *taken], categories=True).column_names
    check_not_left_out(template, [name for name in offered if name not in (*chosen, *y)], chosen)
    return table, _Roles(chosen, y)


def _read_like(file: str, table: "Table", wanted: list[Any], reading: dict[str, Any]) -> "Table":
    """The columns of a second file that are `wanted` by name, in the units of the first."""
    from eqsift.columns.names import same_column
    from eqsift.tables import read_table

    names = [table.name_of(name) for name in wanted if isinstance(name, str)]

    def choose(offered: list[str]) -> list[str]:
        return [same_column(name, offered, names) or name for name in names]

    return read_table(file, columns=choose, **reading).like(table)
