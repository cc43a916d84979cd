"""Holding back Ctrl-C and SIGTERM until a search has stored what it found."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred(*signals: signal.Signals) -> Iterator[Callable[[], bool]]:
    """Hold these signals until the block ends, and yield a function that says whether one has come.

    A second one is not held. Only the main thread gets signals, so on others this does nothing.
    """
    caught: list[int] = []
    on_main = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in signals if on_main}
    handlers = {number: old for number, old in handlers.items() if old not in (signal.SIG_IGN, None)}

    def release() -> None:
        for number, old in handlers.items():
            signal.signal(number, old)

    def hold(number: int, _frame: object) -> None:
        caught.append(number)
        release()

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield lambda: bool(caught)
    finally:
        release()
        if caught:
            signal.raise_signal(caught[0])
