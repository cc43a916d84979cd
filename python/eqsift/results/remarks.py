"""What the command, the report and a notebook say under a formula."""

from collections.abc import Sequence

from eqsift.results.cautions import cautions
from eqsift.results.fitted import Fitted
from eqsift.results.noise import UNKNOWN, named_rows, noise_line


def remarks(model: Fitted, member: int, lines: Sequence[int] | None = None) -> list[str]:
    """A member's noise and cautions. With the `lines` of a file, rows are named by those."""
    noise = noise_line(model, member)
    rows = f": {named_rows(model._outliers, lines)}" if model._outliers else ""
    return [f"Noise: {noise}{rows}."] * (noise != UNKNOWN) + cautions(model, member, lines)
