"""`eqsift export`: a saved model's formula in another language."""

import sys

import click

from eqsift.cli._model_options import member_option, parts_of


@click.command()
@click.argument("model")
@click.option(
    "--to",
    "language",
    type=click.Choice(["text", "latex", "python", "c", "excel", "sympy"], case_sensitive=False),
    default="text",
    show_default=True,
    help="The language.",
)
@member_option
@click.option("--target", metavar="NAME", help="Whose formula, if the model has several.")
@click.option("--name", default="formula", show_default=True, help="For python and c: the function's name.")
@click.option("--digits", type=click.IntRange(1, 17), help="For latex: significant digits. Default: enough.")
@click.option(
    "--cell", "cells", multiple=True, metavar="NAME=CELL", help="For excel: an input's cell; repeat it."
)
def export(
    model: str,
    language: str,
    member: int | None,
    target: str | None,
    name: str,
    digits: int | None,
    cells: tuple[str, ...],
) -> None:
    """Print the formula of a saved MODEL in another language."""
    from eqsift.columns.names import where
    from eqsift.estimators.model import FormulaModel
    from eqsift.export.excel import cells_of
    from eqsift.export.typeset import legend
    from eqsift.loading import load_as
    from eqsift.system.extras import require

    parts = parts_of(load_as(FormulaModel, model), member, target)
    if len(parts) > 1:
        names = ", ".join(repr(part.target_name_) for part in parts)
        raise ValueError(f"the model has formulas for {names}; choose one with --target")
    formula = parts[0].formula_
    placed = {column: cell for column, _, cell in (text.rpartition("=") for text in cells)} or None
    note = ""
    match language:
        case "latex":
            text, note = formula.to_latex(digits), legend(formula)
        case "python":
            text = formula.to_python(name)
        case "c":
            text = formula.to_c(name)
        case "excel":
            text, note = formula.to_excel(placed), where(cells_of(formula, placed, formula._varying))
        case "sympy":
            text = require("sympy", "sympy").srepr(formula.to_sympy())
        case _:
            text, note = str(formula), where({name: formula.aliases[name] for name in formula.variables})
    if formula.levels and language in ("text", "latex", "sympy"):
        note = f"{note}\n{parts[0].account_}".strip()
    # Python and compilers read a file as UTF-8, whatever the console's encoding is.
    code = text.rstrip("\n")
    click.echo(code if sys.stdout.isatty() else code.encode())
    if note:
        click.echo(note, err=True)
