"""When and where a search is saved. The engine owns the bytes."""

import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eqsift import _core
from eqsift.system.files import write_atomically

_LONGEST_INTERVAL = 10.0
"""Seconds. The intervals double up to this, so that a kill costs at most half of a short run."""
_WORK_PER_SAVE = 20
"""The search runs at least this many times as long as a save takes."""


class Checkpoint:
    """A file that one search saves itself to."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        if self.path.is_dir():
            raise IsADirectoryError(f"the checkpoint must be a file, and {self.path} is a folder")
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"the folder of the checkpoint {self.path} does not exist")
        if not os.access(self.path.parent, os.W_OK):
            raise PermissionError(f"the folder of the checkpoint {self.path} cannot be written to")
        self._known = self._stamp()
        self._started = self._due = time.monotonic()

    def load(self) -> _core.Snapshot | None:
        """The saved search, if there is one."""
        if self._known is None:
            return None
        with self.named_in_errors():
            return _core.Snapshot.read(self.path)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Say which file a refusal is about, and what to do."""
        try:
            yield
        except ValueError as error:
            raise ValueError(
                f"cannot resume from {self.path}: {error}. To start again, delete it or name another file"
            ) from None

    def is_due(self) -> bool:
        """Whether enough time has passed since the last save."""
        return time.monotonic() >= self._due

    def save(self, snapshot: _core.Snapshot) -> None:
        """Save the search. A failure is only a warning, because the search in memory is worth more."""
        start = time.monotonic()
        try:
            if self._stamp() not in (self._known, None):
                raise OSError("another program has written to it")
            write_atomically(self.path, snapshot.to_bytes())
            self._known = self._stamp()
        except OSError as error:
            warnings.warn(
                f"the checkpoint {self.path} was not updated: {error}", RuntimeWarning, stacklevel=1
            )
        now = time.monotonic()
        self._due = now + max(min(now - self._started, _LONGEST_INTERVAL), _WORK_PER_SAVE * (now - start))

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
