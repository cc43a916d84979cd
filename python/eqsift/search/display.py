"""The live view of a search, on standard error."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from eqsift.results import notebook
from eqsift.results.progress import Progress

if TYPE_CHECKING:
    from rich.console import RenderableType


def is_watched() -> bool:
    """Whether there is a terminal or a notebook, and no parallel fit to share it with."""
    is_alone = threading.current_thread() is threading.main_thread() and not multiprocessing.parent_process()
    return is_alone and (_is_notebook() or (sys.stderr is not None and sys.stderr.isatty()))


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def display() -> AbstractContextManager[Callable[[Progress], None]]:
    """Yield a function that redraws the view, which is wiped at the end."""
    if _is_notebook():
        return notebook.display()
    return _in_terminal()


@contextmanager
def _in_terminal() -> Iterator[Callable[[Progress], None]]:
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    # What a callback prints must still go down a pipe, not to the terminal.
    redirect = sys.stdout is not None and sys.stdout.isatty()
    with Live(
        console=console, auto_refresh=False, transient=console.is_terminal, redirect_stdout=redirect
    ) as live:
        yield lambda progress: live.update(_view(progress, console.height - 4), refresh=True)


def _view(progress: Progress, height: int) -> "RenderableType":
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    status = Table.grid(padding=(0, 2))
    status.add_row(
        ProgressBar(total=1, completed=progress.fraction, width=24),
        f"{progress.seconds:.1f} s",
        f"{progress.candidates:,} candidates",
    )
    header, *rows = repr(progress.front).splitlines()
    pick = progress.front.pick
    first = max(0, min(pick - height // 2, len(rows) - height))
    styled = [
        (header, "dim"),
        *((row, "bold green" if row is rows[pick] else "") for row in rows[first:][:height]),
    ]
    return Group(status, *(Text(line, style, no_wrap=True, overflow="ellipsis") for line, style in styled))
