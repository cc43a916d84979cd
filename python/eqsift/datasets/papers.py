"""The generated problems of the two papers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqsift import _core
from eqsift.datasets.laws import Law
from eqsift.search.options import seed_of


@dataclass(frozen=True)
class RandomTarget(Law):
    """A function of `x` from -2 to 2."""

    complexity: int
    """The nodes of its tree, in which `log(abs(...))` is one."""


def random_target(complexity: int | None = None, random_state: Any = None) -> RandomTarget:
    """Draw a function as in the appendix of Schmidt & Lipson (2008): a random tree without its idle parts.

    With a `complexity`, from 1 to 64, it draws until the pruned tree has that many nodes.
    """
    if complexity is not None and complexity < 0:
        raise ValueError(f"complexity cannot be negative: {complexity}")
    text, nodes = _core.random_target(complexity, seed_of(random_state))
    return RandomTarget(text, {"x": (-2.0, 2.0)}, nodes)


def multiplexer(address_bits: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The whole truth table `(X, y)`. Two, three and four address bits give the 6-, 11- and 20-multiplexer.

    The address comes first, highest bit first, and then the data bits from number 0 up.
    """
    if address_bits < 0:
        raise ValueError(f"address_bits cannot be negative: {address_bits}")
    X, y = _core.multiplexer(address_bits)
    return X.astype(np.int64), y.astype(np.int64)
