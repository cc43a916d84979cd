"""`eqsift compare`: rank the usual curves, the user's own forms and the search's pick."""

import json
from typing import Any

import click

from eqsift.cli._model_options import check_outputs
from eqsift.cli._table_options import category_options, number_or_name, table_options
from eqsift.cli.fit import read_roles


@click.command()
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="What to explain. Default: the last.")
@click.option("--input", "inputs", metavar="COLUMN", multiple=True, help="Use only these columns; repeat it.")
@category_options
@click.option("--form", "forms", metavar="FORM", multiple=True, help="A template of your own; repeat it.")
@click.option("--search/--no-search", default=True, help="Whether to rank the search's pick too.")
@click.option("--weights", metavar="COLUMN", help="The column that holds each row's weight.")
@click.option("--sigma", metavar="COLUMN", help="The column of each row's error bar, or one number for all.")
@click.option("--loss", metavar="NAME", help="As for fit.")
@click.option("--time", "max_time", type=float, metavar="SECONDS", help="For the search, and each --form.")
@click.option("--seed", "random_state", type=int, metavar="N", help="Repeat an earlier comparison.")
@click.option("--out", metavar="FILE", help="Save the best model as JSON, for predict and export.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
@table_options
def compare(
    file: str,
    target: str | None,
    inputs: tuple[str, ...],
    forms: tuple[str, ...],
    search: bool,
    weights: str | None,
    sigma: str | None,
    out: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Rank the usual curves, your own forms and the search's pick for one column of FILE."""
    from eqsift.comparison import compared
    from eqsift.estimators.model import FormulaModel
    from eqsift.results.plain import as_plain

    check_outputs([out], [file])
    bars, targets = number_or_name(sigma), () if target is None else (target,)
    table, roles = read_roles(
        file, targets, inputs, [weights, bars], reading, " ".join(forms), options["categories"]
    )
    X, y, sample_weight, row_bars = roles.take(table, weights, bars)
    weighting = {"sample_weight": sample_weight, "sigma": row_bars}
    ranking = compared(FormulaModel, X, y, forms, search, weighting, options | {"missing": "drop"})
    best = ranking[0].model
    if out is not None:
        best.save(out)
    text = f"{ranking}\n\n{best.target_name_} = {best.account_}"
    click.echo(json.dumps(as_plain(ranking.to_dicts()), indent=2) if as_json else text)
