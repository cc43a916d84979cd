"""What an exporter reads of a formula."""

from typing import NamedTuple, Protocol


class Node(NamedTuple):
    """One step of a formula in postfix order."""

    op: str
    """An operator's name, "input", "constant" (a simple number like 2 or π) or "parameter" (any other)."""
    input: int
    """For an input, its index in `Formula.names`."""
    value: float
    """For a number, its value."""


class Exportable(Protocol):
    """`Formula` is the one such class, and documents these."""

    names: tuple[str, ...]
    aliases: dict[str, str]

    @property
    def variables(self) -> list[str]: ...  # noqa: D102

    @property
    def digits(self) -> int: ...  # noqa: D102

    @property
    def _written(self) -> "Exportable": ...

    def nodes(self) -> list[Node]: ...  # noqa: D102
