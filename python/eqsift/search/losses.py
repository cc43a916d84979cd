"""A user's loss function, as the engine calls it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eqsift.columns.inputs import Floats

DEFAULT_LOSS = "auto"
"""What the engine fits with if no loss is set."""
OWN_LOSS = "function"
"""What a fitted model calls a loss that was given as a function."""


class OwnLoss:
    """Checks what the function returns. The engine cannot carry an exception, so the first is kept here."""

    def __init__(self, function: Callable[[Floats, Floats], Any]) -> None:
        self.function = function
        self.error: Exception | None = None

    def __call__(self, targets: Floats, predictions: Floats) -> Floats | None:
        """Each row's loss, or None once the function has failed."""
        if self.error is not None:
            return None
        try:
            # Poor formulas overflow, and the engine drops them.
            with np.errstate(all="ignore"):
                losses = np.asarray(self.function(targets, predictions), dtype=np.float64)
            if losses.shape != targets.shape:
                raise ValueError(
                    f"loss must return one value for each row, but gave shape {losses.shape} "
                    f"for {len(targets)} rows"
                )
        except Exception as error:
            self.error = error
            return None
        return losses
