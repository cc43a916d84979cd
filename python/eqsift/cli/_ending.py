"""How a command that searches ends. Neither Ctrl-C nor a reader that has gone may cost the result."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from eqsift.system.signals import deferred

INTERRUPTED = 130


@contextmanager
def searched(model: Any, search: Callable[[], object], result: Callable[[], str]) -> Iterator[None]:
    """Run the `search`, then the block that saves the model, and only then print the `result`.

    After Ctrl-C the model holds the best so far, and all goes on as usual but for the exit status.
    """
    is_interrupted = False
    try:
        search()
    except KeyboardInterrupt:
        if not hasattr(model, "aliases_"):
            raise
        is_interrupted = True
    try:
        with deferred(signal.SIGINT):
            yield
    finally:
        # If the disk is full, what is printed is all that the user gets.
        try:
            click.echo(result())
        except BrokenPipeError:
            if not is_interrupted:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
    if is_interrupted:
        raise SystemExit(INTERRUPTED)
