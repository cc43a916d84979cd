"""The options with which a command is told what is known beforehand."""

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any

import click

from eqsift.cli._table_options import number_or_name

_OPTIONS = [
    click.option("--template", metavar="FORM", help="The form of the answer, as in 'a*exp(-b*t) + f(x, z)'."),
    click.option(
        "--bound", "bounds", metavar="NAME=LOW:HIGH", multiple=True, help="Of a template's constant."
    ),
    click.option("--guess", "guesses", metavar="FORMULA", multiple=True, help="A formula to start from."),
    click.option(
        "--define", metavar="TEXT", multiple=True, help="An operator, as in 'gauss(u) = exp(-u**2)'."
    ),
    click.option(
        "--constant", "constants", metavar="NAME=VALUE", multiple=True, help="A number to use by name."
    ),
    click.option("--structure", metavar="JSON", help='Rules, as in \'{"nesting": {"sin": {"sin": 0}}}\'.'),
    click.option("--unit", metavar="NAME=UNIT", multiple=True, help="Of a column, the target or a constant."),
    click.option("--file-units", is_flag=True, help="Take the units from the file's header."),
    click.option("--dimensional-constants", is_flag=True, help="Let fitted constants have units."),
    click.option(
        "--validation-fraction", type=float, metavar="SHARE", help="Rank formulas on this share of rows."
    ),
]


def knowledge_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options. The command gets the estimator's own, and `units` for `take_units`."""

    @functools.wraps(command)
    def read(define: tuple[str, ...], unit: tuple[str, ...], **options: Any) -> None:
        if define:
            options["operators"] = [*(options.get("operators") or []), *define]
        options["bounds"] = _pairs(options["bounds"], "--bound", "b=0:10", _range) or None
        options["constants"] = _pairs(options["constants"], "--constant", "c=299792458", float) or None
        options["guesses"] = list(options["guesses"]) or None
        options["units"] = _pairs(unit, "--unit", "v=m/s", str)
        try:
            options["structure"] = options["structure"] and json.loads(options["structure"])
        except ValueError as error:
            raise ValueError(f"--structure is not JSON: {error}") from None
        command(**options)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), read)


def take_units(
    options: dict[str, Any], in_file: Mapping[str, str], inputs: Any, others: list[str]
) -> list[Any]:
    """Leave in `options` the units of the inputs and constants, and return those of the `others`."""
    from eqsift.columns.names import match_name
    from eqsift.columns.units import unit_of

    from_file, typed = options.pop("file_units"), options["units"]
    if from_file and not in_file:
        raise ValueError("--file-units was given, but the file has no units in or under its header")
    known = [*inputs, *others, *(options["constants"] or ())]
    typed = {match_name(name, known): unit for name, unit in typed.items()}
    units = {name: unit for name, unit in in_file.items() if from_file and name in (*inputs, *others)} | typed
    if units and (missing := [name for name in others if name not in units]):
        raise ValueError(f"{missing[0]!r} has no unit; if it is a pure number, add --unit '{missing[0]}=1'")
    for name, unit in units.items():
        click.echo(f"read {unit!r}, the unit of {name!r}, as {unit_of(unit, repr(name))}", err=True)
    options["units"] = {name: unit for name, unit in units.items() if name not in others} if units else None
    return [units.get(name) for name in others]


def _range(text: str) -> list[float | str | None]:
    low, high = text.split(":")
    return [number_or_name(end.strip() or None) for end in (low, high)]


def _pairs(texts: tuple[str, ...], option: str, example: str, read: Callable[[str], Any]) -> dict[str, Any]:
    try:
        return {name.strip(): read(value) for name, value in (text.rsplit("=", 1) for text in texts)}
    except ValueError:
        raise ValueError(f"write {option} as in {option} {example}") from None
