"""`eqsift fit`: find a formula for one column of a file."""

import json
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from eqsift.cli._model_options import check_outputs
from eqsift.cli._table_options import table_options

if TYPE_CHECKING:
    from eqsift.regressor import SymbolicRegressor

_INTERRUPTED = 130


def _words(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


# An option that `fit` does not name as an argument goes to the estimator as it is.
@click.command()
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="The column to explain. Default: the last.")
@click.option("--input", "inputs", metavar="COLUMN", multiple=True, help="Use only these columns; repeat it.")
@click.option("--weights", metavar="COLUMN", help="The column that holds each row's weight.")
@click.option("--time", "max_time", type=float, metavar="S", help="Search for this many seconds.")
@click.option(
    "--evaluations", "max_evaluations", type=float, metavar="N", help="Stop after N point evaluations."
)
@click.option("--seed", "random_state", type=click.IntRange(0), metavar="N", help="Repeat an earlier search.")
@click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads. Default: every core.")
@click.option("--operators", callback=_words, metavar="LIST", help="The operators to use, as in '+,*,sin'.")
@click.option("--max-complexity", type=int, metavar="N", help="The largest formula to return.")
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
    target: str | None,
    inputs: tuple[str, ...],
    weights: str | None,
    scheduler: str | None,
    out: str | None,
    report: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Find a formula for one column of FILE from the others. FILE may be - for standard input."""
    from eqsift._extras import require
    from eqsift.regressor import SymbolicRegressor

    check_outputs([out, report], [file, options["checkpoint"]])
    target, X, y, sample_weight = _read(file, target, inputs, weights, reading)
    model = SymbolicRegressor(**options)
    with ExitStack() as stack:
        if scheduler is not None:
            model.client = stack.enter_context(require("distributed", "dask").Client(scheduler))
        try:
            model.fit(X, y, sample_weight)
        except KeyboardInterrupt:
            if not hasattr(model, "front_"):
                raise
    model.target_name_ = target
    click.echo(_as_json(model) if as_json else _as_text(model))
    if out is not None:
        model.save(out)
    if report is not None:
        model.report(report)
    if model.stop_reason_ == "interrupted":
        raise SystemExit(_INTERRUPTED)


def _read(
    file: str, target: str | None, inputs: tuple[str, ...], weights: str | None, reading: dict[str, Any]
) -> tuple[str, dict[str, Any], Any, Any]:
    from eqsift.tables import read_table

    if inputs and target is None:
        raise ValueError("--input needs --target")
    wanted = [name for name in (*inputs, weights, target) if name is not None]
    table = read_table(file, columns=wanted if inputs else None, **reading)
    weights = weights and table.name_of(weights)
    names = [name for name in table.columns if name != weights]
    target = table.name_of(target or (names or table.columns)[-1])
    y = table.numbers_in(target)
    X = {name: table.numbers_in(name) for name in map(table.name_of, inputs or names) if name != target}
    if not X:
        raise ValueError(f"there is no column of numbers besides the target {target!r}")
    return target, X, y, table.numbers_in(weights) if weights else None


def _as_text(model: "SymbolicRegressor") -> str:
    formula = model.formula_
    read = {name for member in model.front_ for name in member.formula.variables}
    renamed = [f"{alias} is {name!r}" for name, alias in model.aliases_.items() if name in read - {alias}]
    return "\n".join(
        [
            f"{model.front_}\n",
            f"{model.target_name_} = {formula.rounded()}",
            *([f"where {', '.join(renamed)}"] if renamed else []),
            f"\n{model.n_candidates_:,} candidates in {model.fit_time_:.2f} s;"
            f" stopped: {model.stop_reason_}; seed {model.seed_}",
        ]
    )


def _as_json(model: "SymbolicRegressor") -> str:
    return json.dumps(
        {
            "target": model.target_name_,
            "formula": str(model.formula_),
            "aliases": model.aliases_,
            "pick": model.front_.pick,
            "front": model.front_.to_dicts(),
            "n_evaluations": model.n_evaluations_,
            "n_candidates": model.n_candidates_,
            "seconds": model.fit_time_,
            "stop_reason": model.stop_reason_,
            "seed": model.seed_,
        },
        indent=2,
    )
