"""What `n_jobs` means."""

from functools import cache
from numbers import Integral

from eqsift import _core


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, and -2 all but one, as in joblib."""
    if n_jobs is None:
        return _cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for every core, not {n_jobs!r}")
    return int(n_jobs) if n_jobs > 0 else max(1, _cores() + 1 + int(n_jobs))


@cache
def _cores() -> int:
    return _core.core_count()
