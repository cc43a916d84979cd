"""The options of every command that searches: its budget and its operators."""

import functools
from collections.abc import Callable

import click


def _words(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


_OPTIONS = [
    click.option("--time", "max_time", type=float, metavar="S", help="Search for this many seconds."),
    click.option(
        "--evaluations", "max_evaluations", type=float, metavar="N", help="Stop after N point evaluations."
    ),
    click.option(
        "--seed", "random_state", type=click.IntRange(0), metavar="N", help="Repeat an earlier search."
    ),
    click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads. Default: every core."),
    click.option(
        "--operators", callback=_words, metavar="LIST", help="The operators to use, as in '+,*,sin'."
    ),
    click.option("--max-complexity", type=int, metavar="N", help="The largest formula to return."),
]


def search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, under the estimator's names for them."""
    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)
