"""The options of every command that reads a table."""

import functools
from collections.abc import Callable
from typing import Any

import click

_OPTIONS: dict[str, dict[str, Any]] = {
    "separator": {"metavar": "CHAR", "help": "What divides the fields: a character, 'tab' or 'space'."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "header": {"type": click.IntRange(0), "metavar": "LINE", "help": "The line of column names; 0 for none."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "encoding": {"metavar": "NAME", "help": "Of text that is not UTF-8, UTF-16 or Windows-1252, as in gbk."},
    "where": {"metavar": "CONDITION", "multiple": True, "help": "Use only such rows, as in 'Time > 0'."},
}


def number_or_name(text: str | None) -> float | str | None:
    """The value of an option that takes a column's name, or one number for all rows."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def category_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say which numbers label groups. The command gets the estimator's `categories`."""

    @click.option("--category", metavar="COLUMN", multiple=True, help="Numbers that label groups; repeat it.")
    @click.option(
        "--no-categories", is_flag=True, help="Take numbers as quantities, even under a name like run."
    )
    @functools.wraps(command)
    def gather(category: tuple[str, ...], no_categories: bool, **arguments: Any) -> None:
        command(categories=list(category) if category or no_categories else None, **arguments)

    return gather


def table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how to read a file. The command gets them as `reading`, for `read_table`."""

    @functools.wraps(command)
    def gather(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in _OPTIONS}
        command(reading=reading, **arguments)

    for name, settings in reversed(_OPTIONS.items()):
        click.option(f"--{name}", **settings)(gather)
    return gather
